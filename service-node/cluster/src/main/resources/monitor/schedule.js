import { may } from './api.js';
import { confirmed } from './dialog.js';
import { fullTime } from './format.js';
import { h } from './preact.js';
import { worded } from './wording.js';

/** @import { User, Workflow } from './types.js' */

/** When it fires next, or why it does not. @param {Workflow} workflow */
export function nextFire({ schedule, scheduleOn, scheduleHeld, nextFireTime }) {
  if (scheduleHeld) {
    return h('span', { class: 'held' }, worded(scheduleHeld.charAt(0).toUpperCase() + scheduleHeld.slice(1)));
  }
  const idle = schedule.startsWith('continuous') ? 'When its run has ended' : 'Never again';
  return schedule && (scheduleOn ? fullTime(nextFireTime) || idle : 'Off');
}

/** @param {Workflow} workflow @param {User} user */
export const resumeButton = ({ name, schedulePaused }, user) =>
  schedulePaused &&
  may(user, 'OPERATOR', name) &&
  confirmed('Resume', `the schedule of ${name}`, 'It starts by itself again, now.', (send) =>
    send('SetSchedule', { workflow: name, on: true }),
  );

/** @param {Workflow} workflow @param {User} user */
export const scheduleButton = ({ name, schedule, scheduleOn }, user) =>
  schedule &&
  may(user, 'OPERATOR', name) &&
  confirmed(
    scheduleOn ? 'Unschedule' : 'Schedule',
    name,
    scheduleOn ? 'It no longer starts by itself.' : 'It starts by itself again.',
    (send) => send('SetSchedule', { workflow: name, on: !scheduleOn }),
  );
