import { may, useLive } from './api.js';
import { Dialog, opener } from './dialog.js';
import { TextFilter } from './filters.js';
import { h } from './preact.js';
import { card, field, table } from './widgets.js';

/** @import { Query, User } from './types.js' */

/** @param {string} workflow @param {string} instance @param {string} name @param {string} now */
const setButton = (workflow, instance, name, now) =>
  opener(
    'Set',
    h(
      Dialog,
      {
        title: `Set ${name}${instance && ` of instance ${instance}`}`,
        verb: 'Set',
        action: (form, send) => send('SetVariables', { workflow, instance, values: { [name]: form.get('value') } }),
      },
      h(
        'p',
        null,
        'It was ',
        h('code', null, now),
        ' when this was opened. A mark that you move back loads rows again, and one that you move on leaves rows out.',
      ),
      field('New value', h('input', { name: 'value', required: true, autocomplete: 'off' })),
    ),
  );

/** The values that an instance's next run starts with. @param {{workflow: string, query: Query, user: User}} props */
export function VariablesCard({ workflow, query, user }) {
  const instance = query.instance ?? '';
  const live = useLive('GetVariables', { workflow, instance }, 3000);
  const rows = Object.keys(live.last?.values ?? {})
    .sort()
    .map((name) => {
      const value = live.data?.values[name];
      return [
        name,
        h('code', null, value),
        value !== undefined && may(user, 'OPERATOR', workflow) && setButton(workflow, instance, name, value),
      ];
    });
  return rows.length === 0
    ? null
    : card(
        'Persistent variables',
        h('div', { class: 'filters' }, h(TextFilter, { label: 'Of the instance', name: 'instance', query })),
        table(['Variable', 'Value', ''], rows),
      );
}
