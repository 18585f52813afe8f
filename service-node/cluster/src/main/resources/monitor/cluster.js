import { change, may, useLive } from './api.js';
import { count, time, word } from './format.js';
import { Fragment, h } from './preact.js';
import { link } from './route.js';
import { card, confirmed, empty, facts, pending, table, useTitle } from './widgets.js';

/** @import { ClusterNode, User, ZooKeeperState } from './types.js' */

const QUEUE_RUNS = 20;
const QUEUE_TASKS = 10;
const SAFE_MODE = 'No interrupted run is recovered, no schedule fires, and only administrators start runs.';

/** @param {{runId: string}} props */
function WaitingTasks({ runId }) {
  const run = useLive('GetRun', { runId }, 3000).data;
  const waiting = run?.tasks.filter((task) => task.status === 'WAITING').slice(0, QUEUE_TASKS) ?? [];
  return h(
    Fragment,
    null,
    waiting.map((task) =>
      h(
        'li',
        null,
        h('a', { href: link(`runs/${runId}`, { task: task.path }) }, `${run?.workflow} run ${runId}: ${task.path}`),
        ` ${task.waitingFor}`,
      ),
    ),
  );
}

function Queue() {
  const runs =
    useLive('ListRuns', { statuses: ['WAITING', 'RUNNING', 'SUSPENDING'], limit: QUEUE_RUNS }, 3000).data?.runs ?? [];
  return h(
    Fragment,
    null,
    h(
      'ul',
      { class: 'queue' },
      runs.map((run) => h(WaitingTasks, { key: run.id, runId: run.id })),
    ),
    runs.length === QUEUE_RUNS && empty(`Only the newest ${QUEUE_RUNS} runs are shown.`),
  );
}

/** @param {ClusterNode} node */
function state(node) {
  if (node.down) {
    return h('span', { class: 'status FAILED' }, '✕ Down since ', time(node.since));
  }
  const [kind, text] = node.connected
    ? node.draining
      ? ['SUSPENDED', 'II Draining']
      : ['SUCCEEDED', '✓ Up']
    : ['FAILED', '✕ Silent'];
  return h('span', { class: `status ${kind}` }, text);
}

/** @param {ClusterNode} node */
function drainButton({ name, draining }) {
  const action = () => change('DrainNode', { node: name, undo: draining });
  return draining
    ? confirmed('Use', name, 'Work is placed on it again.', action)
    : confirmed('Drain', name, 'Its running tasks finish, and no more are placed on it.', action);
}

/** @param {ClusterNode} node */
function removeButton({ name }) {
  return confirmed('Remove', name, 'It is no longer listed, unless it returns.', () =>
    change('RemoveNode', { node: name }),
  );
}

/** @param {ZooKeeperState} zookeeper */
function zooKeeperCard({ connected, servers }) {
  const lost = 'The master cannot reach ZooKeeper. Tasks go on, but no other master can be elected.';
  const rows = servers.map(({ address, state }) => {
    const serves = state !== 'down' && state !== 'not serving';
    return [
      address,
      h('span', { class: `status ${serves ? 'SUCCEEDED' : 'FAILED'}` }, `${serves ? '✓' : '✕'} ${state}`),
    ];
  });
  return card(
    'ZooKeeper',
    h(Fragment, null, !connected && h('p', { class: 'causes FAILED' }, lost), table(['Server', 'State'], rows)),
  );
}

/** @param {{user: User}} props */
export function ClusterPage({ user }) {
  useTitle('Cluster');
  const live = useLive('GetCluster', {}, 1500);
  const cluster = live.data;
  if (!cluster) {
    return pending(live);
  }
  const administrator = may(user, 'ADMIN', '');
  const safe = cluster.mode === 'SAFE';
  const switchMode = () => change('SetMode', { mode: safe ? 'NORMAL' : 'SAFE' });
  return h(
    Fragment,
    null,
    h(
      'div',
      { class: 'title' },
      h('h1', null, 'Cluster'),
      administrator &&
        (safe
          ? confirmed('Leave safe mode', 'now', 'Interrupted runs are recovered, and schedules fire.', switchMode)
          : confirmed('Enter safe mode', 'now', SAFE_MODE, switchMode)),
    ),
    facts([
      ['Service', cluster.service],
      ['Domain', cluster.domain],
      ['Mode', word(cluster.mode)],
      ['Master since', time(cluster.masterSince)],
      ['Epoch', cluster.epoch],
      ['Active runs', count(cluster.activeRuns)],
      ['Running tasks', count(cluster.runningTasks)],
      ['Queued tasks', count(cluster.queuedTasks)],
    ]),
    safe && h('p', { class: 'causes SUSPENDED' }, `Safe mode. ${SAFE_MODE}`),
    card(
      'Nodes',
      table(
        ['Node', 'State', 'Address', 'Slots', 'Load', 'Resources', ''],
        cluster.nodes.map((node) => [
          h('strong', null, node.name, node.master && h('span', { class: 'status RUNNING' }, 'Master')),
          state(node),
          node.address,
          h(
            'span',
            { class: 'slots' },
            h('progress', { max: node.slots || 1, value: node.runningTasks }),
            ` ${node.runningTasks} of ${node.slots}`,
          ),
          node.load.toFixed(2),
          node.resources.join(', '),
          administrator && (node.down ? removeButton(node) : drainButton(node)),
        ]),
      ),
    ),
    zooKeeperCard(cluster.zookeeper),
    card('Queue', cluster.queuedTasks > 0 ? h(Queue, null) : empty('No task waits for a node.')),
  );
}
