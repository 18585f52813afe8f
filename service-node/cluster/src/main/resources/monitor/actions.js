import { change, may, useLive } from './api.js';
import { ACTIVE, BAD_ENDS } from './format.js';
import { h, useState } from './preact.js';
import { link } from './route.js';
import { confirmed, Dialog, field, Opener, pending, status, table } from './widgets.js';

/** @import { Run, Task, User, Workflow } from './types.js' */

/** @type {Record<string, string>} */
const PLANS = { KEEP: 'Keep', RESET: 'Run from its start', RESUME: 'Resume', FAIL: 'Count as failed', SKIP: 'Skip' };

/** @type {Record<string, string>} */
const EXAMPLES = { date: 'YYYY-MM-DD', timestamp: 'YYYY-MM-DDThh:mm:ss', boolean: 'true or false' };

/** The parameters that a person changed. @param {FormData} form @param {Record<string, string | undefined>} before */
function changedParameters(form, before) {
  return Object.fromEntries(
    Object.keys(before)
      .map((name) => [name, String(form.get(`parameter ${name}`))])
      .filter(([name = '', value]) => value !== before[name]),
  );
}

/** @param {{run: Run, skipped: string[], onClose: () => void}} props */
function RecoverDialog({ run, skipped, onClose }) {
  const [choices, setChoices] = useState(new Map(skipped.map((path) => [path, 'skip'])));
  const [force, setForce] = useState(false);
  /** @param {string} wanted */
  const chosen = (wanted) => [...choices].filter(([, choice]) => choice === wanted).map(([path]) => path);
  const request = { runId: run.id, skipTasks: chosen('skip'), restartTasks: chosen('restart'), force };
  const plan = useLive('PlanRecovery', request, 3000);
  /** @param {FormData} form */
  const action = (form) =>
    change('RecoverRun', {
      ...request,
      parameters: changedParameters(form, run.parameters),
      rejectLimit: form.get('rejectLimit') || undefined,
    });
  /** @param {string} path */
  const chooser = (path) =>
    field(
      path,
      h(
        'select',
        {
          value: choices.get(path) ?? '',
          onChange: (/** @type {Event} */ event) =>
            setChoices(new Map(choices).set(path, /** @type {HTMLSelectElement} */ (event.currentTarget).value)),
        },
        h('option', { value: '' }, 'As planned'),
        h('option', { value: 'skip' }, 'Skip it'),
        h('option', { value: 'restart' }, 'Run it from its start'),
      ),
    );
  const steps = plan.data?.steps.map((step) => [
    step.path,
    status(step.status),
    h('strong', null, PLANS[step.action]),
    step.reason,
  ]);
  return h(
    Dialog,
    { title: `Recover run ${run.id}`, verb: 'Recover', action, onClose, blocked: !steps },
    h('div', { class: 'plan' }, steps ? table(['Task', 'Now', 'Plan', 'Why'], steps) : pending(plan)),
    h(
      'details',
      { open: skipped.length > 0 || undefined },
      h('summary', null, 'Change the plan'),
      run.tasks.filter((task) => BAD_ENDS.includes(task.status)).map((task) => chooser(task.path)),
      Object.entries(run.parameters).map(([name, defaultValue]) =>
        field(name, h('input', { name: `parameter ${name}`, defaultValue })),
      ),
      run.tasks.some((task) => task.type === 'session') &&
        field('Bad rows to tolerate', h('input', { name: 'rejectLimit', type: 'number', min: 0 })),
      h(
        'label',
        null,
        h('input', { type: 'checkbox', checked: force, onChange: () => setForce(!force) }),
        ' Go on although rows may be added twice',
      ),
    ),
  );
}

/** @param {{name: string, onClose: () => void}} props */
function StartDialog({ name, onClose }) {
  const live = useLive('GetWorkflow', { workflow: name }, 30_000);
  const workflow = live.data;
  /** @param {FormData} form */
  const action = async (form) => {
    const defaults = Object.fromEntries((workflow?.parameters ?? []).map((each) => [each.name, each.defaultValue]));
    const run = await change('StartRun', {
      workflow: name,
      instance: form.get('instance'),
      parameters: changedParameters(form, defaults),
    });
    location.hash = link(`runs/${run.id}`);
  };
  return h(
    Dialog,
    { title: `Start ${name}`, verb: 'Start', action, onClose, blocked: !workflow },
    !workflow && pending(live),
    workflow?.parameters.map(({ name: parameter, type, defaultValue, secret }) =>
      field(
        `${parameter} (${type})`,
        h('input', {
          name: `parameter ${parameter}`,
          defaultValue,
          type: secret ? 'password' : 'text',
          autocomplete: 'off',
          required: defaultValue === undefined,
          placeholder: EXAMPLES[type],
        }),
      ),
    ),
    workflow && field('Instance name (optional)', h('input', { name: 'instance' })),
  );
}

/** @param {Workflow} workflow @param {User} user */
export const startButton = ({ name }, user, kind = '') =>
  may(user, 'OPERATOR', name) &&
  h(Opener, { key: name, label: 'Start', kind, dialog: (onClose) => h(StartDialog, { name, onClose }) });

/** @param {Run} run @param {string} task empty for the whole run @param {string} subject */
const endings = ({ id: runId }, task, subject) => [
  confirmed('Stop', subject, 'Running work goes on to its next checkpoint. It can be recovered later.', () =>
    change('StopRun', { runId, task }),
  ),
  confirmed('Abort', subject, 'Running work is killed now. It can be recovered later.', () =>
    change('AbortRun', { runId, task }),
  ),
];

/** @param {Run} run @param {string} label @param {string[]} skipped */
const recoverButton = (run, label, skipped, kind = '') =>
  h(Opener, { key: label, label, kind, dialog: (onClose) => h(RecoverDialog, { run, skipped, onClose }) });

/** @param {Run} run @param {User} user */
export function runActions(run, user) {
  const subject = `run ${run.id}`;
  const loss = 'It can never be recovered after this. Rows that it committed stay.';
  return (
    may(user, 'OPERATOR', run.workflow) && [
      ACTIVE.includes(run.status) && endings(run, '', subject),
      run.recoverable && confirmed('Discard', subject, loss, () => change('DiscardRun', { runId: run.id })),
      run.recoverable && recoverButton(run, 'Recover', [], 'primary'),
    ]
  );
}

/** @param {Run} run @param {Task} task @param {User} user */
export function taskActions(run, task, user) {
  return (
    may(user, 'OPERATOR', run.workflow) && [
      ACTIVE.includes(task.status) && endings(run, task.path, `task ${task.path}`),
      run.recoverable && BAD_ENDS.includes(task.status) && recoverButton(run, 'Skip', [task.path]),
    ]
  );
}
