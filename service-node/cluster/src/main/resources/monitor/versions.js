import { call, may, messageOf, useLive } from './api.js';
import { Dialog, opener } from './dialog.js';
import { filter, folderFilter } from './filters.js';
import { fullTime } from './format.js';
import { Fragment, h, useEffect, useState } from './preact.js';
import { linkHere } from './route.js';
import { useChangeWarning } from './values.js';
import { card, checkbox, empty, pending, problem, table, useTitle, warning } from './widgets.js';
import { REMOVAL, worded } from './wording.js';

/** @import { Deployment, Query, Send, User } from './types.js' */

const MOST_LINES = 5000;

/** @type {Record<string, string>} */
const LOOKS = { '+': 'SUCCEEDED', '-': 'FAILED', '@': 'RUNNING' };

/** @param {{folder: string, before: number, after: number}} props */
function Differences({ folder, before, after }) {
  const live = useLive('DiffVersions', { folder, before, after }, 60_000);
  const files = live.data?.files.map(({ name, change, diff }) => {
    const lines = diff.split('\n').filter((line, number) => number > 1 || !/^(---|\+\+\+) /.test(line));
    return h(
      'details',
      { open: true, key: name },
      h('summary', null, `${name}: ${change}`),
      h(
        'pre',
        { class: 'code', tabIndex: 0 },
        lines.slice(0, MOST_LINES).map((line) => h('div', { class: LOOKS[line.charAt(0)] }, line)),
        lines.length > MOST_LINES && 'The rest is shown by: pawl diff',
      ),
    );
  });
  return h(Fragment, null, files ? (files.length > 0 ? files : empty('They have the same files.')) : pending(live));
}

/** @param {Deployment} deployment */
const errorsOf = ({ faults }) =>
  faults
    .filter((fault) => !fault.warning)
    .map(({ file, line, message }) => (file ? `${file}:${line}: ${message}` : message))
    .join('\n');

/** @param {{folder: string, version: number}} props */
function RollbackDialog({ folder, version }) {
  const newest = useLive('ListVersions', { folder }, 1000).data?.versions.at(-1)?.version;
  const changed = useChangeWarning(newest);
  const [confirmRemoval, setConfirmRemoval] = useState(false);
  const [trial, setTrial] = useState(/** @type {{data?: Deployment, error?: string}} */ ({}));
  const request = { folder, version, confirmRemoval };
  useEffect(() => {
    // Not over and over, since each is an event of the audit trail.
    if (!newest) return;
    call('Rollback', { ...request, dryRun: true }).then(
      (data) => setTrial({ data }),
      (error) => setTrial({ error: messageOf(error) }),
    );
  }, [confirmRemoval, newest]);
  /** @param {FormData} _ @param {Send} send */
  const action = async (_, send) => {
    const done = await send('Rollback', request);
    if (!done.deployed) throw new Error(errorsOf(done));
  };
  const errors = trial.data ? errorsOf(trial.data) : '';
  return h(
    Dialog,
    {
      title: `Roll ${folder} back to version ${version}?`,
      verb: 'Roll back',
      action,
      wide: true,
      blocked: !trial.data || !!errors,
    },
    h('p', null, 'Its files become the newest version, under a new number. Runs that are under way keep theirs.'),
    changed,
    trial.data ? problem(errors) : pending(trial),
    trial.data?.faults.map((fault) => fault.warning && warning(worded(fault.message))),
    !!trial.data?.changes.length &&
      table(
        ['Change', 'Now', 'Then'],
        trial.data.changes.map(({ kind, name, key, before, after }) => [
          `${kind} ${name} ${key}`,
          before || 'none',
          after || 'none',
        ]),
      ),
    (confirmRemoval || errors.includes('--confirm-removal')) &&
      checkbox(REMOVAL, { checked: confirmRemoval, onChange: () => setConfirmRemoval(!confirmRemoval) }),
    newest && h(Differences, { folder, before: newest, after: version }),
  );
}

/** @param {{folder: string, query: Query, user: User}} props */
function History({ folder, query, user }) {
  const live = useLive('ListVersions', { folder }, 3000);
  const versions = live.data?.versions.toReversed();
  if (!versions) {
    return pending(live);
  }
  const develops = may(user, 'DEVELOPER', folder);
  const newest = versions[0]?.version ?? 0;
  const after = Number(query.after) || newest;
  const before = Number(query.before) || versions.find((each) => each.version < after)?.version;
  const rows = versions.map(({ version, deployTime, deployedBy, rollbackTo }, number) => [
    h('strong', null, `Version ${version}`),
    fullTime(deployTime),
    deployedBy,
    [number === 0 && 'the newest', rollbackTo > 0 && `a rollback to ${rollbackTo}`].filter(Boolean).join(', '),
    develops &&
      h(
        'div',
        { class: 'buttons' },
        versions[number + 1] && h('a', { href: linkHere({ after: String(version), before: '' }) }, 'What it changed'),
        number > 0 && opener('Roll back', h(RollbackDialog, { folder, version })),
      ),
  ]);
  /** @type {[string, string][]} */
  const numbers = versions.map(({ version }) => [String(version), `Version ${version}`]);
  const shown = { before: String(before), after: String(after) };
  return h(
    Fragment,
    null,
    h('div', { class: 'card versions', tabIndex: 0 }, table(['Version', 'Deployed', 'By', 'Note', ''], rows)),
    develops
      ? before &&
          card(
            'Differences',
            h(
              'div',
              { class: 'filters' },
              filter('From', 'before', numbers, shown, ''),
              filter('To', 'after', numbers, shown, ''),
            ),
            h(Differences, { folder, before, after }),
          )
      : empty('Only a developer of the folder sees its files, and rolls it back.'),
  );
}

/** @param {{query: Query, user: User}} props */
export function VersionsPage({ query, user }) {
  useTitle('Versions');
  const live = useLive('ListWorkflows', { limit: 1 }, 10_000);
  const folders = live.data?.folders ?? [];
  const folder = query.folder ?? folders[0];
  return h(
    Fragment,
    null,
    h(
      'div',
      { class: 'title' },
      h('h1', null, 'Versions'),
      h('div', { class: 'filters' }, folderFilter(folders, { folder: folder ?? '' }, '')),
    ),
    folder ? h(History, { folder, query, user }) : live.data ? empty('No folder is deployed.') : pending(live),
  );
}
