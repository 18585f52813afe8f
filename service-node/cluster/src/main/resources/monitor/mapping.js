import { useLive } from './api.js';
import { Drawing } from './drawing.js';
import { count, duration } from './format.js';
import { h } from './preact.js';
import { link, linkHere } from './route.js';
import { code, facts, pending, reveal } from './widgets.js';

/** @import { Part, Query } from './types.js' */

/** @type {Record<string, string>} */
const SIGNS = { source: '▤', target: '▣', macro: 'ƒ', check: '?', rejects: '⊘', set: '=' };
const FLOWING = ['source', 'step', 'query', 'target'];

/** @param {Part} part */
const rowsOf = (part) =>
  [...FLOWING, 'rejects'].includes(part.kind) && part.timing?.rows ? Number(part.timing.rows) : undefined;

/** @param {Part} part */
const millisOf = (part) => Number(part.timing?.millis ?? 0);

/** @param {Part} part */
const nameOf = (part) => (part.kind === 'query' ? part.name.replace('sql of target', 'SQL of target') : part.name);

/**
 * How its rows differ from those of the nearest part before it that has a count, along what it reads first.
 * @param {Part} part @param {Map<string, Part>} byId
 */
function changeAt(part, byId) {
  /** @param {Part} reader */
  const input = (reader) =>
    reader.reads.flatMap((id) => byId.get(id) ?? []).find((each) => FLOWING.includes(each.kind));
  let before = input(part);
  while (before && rowsOf(before) === undefined) before = input(before);
  const [rows, earlier] = [rowsOf(part), before?.rowsPassed ? Number(before.rowsPassed) : before && rowsOf(before)];
  return before && rows !== undefined && earlier !== undefined && rows !== earlier
    ? { rows: rows - earlier, since: before }
    : undefined;
}

/** @param {number} rows */
const signed = (rows) => `${rows < 0 ? '−' : '+'}${count(Math.abs(rows))}`;

/** @param {Part} part */
function noteOf(part) {
  const rows = rowsOf(part);
  const time = part.timing?.kind && part.kind !== 'rejects' && !part.timing.within && duration(millisOf(part));
  return (
    [rows !== undefined && `${count(rows)} ${rows === 1 ? 'row' : 'rows'}`, time].filter(Boolean).join(' · ') ||
    part.kind
  );
}

/** @param {Part} part */
const partLink = (part) => h('a', { href: linkHere({ part: part.id }), onClick: () => reveal('part') }, nameOf(part));

/** @param {Part} part @param {ReturnType<typeof changeAt>} change */
function details(part, change) {
  const { timing } = part;
  return h(
    'section',
    { 'aria-label': 'Part' },
    h('h3', { id: 'part', tabIndex: -1 }, part.kind === 'query' ? nameOf(part) : `${part.kind} ${part.name}`),
    facts([
      ['Is', part.detail],
      ['Rows', rowsOf(part)?.toLocaleString()],
      ['Usual rows', rowsOf(part) !== undefined && timing?.usualRows && count(timing.usualRows)],
      [`Against ${change && nameOf(change.since)}`, change && signed(change.rows)],
      ['Rejected', part.rowsRejected !== '0' && count(part.rowsRejected)],
      ['Time', timing?.kind && duration(millisOf(part)) + (timing.within && `, together with ${timing.within}`)],
      ['Usual time', timing?.usualMillis && duration(Number(timing.usualMillis))],
      [
        'Lineage',
        part.data && !part.data.includes('$') && h('a', { href: link('lineage', { name: part.data }) }, part.data),
      ],
    ]),
    part.texts.map(({ key, sql }) => [key !== 'sql' && h('small', null, key), code(sql)]),
  );
}

/**
 * A session's sources, steps and targets. Only a session that has ended shows where rows went missing, since rows that
 * are still on their way would look the same.
 * @param {{of: {runId: string} | {workflow: string}, task: string, ended: boolean, query: Query}} props
 */
export function MappingCard({ of, task, ended, query }) {
  const live = useLive('GetMapping', { ...of, task }, 'runId' in of && !ended ? 1000 : 5000);
  const parts = live.data?.parts ?? [];
  const byId = new Map(parts.map((part) => [part.id, part]));
  const changes = new Map(
    parts.map((part) => [part, ended && FLOWING.includes(part.kind) ? changeAt(part, byId) : undefined]),
  );
  const slowest = parts
    .filter((part) => !part.timing?.within && millisOf(part) > 0)
    .toSorted((one, other) => millisOf(other) - millisOf(one))[0];
  const withSlowest = parts.filter((part) => slowest && part.timing?.within === slowest.timing?.name);
  const losing = parts.filter((part) => (changes.get(part)?.rows ?? 0) < 0 || part.rowsRejected !== '0');
  const chosen = byId.get(query.part ?? '') ?? losing[0] ?? parts.find((part) => part.texts.length > 0) ?? parts[0];
  const boxes = parts.map((part) => ({
    id: part.id,
    sign: SIGNS[part.kind] ?? '›',
    name: nameOf(part),
    note: noteOf(part),
    look: `part${part === slowest ? ' slow' : ''}${losing.includes(part) ? ' losing' : ''}`,
    title: `${part.kind} ${part.name}: ${noteOf(part)}`,
    href: linkHere({ task, part: part.id }),
    onClick: () => reveal('part'),
  }));
  const arrows = parts.flatMap((part) =>
    part.reads.map((from) => {
      const change = changes.get(part);
      const label = change?.since.id === from ? signed(change.rows) : '';
      return { from, to: part.id, label, look: label && losing.includes(part) ? 'losing' : '' };
    }),
  );
  /** @param {Part} part */
  const loss = (part) => {
    const change = changes.get(part);
    const rejected = part.rowsRejected !== '0' && `${count(part.rowsRejected)} rejected`;
    const fewer = change && change.rows < 0 && `${count(-change.rows)} fewer than ${nameOf(change.since)}`;
    return h('li', { class: 'losing' }, partLink(part), `: ${[fewer, rejected].filter(Boolean).join('; ')}`);
  };
  return h(
    'section',
    { class: 'card mapping', 'aria-label': 'Mapping' },
    h('h2', { id: 'mapping', tabIndex: -1 }, `Mapping of ${task}`),
    chosen
      ? h(
          'div',
          { class: 'beside' },
          h(Drawing, { boxes, arrows, selected: chosen.id, down: true }),
          h(
            'div',
            null,
            (slowest || losing.length > 0) &&
              h(
                'ul',
                { class: 'findings' },
                slowest &&
                  h(
                    'li',
                    { class: 'slow' },
                    partLink(slowest),
                    `: the slowest, with ${duration(millisOf(slowest))}`,
                    withSlowest.length > 0 &&
                      `. That includes ${withSlowest.map(nameOf).join(', ')}; store-steps: true times each by itself`,
                  ),
                losing.map(loss),
              ),
            details(chosen, changes.get(chosen)),
          ),
        )
      : pending(live),
  );
}
