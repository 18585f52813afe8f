// What waits for a slot or a place, and the pools that have the places.

import { useLive } from './api.js';
import { Dialog, opener } from './dialog.js';
import { count, elapsed } from './format.js';
import { h } from './preact.js';
import { link } from './route.js';
import { card, empty, field, fullness, pending, table } from './widgets.js';
import { worded } from './wording.js';

/** @import { Pool } from './types.js' */

export function QueueCard() {
  const live = useLive('ListQueue', {}, 1500);
  const { items = [], total = 0 } = live.data ?? {};
  const rows = items.map(({ runId, workflow, task, partition, waitingFor, since }) => [
    h(
      'a',
      { href: link(`runs/${runId}`, { task }) },
      `${workflow} run ${runId}: ${task || 'a notification or a clean-up'}${partition ? ` #${partition}` : ''}`,
    ),
    worded(waitingFor),
    elapsed({ startTime: since }),
  ]);
  return card(
    'Queue',
    live.data ? total === 0 && empty('No task waits for a node.') : pending(live),
    rows.length > 0 && table(['Task', 'Waits for', 'Time'], rows),
    total > rows.length && empty(`${count(total - rows.length)} more come after these, or are in other folders.`),
  );
}

/** @param {Pool | undefined} pool undefined for a new one */
const sizeButton = (pool) =>
  opener(
    pool ? 'Resize' : 'New pool',
    h(
      Dialog,
      {
        title: pool ? `Resize the pool ${pool.name}` : 'New pool',
        verb: 'Save',
        action: (form, send) =>
          send('SetPool', { name: pool?.name ?? form.get('name'), size: Number(form.get('size')) }),
      },
      !pool && field('Name', h('input', { name: 'name', required: true })),
      field(
        'Places',
        h('input', {
          name: 'size',
          type: 'number',
          min: 0,
          max: 1_000_000,
          required: true,
          defaultValue: String(pool?.size ?? 1),
        }),
      ),
      h('p', null, 'Tasks that run go on, whatever the size. With 0, no further one starts.'),
    ),
  );

/** @param {{administrator: boolean}} props */
export function PoolsCard({ administrator }) {
  const live = useLive('ListPools', {}, 1500);
  const rows = live.data?.pools.map((pool) => [
    h('strong', null, pool.name),
    fullness(pool.taken, pool.size, `Places taken in ${pool.name}`),
    pool.waiting > 0 && `${count(pool.waiting)} waiting`,
    worded(pool.holders.join(', ')),
    administrator && sizeButton(pool),
  ]);
  return card(
    'Pools',
    rows
      ? rows.length > 0
        ? table(['Pool', 'Places', 'Waiting', 'Held by', ''], rows)
        : empty('There are none.')
      : pending(live),
    administrator && h('p', { class: 'pager' }, sizeButton(undefined)),
  );
}
