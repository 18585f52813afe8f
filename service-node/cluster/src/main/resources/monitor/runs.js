import { useLive } from './api.js';
import { filter, folderFilter, TextFilter } from './filters.js';
import { ACTIVE, BAD_ENDS, time, word, workingTime } from './format.js';
import { Fragment, h, useMemo } from './preact.js';
import { link, linkHere } from './route.js';
import { card, empty, pending, status, table, useTitle } from './widgets.js';
import { inWords } from './wording.js';

/** @import { Query, Run } from './types.js' */

const PAGE = 50;
const NEEDY_PAGE = 10;
const SUGGESTED = 50;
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

/** Where it failed, and the last line, which in a command's output is the cause. @param {string} error */
function gist(error) {
  const [first = '', ...rest] = error.trim().split('\n');
  return rest.length > 0 ? `${first.split(/[:;]/, 1)[0]}: ${rest.at(-1)}` : inWords(first);
}

/** @param {Run[]} runs */
export const runTable = (runs) =>
  h(
    'div',
    { class: 'runs' },
    table(
      ['Run', 'Status', 'Run date', 'Started', 'Time', 'Cause'],
      runs.map((run) => [
        h(
          'a',
          { href: link(`runs/${run.id}`) },
          h('span', { class: 'number' }, run.id),
          ` ${run.workflow}`,
          run.instance && ` [${run.instance}]`,
        ),
        status(run.status),
        run.runDate,
        time(run.startTime),
        workingTime(run),
        run.error
          ? h('span', { class: 'cause', title: run.error }, run.discarded && 'Discarded. ', gist(run.error))
          : blemishes(run) && h('span', { class: 'cause' }, blemishes(run)),
      ]),
    ),
  );

/** @param {{query: Query}} props */
function Filters({ query }) {
  const wanted = { folder: query.folder, search: query.workflow, limit: SUGGESTED };
  const list = useLive('ListWorkflows', wanted, 30_000).last;
  return h(
    'div',
    { class: 'filters' },
    folderFilter(list?.folders ?? [], query),
    h(TextFilter, { label: 'Workflow, as FOLDER/NAME', name: 'workflow', query, list: 'workflow-names' }),
    h(
      'datalist',
      { id: 'workflow-names' },
      list?.workflows.map(({ name }) => h('option', { value: name })),
    ),
    filter('Status', 'status', [['needy', 'Needs a person'], ...choices(['SUCCEEDED', ...BAD_ENDS, ...ACTIVE])], query),
    filter('Started', 'hours', PERIODS, query),
    query.date && filter('Run date', 'date', [[query.date, query.date]], query),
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
  const scope = { folder: query.folder, workflow: query.workflow, since, fromDate: query.date, toDate: query.date };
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
