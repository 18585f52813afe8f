import { elapsed, scopeOf, sign, word } from './format.js';
import { Fragment, h, useMemo } from './preact.js';
import { linkHere } from './route.js';
import { Graph as DagreGraph, layout } from './vendor/dagre.js';

/** @import { Task } from './types.js' */
/** @typedef {{x: number, y: number}} Point */

const HEIGHT = 46;
const LONGEST_LABEL = 28;

/** Beyond these, a drawing takes long and says less than tiles do. */
const MOST_DRAWN_TASKS = 150;
const MOST_DRAWN_LINKS = 400;

/** @param {Task} task */
function label(task) {
  const name = task.path.slice(task.path.lastIndexOf('.') + 1);
  return name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name;
}

/** @param {Task} task */
const widthOf = (task) => Math.max(118, 40 + label(task).length * 7.6);

/** @param {Task[]} tasks */
function arrange(tasks) {
  const graph = new DagreGraph();
  graph.setGraph({ rankdir: 'LR', nodesep: 14, ranksep: 30, marginx: 4, marginy: 4 });
  // Numbers, as a task may be named like a property of every object.
  const numbers = new Map(tasks.map((task, number) => [task.path, String(number)]));
  tasks.forEach((task, number) => {
    graph.setNode(String(number), { width: widthOf(task), height: HEIGHT });
  });
  tasks.forEach((task, number) => {
    for (const before of task.after.flatMap((path) => numbers.get(path) ?? [])) {
      graph.setEdge(before, String(number), {});
    }
  });
  layout(graph);
  return {
    size: /** @type {{width: number, height: number}} */ (graph.graph()),
    centres: tasks.map((_, number) => /** @type {Point} */ (graph.node(String(number)))),
    links: graph.edges().map((edge) => {
      const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
      const between = /** @type {Point[]} */ (graph.edge(edge).points).slice(2, -2);
      return curve([{ x: from.x + from.width / 2, y: from.y }, ...between, { x: to.x - to.width / 2, y: to.y }]);
    }),
  };
}

/** @param {Point[]} points */
function curve(points) {
  return points
    .map((to, index) => {
      const from = points[index - 1];
      const middle = from && (from.x + to.x) / 2;
      return from ? `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}` : `M${to.x},${to.y}`;
    })
    .join('');
}

/**
 * The tasks of one worklet, or of the top level. A worklet opens when it is chosen.
 * @param {{tasks: Task[], scope: string, selected: string, live: boolean}} props `live` is false where there is no run
 */
export function Graph({ tasks, scope, selected, live }) {
  const scopes = new Set(tasks.map((task) => scopeOf(task.path)));
  const here = tasks.filter((task) => scopeOf(task.path) === scope);
  const drawable =
    here.length > 0 && here.length <= MOST_DRAWN_TASKS && here.flatMap((task) => task.after).length <= MOST_DRAWN_LINKS;
  const drawing = useMemo(
    () => drawable && arrange(here),
    [JSON.stringify(here.map((task) => [task.path, task.after]))],
  );
  const page = linkHere({ task: '', log: '', scope: '' });
  /** @param {Task} task */
  const anchor = (task) => ({
    key: task.path,
    href: `${page}${page.includes('?') ? '&' : '?'}${new URLSearchParams({ task: task.path, scope: scopes.has(task.path) ? task.path : scope })}`,
    class: `task ${task.status}${task.path === selected ? ' selected' : ''}`,
    'aria-label': live ? `${task.path}: ${word(task.status)}` : task.path,
  });
  /** @param {Task} task @param {Point} centre */
  const box = (task, { x, y }) =>
    h(
      'a',
      anchor(task),
      h(
        'g',
        { transform: `translate(${x - widthOf(task) / 2} ${y - HEIGHT / 2})` },
        h('title', null, task.path),
        h('rect', { width: widthOf(task), height: HEIGHT, rx: 7 }),
        h('text', { x: 10, y: 19, class: 'sign' }, sign(task.status)),
        h('text', { x: 27, y: 19, class: 'name' }, label(task)),
        h(
          'text',
          { x: 10, y: 36, class: 'kind' },
          scopes.has(task.path) ? `${task.type} · open ›` : [task.type, elapsed(task)].filter(Boolean).join(' · '),
        ),
      ),
    );
  return h(
    Fragment,
    null,
    scope && trail(scope),
    h(
      'div',
      { class: 'graph' },
      drawing
        ? h(
            'svg',
            {
              viewBox: `0 0 ${drawing.size.width} ${drawing.size.height}`,
              style: { width: `${drawing.size.width}px`, minWidth: `${drawing.size.width * 0.75}px` },
            },
            drawing.links.map((d) => h('path', { d })),
            here.map((task, number) => box(task, drawing.centres[number] ?? { x: 0, y: 0 })),
          )
        : h(
            'div',
            { class: 'tiles' },
            here.map((task) => h('a', { ...anchor(task), title: task.path }, sign(task.status))),
          ),
    ),
  );
}

/** @param {string} scope */
function trail(scope) {
  const names = scope.split('.');
  return h(
    'nav',
    { class: 'trail', 'aria-label': 'Worklets' },
    h('a', { href: linkHere({ scope: '', task: '', log: '' }) }, 'Workflow'),
    names.map((name, depth) => [
      ' › ',
      h('a', { href: linkHere({ scope: names.slice(0, depth + 1).join('.') }) }, name),
    ]),
  );
}
