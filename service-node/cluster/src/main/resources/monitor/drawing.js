// Boxes and the arrows between them, for tasks and for mappings alike.

import { shortened } from './format.js';
import { h, useLayoutEffect, useMemo, useRef } from './preact.js';
import { Graph, layout } from './vendor/dagre.js';
import { arrowKeys, spoken } from './widgets.js';

/**
 * @typedef {{id: string, sign: string, name: string, note: string, look: string, title: string, href: string,
 *   onClick: () => void}} Box
 * @typedef {{from: string, to: string, label: string, look: string}} Arrow
 * @typedef {{x: number, y: number}} Point
 */

const HEIGHT = 46;
const LONGEST_TEXT = 28;

/** Beyond these, a drawing takes long and says less than tiles do. */
const MOST_DRAWN_BOXES = 150;
const MOST_DRAWN_ARROWS = 400;
const MOST_UNLINKED_BOXES = 5;
const MOST_TILES = 600;

/** @param {string} text */
const fitted = (text) => shortened(text, LONGEST_TEXT);

/** In steps, so that a note that changes each second does not move the boxes. @param {Box} box */
const widthOf = (box) =>
  Math.max(38 + fitted(box.name).length * 8.2, 20 + Math.max(2, Math.ceil(fitted(box.note).length / 10)) * 62);

/** @param {Box[]} boxes @param {Arrow[]} arrows @param {boolean} down */
function arrange(boxes, arrows, down) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir: down ? 'TB' : 'LR', nodesep: 14, ranksep: down ? 22 : 34, marginx: 4, marginy: 4 });
  // Numbers, as a box may be named like a property of every object.
  const numbers = new Map(boxes.map((box, number) => [box.id, String(number)]));
  boxes.forEach((box, number) => {
    graph.setNode(String(number), { width: widthOf(box), height: HEIGHT });
  });
  const edges = arrows.map(({ from, to, label }, number) => {
    const edge = { v: numbers.get(from) ?? '', w: numbers.get(to) ?? '', name: String(number) };
    graph.setEdge(edge, label && !down ? { width: fitted(label).length * 6.6, height: 30, labelpos: 'c' } : {});
    return edge;
  });
  layout(graph);
  return {
    size: /** @type {{width: number, height: number}} */ (graph.graph()),
    centres: boxes.map((_, number) => /** @type {Point} */ (graph.node(String(number)))),
    lines: edges.map((edge) => {
      const [from, to, { points, x, y, width }] = [graph.node(edge.v), graph.node(edge.w), graph.edge(edge)];
      const between = width
        ? [
            { x: x - width / 2, y },
            { x: x + width / 2, y },
          ]
        : /** @type {Point[]} */ (points).slice(2, -2);
      if (down) {
        const ends = [{ x: from.x, y: from.y + HEIGHT / 2 }, ...between, { x: to.x, y: to.y - HEIGHT / 2 }];
        return { d: curve(ends, down), x: to.x + 6, y: to.y - HEIGHT / 2 - 6 };
      }
      const ends = [{ x: from.x + from.width / 2, y: from.y }, ...between, { x: to.x - to.width / 2, y: to.y }];
      return { d: curve(ends, down), x: Number(x), y: Number(y) - 5 };
    }),
  };
}

/** @param {Point[]} points @param {boolean} down */
function curve(points, down) {
  return points
    .map((to, index) => {
      const from = points[index - 1];
      if (!from) return `M${to.x},${to.y}`;
      const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
      return `C${down ? `${from.x},${y} ${to.x},${y}` : `${x},${from.y} ${x},${to.y}`} ${to.x},${to.y}`;
    })
    .join('');
}

/** @param {Box} box @param {Point} centre */
const shape = (box, { x, y }) =>
  h(
    'g',
    { transform: `translate(${x - widthOf(box) / 2} ${y - HEIGHT / 2})` },
    h('rect', { width: widthOf(box), height: HEIGHT, rx: 7 }),
    h('text', { x: 10, y: 19, class: 'sign' }, box.sign),
    h('text', { x: 27, y: 19, class: 'name' }, fitted(box.name)),
    h('text', { x: 10, y: 36, class: 'kind' }, fitted(box.note)),
  );

/**
 * It is one stop for the Tab key, and the arrow keys move within it.
 * @param {{boxes: Box[], arrows: Arrow[], selected: string, down?: boolean}} props `down` draws from top to bottom
 */
export function Drawing({ boxes, arrows, selected, down = false }) {
  const most = arrows.length > 0 ? MOST_DRAWN_BOXES : MOST_UNLINKED_BOXES;
  const drawable = boxes.length > 0 && boxes.length <= most && arrows.length <= MOST_DRAWN_ARROWS;
  const outline = JSON.stringify([
    boxes.map((box) => [box.id, widthOf(box)]),
    arrows.map(({ from, to, label }) => [from, to, label.length]),
  ]);
  const drawing = useMemo(() => drawable && arrange(boxes, arrows, down), [outline]);
  const frame = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    const [outer, inner] = [frame.current, frame.current?.querySelector('.selected')].map((each) =>
      each?.getBoundingClientRect(),
    );
    if (
      outer &&
      inner &&
      (inner.right > outer.right || inner.left < outer.left || inner.bottom > outer.bottom || inner.top < outer.top)
    ) {
      frame.current?.scrollBy(inner.x - outer.x - outer.width / 3, inner.y - outer.y - outer.height / 3);
    }
  }, [selected]);
  const stop = Math.max(
    0,
    boxes.findIndex((box) => box.id === selected),
  );
  /** @param {Box} box */
  const anchor = (box) => ({
    key: box.id,
    href: box.href,
    onClick: box.onClick,
    class: `box ${box.look}${box.id === selected ? ' selected' : ''}`,
    tabindex: box === boxes[stop] ? 0 : -1,
  });
  const first = Math.max(0, Math.min(stop - MOST_TILES / 2, boxes.length - MOST_TILES));
  return h(
    'div',
    { class: down ? 'graph down' : 'graph', ref: frame, onKeyDown: arrowKeys },
    drawing
      ? h(
          'svg',
          {
            viewBox: `0 0 ${drawing.size.width} ${drawing.size.height}`,
            style: { width: `${drawing.size.width}px`, minWidth: `${drawing.size.width * 0.8}px` },
          },
          drawing.lines.map(({ d, x, y }, number) => {
            const { label = '', look = '' } = arrows[number] ?? {};
            return h(
              'g',
              { class: `arrow ${look}` },
              h('path', { d }),
              label && h('text', { x, y }, h('title', null, label), fitted(label)),
            );
          }),
          boxes.map((box, number) =>
            h('a', anchor(box), h('title', null, box.title), shape(box, drawing.centres[number] ?? { x: 0, y: 0 })),
          ),
        )
      : h(
          'div',
          { class: 'tiles' },
          boxes
            .slice(first, first + MOST_TILES)
            .map((box) =>
              h('a', { ...anchor(box), title: box.title }, spoken(`${box.sign} ${fitted(box.name)}`, box.title)),
            ),
          boxes.length > MOST_TILES && h('small', null, `${MOST_TILES} of ${boxes.length}, around the chosen one`),
        ),
  );
}
