/** @import { Run, Task } from './types.js' */

export const ACTIVE = ['WAITING', 'RUNNING', 'SUSPENDING', 'SUSPENDED', 'STOPPING', 'ABORTING'];
export const BAD_ENDS = ['FAILED', 'TERMINATED', 'ABORTED', 'STOPPED'];

/** @type {Record<string, string>} */
const SIGNS = {
  SUCCEEDED: '✓',
  RUNNING: '▸',
  WAITING: '…',
  SUSPENDING: 'II',
  SUSPENDED: 'II',
  FAILED: '✕',
  TERMINATED: '↯',
  STOPPING: '■',
  STOPPED: '■',
  ABORTING: '⊘',
  ABORTED: '⊘',
  DISABLED: '–',
  SKIPPED: '»',
};

const TIME = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
});

/** A shape for each status, for those who cannot tell the colours apart. @param {string} status */
export const sign = (status) => SIGNS[status] ?? '○';

/** @param {string} status */
export const word = (status) => (status === 'NOTSTARTED' ? 'Not started' : status[0] + status.slice(1).toLowerCase());

/** @param {string | number} number */
export const count = (number) => Number(number).toLocaleString();

/** @param {string | number | undefined} when */
export const time = (when) => (when ? TIME.format(new Date(when)) : '');

/** With its year and zone, for a time that may be far off. @param {string | undefined} when */
export const fullTime = (when) =>
  when ? new Date(when).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long', hourCycle: 'h23' }) : '';

/** @param {string} bytes */
export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, Number(bytes))) / 3));
  return `${(Number(bytes) / 1000 ** power).toFixed(power ? 1 : 0)} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.max(0, millis) / 1000;
  if (seconds < 0.1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Up to now, if it has not ended. @param {{startTime?: string, endTime?: string}} span */
function millisOf({ startTime, endTime }) {
  return startTime ? (endTime ? Date.parse(endTime) : Date.now()) - Date.parse(startTime) : 0;
}

/** @param {{startTime?: string, endTime?: string}} span */
export const elapsed = (span) => (span.startTime ? duration(millisOf(span)) : '');

/** The worklet that a task is in; empty at the top. @param {string} path */
export const scopeOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf('.')));

/** @param {Run | Task} work */
export const workingTime = (work) => (work.startTime ? duration(Number(work.workingMillis)) : '');

/** A task that was skipped must not pass for one that has run. @param {{status: string, skipped?: boolean}} work */
export const shownStatus = (work) => (work.skipped ? 'SKIPPED' : work.status);

/** @param {Task} task */
export const hasMapping = (task) => task.type === 'session' || task.type === 'sql';

/** On one line. @param {string} text @param {number} most */
export function shortened(text, most) {
  const line = text.replace(/\s+/g, ' ');
  return line.length > most ? `${line.slice(0, most - 1)}…` : line;
}

/** @param {string} text @param {string} part in any letter case */
export const isOf = (text, part) => text.toLowerCase().includes(part.trim().toLowerCase());
