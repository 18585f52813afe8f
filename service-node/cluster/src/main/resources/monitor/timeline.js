import { duration, elapsed, sign, time, word } from './format.js';
import { h } from './preact.js';
import { link } from './route.js';
import { empty } from './widgets.js';

/** @import { Attempt, Run, Task } from './types.js' */

/** A row for each partition of a task; one row with no attempts for a task that needs no node. @param {Task} task */
function lanes(task) {
  const partitions = [...new Set(task.attempts.map((attempt) => attempt.partition))].sort((a, b) => a - b);
  return (partitions.length > 0 ? partitions : [0]).map((partition) => ({
    name: partition ? `${task.path} #${partition}` : task.path,
    attempts: task.attempts.filter((attempt) => attempt.partition === partition),
  }));
}

/** Every attempt on its node, with the failovers and recoveries. @param {Run} run @param {string} selected */
export function timeline(run, selected) {
  const started = run.tasks.filter((task) => task.startTime || task.attempts.length > 0);
  if (!run.startTime || started.length === 0) {
    return empty('No task has started.');
  }
  const start = Date.parse(run.startTime);
  // Hours of waiting for a person would squeeze the work into a sliver.
  const lastWork = Math.max(start, ...started.map((task) => Date.parse(task.endTime ?? task.startTime ?? '') || 0));
  const end = run.endTime ? Date.parse(run.endTime) : run.status === 'SUSPENDED' ? lastWork : Date.now();
  const length = Math.max(1, end - start);
  /** @param {string | undefined} when now, if undefined */
  const percent = (when) => Math.min(100, Math.max(0, (((when ? Date.parse(when) : end) - start) * 100) / length));
  /** @param {Task} task @param {Attempt} [attempt] */
  const bar = (task, attempt) => {
    const span = attempt ?? task;
    const where = attempt ? `, attempt ${attempt.number} on ${attempt.node}` : '';
    const title = `${task.path}${where}: ${word(span.status)}, ${elapsed(span)}`;
    const left = percent(span.startTime);
    return h(
      'a',
      {
        class: `bar ${span.status}${attempt ? '' : ' nodeless'}`,
        href: link(`runs/${run.id}`, { task: task.path, log: attempt?.logId ?? '' }),
        style: { left: `${left}%`, width: `${percent(span.endTime) - left}%` },
        title,
        'aria-label': title,
      },
      h('span', null, sign(span.status)),
      h('span', { class: 'node' }, attempt?.node),
    );
  };
  /** @param {string} kind @param {string[]} times */
  const marks = (kind, times) =>
    times.map((when) =>
      h(
        'div',
        { class: `mark ${kind}`, style: { left: `${percent(when)}%` }, title: `${kind} at ${time(when)}` },
        h('span', null, kind),
      ),
    );
  return h(
    'div',
    { class: 'timeline' },
    h(
      'div',
      { class: 'lanes' },
      started.flatMap((task) =>
        lanes(task).map((lane) =>
          h(
            'div',
            { key: lane.name, class: task.path === selected ? 'lane selected' : 'lane' },
            h('a', { href: link(`runs/${run.id}`, { task: task.path }), title: lane.name }, lane.name),
            h(
              'div',
              { class: 'track' },
              lane.attempts.length > 0 ? lane.attempts.map((attempt) => bar(task, attempt)) : bar(task),
            ),
          ),
        ),
      ),
    ),
    h('div', { class: 'marks' }, marks('failover', run.failovers), marks('recovery', run.recoveries)),
    h(
      'div',
      { class: 'axis' },
      [0, 0.5, 1].map((share) => h('span', null, share ? `+${duration(length * share)}` : time(start))),
    ),
  );
}
