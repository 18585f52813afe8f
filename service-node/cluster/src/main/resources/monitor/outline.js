// What a task's panel says of its definition, in a run and in a workflow.

import { hasMapping } from './format.js';
import { conditionOf, linksTo, taskLink } from './graph.js';
import { h } from './preact.js';
import { link, workflowLink } from './route.js';
import { button, reveal } from './widgets.js';

/** @import { Children, Task } from './types.js' */

const MOST_LINKS = 20;

/** @param {Task} task @returns {[string, Children][]} */
export function outlineFacts(task) {
  const links = linksTo(task);
  const after = links
    .slice(0, MOST_LINKS)
    .map((each) =>
      h('div', null, h('a', { href: taskLink(each.from) }, each.from), conditionOf(each) && `, ${conditionOf(each)}`),
    );
  const called = task.calledRun !== '0';
  return [
    ['Type', task.type],
    ['Item', task.item],
    [
      task.joinsAny && links.length > 1 ? 'After any of' : 'After',
      links.length > 0 && [after, links.length > MOST_LINKS && `and ${links.length - MOST_LINKS} more`],
    ],
    ['Workflow', task.otherWorkflow && h('a', { href: workflowLink(task.otherWorkflow) }, task.otherWorkflow)],
    ['Its run', called && h('a', { href: link(`runs/${task.calledRun}`) }, `run ${task.calledRun}`)],
    ['Mapping', hasMapping(task) && button('Show', () => reveal('mapping'), 'plain')],
  ];
}

/** @param {Task} task @param {Children} mark @param {Children} buttons @param {...Children} children */
export const taskCard = (task, mark, buttons, ...children) =>
  h(
    'section',
    { class: 'card panel', 'aria-label': 'Task' },
    h(
      'div',
      { class: 'title' },
      h('h2', { id: 'task', tabIndex: -1 }, task.path, mark),
      h('div', { class: 'buttons' }, buttons),
    ),
    h('div', { key: task.path }, ...children),
  );
