import { may, useLive } from './api.js';
import { Dialog, opener } from './dialog.js';
import { Fragment, h, useState } from './preact.js';
import { link } from './route.js';
import { useChangeWarning, valueFields } from './values.js';
import { checkbox, enteredIn, field, pending, problem, warning } from './widgets.js';
import { FORCE, FRESH, worded } from './wording.js';

/** @import { Children, Send, User } from './types.js' */

/**
 * What a start of some kind begins with.
 * @typedef {{workflow: string, instance?: string, rerunOf?: string, runDate?: string, onlyTask?: string,
 *   fromTask?: string, fresh?: boolean}} Preset
 */

/**
 * Shows the values that the master would use, and holds the start to them.
 * @param {{title: string, verb: string, preset: Preset, isBackfill?: boolean, children?: Children,
 *   submit: (form: FormData, send: Send, request: object) => Promise<unknown>}} props
 */
function PlannedDialog({ title, verb, preset, isBackfill, children, submit }) {
  const [typed, setTyped] = useState(/** @type {Record<string, string>} */ ({}));
  const [instance, setInstance] = useState(preset.instance ?? '');
  const [fresh, setFresh] = useState(preset.fresh ?? false);
  const request = { ...preset, instance, fresh };
  const live = useLive('PlanStart', request, 2000);
  const plan = live.last;
  const changed = useChangeWarning(plan?.digest);
  /** @param {FormData} form @param {Send} send */
  const action = (form, send) =>
    submit(form, send, { ...request, parameters: typed, force: form.has('force'), plan: plan?.digest });
  /** @param {Event} event */
  const onInput = (event) => setInstance(enteredIn(event));
  const instanceField = field('Instance name', h('input', { value: instance, onInput }));
  return h(
    Dialog,
    { title, verb, action, blocked: !plan || Boolean(live.error) || plan.recovers !== '0' },
    plan ? problem(live.error) : pending(live),
    plan &&
      h(
        Fragment,
        null,
        changed,
        plan.recovers !== '0' &&
          warning(
            worded(
              `A start would recover run ${plan.recovers}. Recover it on its own page, where you see the plan. For a new run, tick --fresh.`,
            ),
          ),
        plan.warnings.map((text) => warning(text)),
        children,
        preset.instance && instanceField,
        valueFields(plan.values, false, typed, setTyped),
        h(
          'details',
          { open: plan.recovers !== '0' || fresh !== Boolean(preset.fresh) || undefined },
          h('summary', null, 'More options'),
          !preset.instance && instanceField,
          valueFields(plan.values, true, typed, setTyped),
          !isBackfill &&
            checkbox(`${FRESH} that are suspended, or have half loaded a target`, {
              checked: fresh,
              onChange: () => setFresh(!fresh),
            }),
          checkbox(`${FORCE}, although rows may be added twice`, { name: 'force' }),
        ),
        h('small', null, `It uses version ${plan.folderVersion} of its folder.`),
      ),
  );
}

/** @param {string} label @param {string} name @param {string | undefined} defaultValue */
const dayField = (label, name, defaultValue, required = true) =>
  field(label, h('input', { type: 'date', name, defaultValue, required }));

/** @param {Preset} preset */
function titleOf({ workflow, rerunOf, onlyTask }) {
  if (onlyTask) return `Run only ${onlyTask} of ${workflow}`;
  return rerunOf ? `Rerun run ${rerunOf} of ${workflow}` : `Start ${workflow}`;
}

/** @param {Children} label @param {Preset} preset @param {User} user */
export const startButton = (label, preset, user, kind = '') =>
  may(user, 'OPERATOR', preset.workflow) &&
  opener(
    label,
    h(
      PlannedDialog,
      {
        title: titleOf(preset),
        verb: 'Start',
        preset,
        submit: async (form, send, request) => {
          const run = await send('StartRun', { ...request, runDate: form.get('runDate') });
          location.hash = link(`runs/${run.id}`);
        },
      },
      preset.rerunOf && h('p', null, 'This is a new run, on the newest version. Rows that it inserts are added again.'),
      dayField(preset.runDate ? 'Run date' : 'Run date (empty for today)', 'runDate', preset.runDate, !!preset.runDate),
    ),
    kind,
  );

/** @param {string} workflow @param {string} from @param {string} to @param {User} user */
export const backfillButton = (workflow, from, to, user) =>
  may(user, 'OPERATOR', workflow) &&
  opener(
    'Backfill',
    h(
      PlannedDialog,
      {
        title: `Backfill ${workflow}`,
        verb: 'Backfill',
        preset: { workflow, fresh: true },
        isBackfill: true,
        submit: (form, send, request) =>
          send('StartBackfill', {
            ...request,
            fresh: undefined,
            from: form.get('from'),
            to: form.get('to'),
            parallel: Number(form.get('parallel')),
            again: form.has('again'),
          }),
      },
      h('p', null, 'Starts a run for each day, or each time of its schedule, that has not succeeded.'),
      dayField('From', 'from', from),
      dayField('To', 'to', to),
      field('Runs at once', h('input', { type: 'number', name: 'parallel', min: 1, defaultValue: '1' })),
      checkbox('Also the days that have succeeded', { name: 'again' }),
    ),
  );
