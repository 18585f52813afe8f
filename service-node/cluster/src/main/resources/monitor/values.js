// The fields of a start or a recovery. Only what a person has typed is sent; the rest stays with the master, unchanged.

import { h, useRef } from './preact.js';
import { button, enteredIn, warning } from './widgets.js';

/** @import { PlannedValue } from './types.js' */
/** @typedef {Record<string, string>} Typed */

/** @type {Record<string, string>} */
const EXAMPLES = { date: 'YYYY-MM-DD', timestamp: 'YYYY-MM-DDThh:mm:ss', boolean: 'true or false' };
const MOST_ROWS = 8;

/** @param {PlannedValue} value @param {string} text @param {(text: string) => void} onType */
function control({ name, type, secret, missing, origin }, text, onType) {
  const common = {
    id: `value-${name}`,
    'aria-describedby': `origin-${name}`,
    value: text,
    required: missing,
    autocomplete: 'off',
    spellcheck: false,
    onInput: (/** @type {Event} */ event) => onType(enteredIn(event)),
  };
  if (secret || !['string', 'sql'].includes(type)) {
    const placeholder = secret && origin ? 'hidden' : EXAMPLES[type];
    return h('input', { ...common, type: secret ? 'password' : 'text', placeholder });
  }
  // An input would drop the line breaks of a value, and of what is pasted.
  const rows = Math.min(MOST_ROWS, text.split('\n').length);
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing && rows === 1 && type === 'string') {
      event.preventDefault();
      /** @type {HTMLTextAreaElement} */ (event.currentTarget).form?.requestSubmit();
    }
  };
  return h('textarea', { ...common, rows, onKeyDown });
}

/**
 * @param {PlannedValue[]} all the plan's, with those that hold for single tasks
 * @param {boolean} variables whether to give the variables, or the parameters
 * @param {Typed} typed @param {(typed: Typed) => void} setTyped
 */
export const valueFields = (all, variables, typed, setTyped) =>
  all
    .filter((value) => !value.task && value.variable === variables)
    .map((value) => {
      const { name, type, origin, missing, description } = value;
      const own = Object.hasOwn(typed, name);
      const text = (own ? typed[name] : value.value) ?? '';
      const undo = () => setTyped(Object.fromEntries(Object.entries(typed).filter(([other]) => other !== name)));
      const source = missing ? 'Required.' : origin ? `From ${origin}.` : 'Only single tasks have a value.';
      return h(
        'div',
        { class: 'field', key: name },
        h('label', { for: `value-${name}` }, `${name} (${type})`),
        control(value, text, (next) => setTyped({ ...typed, [name]: next })),
        h(
          'small',
          { id: `origin-${name}` },
          description && `${description} `,
          own ? ['As you typed it, for every task. ', button('Undo', undo, 'plain')] : source,
          text.includes('\n') && ` It has ${text.split('\n').length} lines.`,
          !own &&
            all
              .filter((other) => other.task && other.name === name)
              .map(({ task, value, secret, origin }) =>
                h('div', null, `${task} gets `, h('code', null, secret ? '***' : value), ` from ${origin}.`),
              ),
        ),
      );
    });

/** Says so if what is shown has changed while the dialog was open. @param {unknown} shown undefined until it is known */
export function useChangeWarning(shown) {
  const first = useRef(shown);
  first.current ??= shown;
  return (
    shown !== undefined &&
    first.current !== shown &&
    warning('The version or the values have changed since this was opened. It shows them as they are now.')
  );
}
