import { useLive } from './api.js';
import { TextFilter } from './filters.js';
import { Fragment, h } from './preact.js';
import { link } from './route.js';
import { card, empty, pending, table, useTitle } from './widgets.js';

/** @import { DataUse, Query } from './types.js' */

const MOST_USES = 200;

/** @param {string} title @param {string} verb @param {DataUse[]} all */
function uses(title, verb, all) {
  const rows = all
    .slice(0, MOST_USES)
    .map(({ workflow, task, data, connection, distance }) => [
      h('a', { href: link('workflow', { name: workflow, task }) }, `${workflow}: ${task}`),
      h('a', { href: link('lineage', { name: connection ? `${connection}:${data}` : data }) }, data),
      connection,
      distance > 0 && `${distance} ${distance === 1 ? 'task' : 'tasks'} away`,
    ]);
  const more = all.length > MOST_USES && empty(`${all.length - MOST_USES} more are shown by: pawl lineage`);
  return rows.length > 0 && card(title, table(['Task', verb, 'Connection', 'Distance'], rows), more);
}

/** @param {{query: Query}} props */
export function LineagePage({ query }) {
  useTitle('Lineage');
  const name = query.name?.trim();
  const live = useLive('GetLineage', name ? { name } : null, 30_000);
  const cards = live.data && [
    uses('Upstream', 'Reads', live.data.upstream.toReversed()),
    uses('Written by', 'Writes', live.data.writers),
    uses('Read by', 'Reads', live.data.readers),
    uses('Downstream', 'Writes', live.data.downstream),
  ];
  const found = cards
    ? cards.some(Boolean)
      ? cards
      : empty(`No task that you may see names ${name}.`)
    : pending(live);
  return h(
    Fragment,
    null,
    h(
      'div',
      { class: 'title' },
      h('h1', null, 'Lineage'),
      h('div', { class: 'filters' }, h(TextFilter, { label: 'Table, file, queue or topic', name: 'name', query })),
    ),
    name ? found : empty('Name a table, a file, a queue or a topic, to see which tasks write and read it.'),
  );
}
