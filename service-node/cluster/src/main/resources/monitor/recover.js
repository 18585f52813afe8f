import { useLive } from './api.js';
import { Dialog } from './dialog.js';
import { count, isOf } from './format.js';
import { Fragment, h, useState } from './preact.js';
import { useChangeWarning, valueFields } from './values.js';
import { button, checkbox, enteredIn, field, pending, problem, status, table, warning } from './widgets.js';
import { FORCE, worded } from './wording.js';

/** @import { PlannedValue, PlanStep, Run, Send, Workflow } from './types.js' */
/** @typedef {Map<string, string>} Choices skip or restart, by path */

/** @type {Record<string, string>} */
const PLANS = {
  KEEP: 'Keep',
  RESET: 'Run from its start',
  RESUME: 'Resume',
  FAIL: 'Count as failed',
  SKIP: 'Skip',
  PASS: 'Not run',
};
const FEW_STEPS = 12;
const MOST_STEPS = 100;

/** @param {{steps: PlanStep[], choices: Choices, choose: (path: string, choice: string) => void}} props */
function Steps({ steps, choices, choose }) {
  const [search, setSearch] = useState('');
  const [all, setAll] = useState(steps.length <= FEW_STEPS);
  const found = steps.filter((step) =>
    search
      ? isOf(step.path, search)
      : all || choices.has(step.path) || !(step.action === 'KEEP' || ['NOTSTARTED', 'DISABLED'].includes(step.status)),
  );
  const rows = found.slice(0, MOST_STEPS).map(({ path, ...step }) => [
    path,
    status(step.status),
    h('div', null, h('strong', null, PLANS[step.action]), h('small', null, worded(step.reason))),
    h(
      'select',
      {
        'aria-label': `Change the plan for ${path}`,
        value: choices.get(path) ?? '',
        onChange: (/** @type {Event} */ event) => choose(path, enteredIn(event)),
      },
      h('option', { value: '' }, 'As planned'),
      h('option', { value: 'skip' }, 'Skip'),
      h('option', { value: 'restart' }, 'Restart'),
    ),
  ]);
  /** @param {Event} event */
  const onInput = (event) => setSearch(enteredIn(event));
  return h(
    'div',
    { class: 'plan' },
    steps.length > FEW_STEPS && field('Find a task', h('input', { type: 'search', onInput })),
    table(['Task', 'Now', 'Plan', 'Change'], rows),
    rows.length < steps.length &&
      h(
        'p',
        { class: 'pager' },
        `${rows.length} of ${count(steps.length)} tasks`,
        !all && button('Also those that are kept or not started', () => setAll(true), 'plain'),
      ),
  );
}

/** A new version may have a parameter without which there is no plan. @param {Run} run @param {Workflow} workflow */
const newParameters = (run, workflow) =>
  workflow.parameters
    .filter((each) => each.defaultValue === undefined && !run.inputs.some((input) => input.name === each.name))
    .map((each) => /** @type {PlannedValue} */ ({ ...each, origin: '', task: '', variable: false, missing: true }));

/** @param {{run: Run, chosen: [string, string][]}} props */
export function RecoverDialog({ run, chosen }) {
  const [choices, setChoices] = useState(/** @type {Choices} */ (new Map(chosen)));
  const [typed, setTyped] = useState(/** @type {Record<string, string>} */ ({}));
  const [force, setForce] = useState(false);
  const [withOldRows, setWithOldRows] = useState(false);
  /** @param {string} wanted */
  const paths = (wanted) => [...choices].filter(([, choice]) => choice === wanted).map(([path]) => path);
  /** @param {string} path @param {string} choice */
  const choose = (path, choice) => setChoices(new Map(choices).set(path, choice));
  const request = { runId: run.id, skipTasks: paths('skip'), restartTasks: paths('restart'), parameters: typed };
  // With force the plan lists its risks, and is not refused for them.
  const live = useLive('PlanRecovery', { ...request, force: true }, 2000);
  const workflow = useLive('GetWorkflow', { workflow: run.workflow }, 2000).data;
  const changed = useChangeWarning(workflow?.folderVersion);
  const plan = live.error ? undefined : live.last;
  const risks = plan?.risks ?? [];
  const risky =
    risks.length > 0 || plan?.steps.some((step) => step.action === 'RESET' && step.restartRepeats.length > 0);
  const outdated = plan?.steps.filter((step) => step.outdated) ?? [];
  const values = live.last?.values ?? (workflow ? newParameters(run, workflow) : []);
  /** @param {FormData} form @param {Send} send */
  const action = (form, send) =>
    send('RecoverRun', { ...request, force, plan: live.data?.digest, rejectLimit: form.get('limit') || undefined });
  const forcing = checkbox(`${FORCE}, although rows may be added twice or left out`, {
    checked: force,
    onChange: () => setForce(!force),
  });
  const blocked = !live.data || (risky && !force) || (outdated.length > 0 && !withOldRows);
  return h(
    Dialog,
    { title: `Recover run ${run.id}`, verb: 'Recover', action, blocked, wide: true },
    changed,
    plan ? h('p', { class: 'summary' }, plan.summary) : live.error ? problem(live.error) : pending(live),
    live.last && h(Steps, { steps: live.last.steps, choices, choose }),
    h(
      'details',
      { open: values.some((value) => value.missing) || undefined },
      h('summary', null, 'Values and options'),
      valueFields(values, false, typed, setTyped),
      valueFields(values, true, typed, setTyped),
      run.tasks.some((task) => task.type === 'session') &&
        field('Bad rows to tolerate', h('input', { name: 'limit', type: 'number', min: 0 })),
      !risky && forcing,
    ),
    [...(plan?.warnings ?? []), ...risks].map((text) => warning(worded(text))),
    outdated.length > 0 &&
      h(
        Fragment,
        null,
        h(
          'div',
          { class: 'buttons' },
          outdated.map(({ path }) => button(`Restart ${path}`, () => choose(path, 'restart'))),
        ),
        checkbox('Load the rows of the old values', {
          checked: withOldRows,
          onChange: () => setWithOldRows(!withOldRows),
        }),
      ),
    risky && forcing,
  );
}
