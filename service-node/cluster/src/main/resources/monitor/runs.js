import { useLive } from './api.js';
import { ACTIVE, BAD_ENDS, elapsed, time, word } from './format.js';
import { Fragment, h, useMemo } from './preact.js';
import { link, linkHere } from './route.js';
import { card, empty, field, pending, status, table, useTitle } from './widgets.js';

/** @import { Query, Run } from './types.js' */

const PAGE = 50;
const NEEDY_PAGE = 10;
const POLL_MILLIS = 1500;

/** @type {[string, string][]} */
const PERIODS = [
  ['1', 'Last hour'],
  ['12', 'Last 12 hours'],
  ['24', 'Last day'],
  ['168', 'Last week'],
  ['744', 'Last month'],
];

/** What went wrong in a run that has succeeded. @param {Run} run */
const blemishes = (run) =>
  [
    run.failedTasks > 0 && `Failed tasks: ${run.failedTasks}`,
    Number(run.rowsRejected) > 0 && `Rejected rows: ${run.rowsRejected}`,
  ]
    .filter(Boolean)
    .join('. ');

/** @param {Run[]} runs */
export const runTable = (runs) =>
  h(
    'div',
    { class: 'runs' },
    table(
      ['Run', 'Status', 'Started', 'Time', 'Cause'],
      runs.map((run) => [
        h(
          'a',
          { href: link(`runs/${run.id}`) },
          h('span', { class: 'number' }, run.id),
          ` ${run.workflow}`,
          run.instance && ` [${run.instance}]`,
        ),
        status(run.status),
        time(run.startTime),
        elapsed(run),
        run.error
          ? h('span', { class: 'cause', title: run.error }, run.discarded && 'Discarded. ', run.error)
          : blemishes(run) && h('span', { class: 'cause' }, blemishes(run)),
      ]),
    ),
  );

/** @param {string} label @param {string} name @param {[string, string][]} choices @param {Query} query */
function filter(label, name, choices, query) {
  /** @param {Event} event */
  const onChange = (event) => {
    const value = /** @type {HTMLSelectElement} */ (event.currentTarget).value;
    location.hash = linkHere({ [name]: value, before: '', ...(name === 'folder' && { workflow: '' }) });
  };
  return field(
    label,
    h(
      'select',
      { value: query[name] ?? '', onChange },
      h('option', { value: '' }, 'All'),
      choices.map(([value, text]) => h('option', { value }, text)),
    ),
  );
}

/** @param {{query: Query}} props */
function Filters({ query }) {
  const names = useLive('ListWorkflows', {}, 30_000).data?.workflows.map((workflow) => workflow.name) ?? [];
  const folders = [...new Set(names.map((name) => name.slice(0, name.indexOf('/'))))];
  const workflows = names.filter((name) => !query.folder || name.startsWith(`${query.folder}/`));
  return h(
    'div',
    { class: 'filters' },
    filter(
      'Folder',
      'folder',
      folders.map((name) => [name, name]),
      query,
    ),
    filter(
      'Workflow',
      'workflow',
      workflows.map((name) => [name, name]),
      query,
    ),
    filter('Status', 'status', [['needy', 'Needs a person'], ...choices(['SUCCEEDED', ...BAD_ENDS, ...ACTIVE])], query),
    filter('Started', 'hours', PERIODS, query),
  );
}

/** @param {string[]} statuses @returns {[string, string][]} */
const choices = (statuses) => statuses.map((name) => [name, word(name)]);

/** @param {{scope: object}} props */
function NeedyRuns({ scope }) {
  const runs =
    useLive('ListRuns', { ...scope, recoverable: true, limit: NEEDY_PAGE + 1 }, POLL_MILLIS).data?.runs ?? [];
  return runs.length === 0
    ? null
    : h(
        'div',
        { class: 'needy' },
        card(
          'Needs a person',
          runTable(runs.slice(0, NEEDY_PAGE)),
          runs.length > NEEDY_PAGE &&
            h('p', { class: 'pager' }, h('a', { href: linkHere({ status: 'needy' }) }, 'All of them')),
        ),
      );
}

/** @param {{query: Query}} props */
export function RunsPage({ query }) {
  useTitle('Runs');
  const hours = Math.min(Number(query.hours), 100_000);
  const since = useMemo(
    () => (hours > 0 ? new Date(Date.now() - hours * 3_600_000).toISOString() : undefined),
    [hours],
  );
  const scope = { folder: query.folder, workflow: query.workflow, since };
  const wanted = query.status === 'needy' ? { recoverable: true } : { statuses: query.status ? [query.status] : [] };
  const live = useLive('ListRuns', { ...scope, ...wanted, beforeId: query.before, limit: PAGE + 1 }, POLL_MILLIS);
  const runs = live.data?.runs;
  const none =
    Object.keys(query).length > 0 ? 'No run matches these filters.' : 'No runs yet. Start one under Workflows.';
  return h(
    Fragment,
    null,
    h('div', { class: 'title' }, h('h1', null, 'Runs'), h(Filters, { query })),
    !query.status && !query.before && h(NeedyRuns, { scope }),
    card(
      'Newest first',
      runs ? (runs.length > 0 ? runTable(runs.slice(0, PAGE)) : empty(none)) : pending(live),
      h(
        'p',
        { class: 'pager' },
        query.before && h('a', { href: linkHere({ before: '' }) }, 'Newest'),
        runs?.[PAGE] && h('a', { href: linkHere({ before: runs[PAGE - 1]?.id ?? '' }) }, 'Older'),
      ),
    ),
  );
}
