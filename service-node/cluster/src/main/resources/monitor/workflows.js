import { useLive } from './api.js';
import { durations } from './durations.js';
import { folderFilter, TextFilter } from './filters.js';
import { count, shortened } from './format.js';
import { Fragment, h } from './preact.js';
import { link, linkHere, workflowLink } from './route.js';
import { nextFire, resumeButton } from './schedule.js';
import { startButton } from './start.js';
import { empty, pending, status, table, useTitle } from './widgets.js';

/** @import { Query, User } from './types.js' */

const PAGE = 50;
const BARS = 12;

/** @param {{query: Query, user: User}} props */
export function WorkflowsPage({ query, user }) {
  useTitle('Workflows');
  const offset = Math.max(0, Number.parseInt(query.offset ?? '', 10) || 0);
  const live = useLive('ListWorkflows', { folder: query.folder, search: query.search, offset, limit: PAGE }, 3000);
  const list = live.error ? undefined : live.last;
  const workflows = list?.workflows.map((workflow) => workflow.name) ?? [];
  const wanted = { workflows, group: 'WORKFLOW', groupLimit: BARS, limit: BARS * workflows.length };
  const recent = useLive('ListRuns', workflows.length > 0 ? wanted : null, 5000).last?.runs ?? [];
  const rows = list?.workflows.map((workflow) => [
    h(
      'div',
      null,
      h('a', { href: workflowLink(workflow.name) }, workflow.name),
      h('small', null, shortened(workflow.description, 160)),
    ),
    workflow.schedule,
    nextFire(workflow),
    workflow.lastRunId !== '0' && h('a', { href: link(`runs/${workflow.lastRunId}`) }, status(workflow.lastStatus)),
    durations(recent.filter((run) => run.workflow === workflow.name)),
    h(
      'div',
      { class: 'buttons' },
      resumeButton(workflow, user),
      startButton('Start', { workflow: workflow.name }, user),
    ),
  ]);
  const none = list?.folders.length ? 'No workflow matches.' : 'No workflows. Add a folder with: pawl deploy DIR';
  return h(
    Fragment,
    null,
    h(
      'div',
      { class: 'title' },
      h('h1', null, 'Workflows'),
      h(
        'div',
        { class: 'filters' },
        folderFilter(list?.folders ?? [], query),
        h(TextFilter, { label: 'Name, description or task', name: 'search', query }),
      ),
    ),
    h(
      'div',
      { class: 'card workflows' },
      rows
        ? rows.length > 0
          ? table(['Workflow', 'Schedule', 'Next', 'Last run', 'Durations', ''], rows)
          : empty(none)
        : pending(live),
      list &&
        (list.total > PAGE || offset > 0) &&
        h(
          'p',
          { class: 'pager' },
          `${count(offset + 1)} to ${count(offset + workflows.length)} of ${count(list.total)}`,
          offset > 0 && h('a', { href: linkHere({ offset: String(Math.max(0, offset - PAGE)) }) }, 'Previous'),
          offset + PAGE < list.total && h('a', { href: linkHere({ offset: String(offset + PAGE) }) }, 'Next'),
        ),
    ),
  );
}
