import { BAD_ENDS, duration, elapsed, shownStatus, sign, time, word } from './format.js';
import { h } from './preact.js';
import { linkHere } from './route.js';
import { arrowKeys, empty, reveal, spoken } from './widgets.js';

/** @import { Attempt, Run, Span, Task } from './types.js' */

const MOST_TASKS = 300;

/** A row for each partition of a task; one row with no attempts for a task that needs no node. @param {Task} task */
function lanes(task) {
  const partitions = [...new Set(task.attempts.map((attempt) => attempt.partition))].sort((a, b) => a - b);
  return (partitions.length > 0 ? partitions : [0]).map((partition) => ({
    task,
    name: partition ? `${task.path} #${partition}` : task.path,
    attempts: task.attempts.filter((attempt) => attempt.partition === partition),
  }));
}

/** The times between a task's pauses. @param {Task} task @returns {Span[]} */
const stretches = ({ startTime, endTime, pauses }) =>
  [startTime, ...pauses.map((pause) => pause.endTime)]
    .map((from, number) => ({ startTime: from, endTime: pauses[number]?.startTime ?? endTime }))
    .filter((span) => span.startTime);

/**
 * Gives the working time at a moment. Hours of waiting for a person would squeeze the work into a sliver.
 * @param {Run} run @returns {(when: string) => number}
 */
function clockOf(run) {
  const start = Date.parse(run.startTime ?? '');
  const pauses = run.pauses.map(({ startTime = '', endTime }) => ({
    from: Date.parse(startTime),
    to: endTime ? Date.parse(endTime) : Infinity,
  }));
  return (when) => {
    const millis = Date.parse(when);
    return pauses.reduce((worked, { from, to }) => worked - Math.max(0, Math.min(millis, to) - from), millis - start);
  };
}

/** @param {Run} run @param {string} when */
function recoveryLabel(run, when) {
  const pause = run.pauses.find(({ endTime }) => endTime === when);
  return pause ? `recovery after ${elapsed(pause)}` : 'recovery';
}

/** Every attempt on its node, with the failovers and recoveries. @param {Run} run @param {string} selected */
export function timeline(run, selected) {
  const started = run.tasks.filter((task) => task.startTime || task.attempts.length > 0);
  if (!run.startTime || started.length === 0) {
    return empty('No task has started.');
  }
  const clock = clockOf(run);
  const length = Math.max(1, Number(run.workingMillis));
  /** @param {string | undefined} when now, if undefined */
  const percent = (when) => (when ? Math.min(100, Math.max(0, (clock(when) * 100) / length)) : 100);
  /** @param {Task} task @param {string} log */
  const choose = (task, log) => ({
    href: linkHere({ task: task.path, log, scope: '', part: '' }),
    onClick: () => reveal('task'),
  });
  /** @param {Task} task @param {Span} span @param {Attempt} [attempt] */
  const bar = (task, span, attempt) => {
    const look = attempt?.status ?? shownStatus(task);
    const where = attempt ? `, attempt ${attempt.number} on ${attempt.node}` : '';
    const title = `${task.path}${where}: ${word(look)}, ${elapsed(span)}`;
    const left = percent(span.startTime);
    return h(
      'a',
      {
        ...choose(task, attempt?.logId ?? ''),
        class: `bar ${look}${attempt ? '' : ' nodeless'}`,
        style: { left: `min(${left}%, 100% - 4px)`, width: `${percent(span.endTime) - left}%` },
        tabIndex: -1,
        title,
      },
      spoken([sign(look), h('span', { class: 'node' }, attempt?.node)], title),
    );
  };
  /** @param {string} kind @param {string} when @param {string} label */
  const mark = (kind, when, label) =>
    h(
      'div',
      { class: `mark ${kind}${percent(when) < 50 ? ' early' : ''}`, style: { left: `${percent(when)}%` } },
      h('span', { title: `${label}, at ${time(when)}` }, label),
    );
  const rows = started
    .filter((task, number) => number < MOST_TASKS || task.path === selected || BAD_ENDS.includes(task.status))
    .slice(0, 2 * MOST_TASKS)
    .flatMap(lanes);
  const stop = rows.find((lane) => lane.task.path === selected) ?? rows[0];
  return h(
    'div',
    { class: 'timeline' },
    h(
      'div',
      { class: 'lanes', onKeyDown: arrowKeys },
      rows.map((lane) =>
        h(
          'div',
          { key: lane.name, class: lane.task.path === selected ? 'lane selected' : 'lane' },
          h('a', { ...choose(lane.task, ''), title: lane.name, tabIndex: lane === stop ? 0 : -1 }, lane.name),
          h(
            'div',
            { class: 'track' },
            lane.attempts.length > 0
              ? lane.attempts.map((attempt) => bar(lane.task, attempt, attempt))
              : stretches(lane.task).map((span) => bar(lane.task, span)),
          ),
        ),
      ),
      started.length > MOST_TASKS &&
        h('small', null, `After the first ${MOST_TASKS} tasks, only those that went wrong`),
    ),
    h(
      'div',
      { class: 'marks' },
      run.failovers.map((when) => mark('failover', when, 'failover')),
      run.recoveries.map((when) => mark('recovery', when, recoveryLabel(run, when))),
    ),
    h(
      'div',
      { class: 'axis' },
      [0, 0.5, 1].map((share) => h('span', null, share ? `+${duration(length * share)}` : time(run.startTime))),
    ),
  );
}
