import { may } from './api.js';
import { confirmed } from './dialog.js';
import { count, time, word } from './format.js';
import { SAFE_MODE, useOutage } from './notices.js';
import { Fragment, h } from './preact.js';
import { PoolsCard, QueueCard } from './queue.js';
import { card, facts, fullness, table, useTitle } from './widgets.js';

/** @import { Cluster, ClusterNode, User } from './types.js' */

/** @param {string} look @param {string} text */
const badge = (look, text) => h('span', { class: `status ${look}` }, text);

/** @param {ClusterNode} node */
function state(node) {
  if (node.down) return badge('FAILED', `✕ Down since ${time(node.since)}`);
  if (!node.connected) return badge('FAILED', '✕ Down or cut off');
  return node.draining ? badge('SUSPENDED', 'II Draining') : badge('SUCCEEDED', '✓ Up');
}

/** @param {string} state */
const serverState = (state) =>
  ['down', 'not serving'].includes(state)
    ? badge('FAILED', `✕ ${word(state.toUpperCase())}`)
    : badge('SUCCEEDED', `✓ ${state}`);

/** @param {ClusterNode} node */
function nodeButton({ name, down, draining }) {
  if (down) {
    return confirmed('Remove', name, 'It is no longer listed, unless it returns.', (send) =>
      send('RemoveNode', { node: name }),
    );
  }
  return confirmed(
    draining ? 'Use' : 'Drain',
    name,
    draining ? 'Work is placed on it again.' : 'Its running tasks finish, and no more are placed on it.',
    (send) => send('DrainNode', { node: name, undo: draining }),
  );
}

/** @param {boolean} safe */
const modeButton = (safe) =>
  confirmed(
    safe ? 'Leave safe mode' : 'Enter safe mode',
    'now',
    safe ? 'Interrupted runs are recovered, and schedules fire.' : SAFE_MODE,
    (send) => send('SetMode', { mode: safe ? 'NORMAL' : 'SAFE' }),
  );

/** @param {{cluster: Cluster, user: User}} props */
export function ClusterPage({ cluster, user }) {
  useTitle('Cluster');
  const administrator = may(user, 'ADMIN', '');
  // What was last heard would show the very node that has died as up.
  const unknown = useOutage() && badge('NOTSTARTED', '? Unknown');
  return h(
    Fragment,
    null,
    h('div', { class: 'title' }, h('h1', null, 'Cluster'), administrator && modeButton(cluster.mode === 'SAFE')),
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
    card(
      'Nodes',
      table(
        ['Node', 'State', 'Address', 'Slots', 'Load', 'Resources', ''],
        cluster.nodes.map((node) => [
          h('strong', null, node.name, node.master && !unknown && badge('RUNNING', 'Master')),
          unknown || state(node),
          node.address,
          node.connected && fullness(node.runningTasks, node.slots, `Slots taken on ${node.name}`),
          node.connected && node.load.toFixed(2),
          node.resources.join(', '),
          administrator && nodeButton(node),
        ]),
      ),
    ),
    card(
      'ZooKeeper',
      table(
        ['Server', 'State'],
        cluster.zookeeper.servers.map((server) => [server.address, unknown || serverState(server.state)]),
      ),
    ),
    h(QueueCard, null),
    h(PoolsCard, { administrator }),
  );
}
