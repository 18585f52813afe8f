// The buttons of a run and of a task.

import { may } from './api.js';
import { confirmed, opener } from './dialog.js';
import { ACTIVE, BAD_ENDS } from './format.js';
import { h } from './preact.js';
import { RecoverDialog } from './recover.js';
import { startButton } from './start.js';

/** @import { Run, Task, User } from './types.js' */

/** @param {Run} run @param {string} task empty for the whole run @param {string} subject */
const endings = ({ id: runId }, task, subject) => [
  confirmed('Stop', subject, 'Running work goes on to its next checkpoint. It can be recovered later.', (send) =>
    send('StopRun', { runId, task }),
  ),
  confirmed('Abort', subject, 'Running work is killed now. It can be recovered later.', (send) =>
    send('AbortRun', { runId, task }),
  ),
];

/** @param {Run} run @param {string} label @param {[string, string][]} chosen */
const recoverButton = (run, label, chosen, kind = '') => opener(label, h(RecoverDialog, { run, chosen }), kind);

/** A start with the run's date, instance and values. @param {Run} run */
export const rerunOf = ({ workflow, id, instance, runDate }) => ({ workflow, rerunOf: id, instance, runDate });

/** @param {Run} run */
const isClosed = (run) => !run.recoverable && !ACTIVE.includes(run.status);

/** @param {Run} run @param {User} user */
export function runActions(run, user) {
  const subject = `run ${run.id}`;
  const loss = 'It can never be recovered after this. Rows that it committed stay.';
  const mendable = run.recoverable || run.tasks.some((task) => BAD_ENDS.includes(task.status) && task.canRestart);
  return (
    may(user, 'OPERATOR', run.workflow) && [
      ACTIVE.includes(run.status) && endings(run, '', subject),
      run.recoverable &&
        run.status !== 'SUSPENDING' &&
        confirmed('Discard', subject, loss, (send) => send('DiscardRun', { runId: run.id })),
      !ACTIVE.includes(run.status) && startButton('Rerun', rerunOf(run), user),
      mendable && recoverButton(run, 'Recover', [], 'primary'),
    ]
  );
}

/** @param {Run} run @param {Task} task @param {User} user */
export const taskActions = (run, task, user) =>
  may(user, 'OPERATOR', run.workflow) && [
    ACTIVE.includes(task.status) && endings(run, task.path, `task ${task.path}`),
    task.canSkip && recoverButton(run, 'Skip', [[task.path, 'skip']]),
    task.canRestart && recoverButton(run, 'Restart', [[task.path, 'restart']]),
    isClosed(run) && !task.writtenPath && startButton('Run again', { ...rerunOf(run), onlyTask: task.path }, user),
  ];
