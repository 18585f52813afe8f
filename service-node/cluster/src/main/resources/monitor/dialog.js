// One dialog is open at a time. It belongs to the application and not to its button, so it stays while the page changes.

import { change, isOutage, messageOf } from './api.js';
import { announce } from './notices.js';
import { h, useEffect, useLayoutEffect, useRef, useState } from './preact.js';
import { button, problem, useSubmit } from './widgets.js';

/** @import { Children, Send } from './types.js' */

const dialogs = new EventTarget();

/** @param {Children} dialog */
const show = (dialog) => dialogs.dispatchEvent(new CustomEvent('show', { detail: dialog }));

export function DialogHost() {
  const [dialog, setDialog] = useState(/** @type {Children} */ (null));
  useEffect(() => {
    /** @param {Event} event */
    const replace = (event) => setDialog(/** @type {CustomEvent} */ (event).detail ?? null);
    dialogs.addEventListener('show', replace);
    addEventListener('hashchange', replace);
    return () => {
      dialogs.removeEventListener('show', replace);
      removeEventListener('hashchange', replace);
    };
  }, []);
  return h('div', null, dialog);
}

/**
 * @param {{title: string, verb: string, action: (form: FormData, send: Send) => Promise<unknown>,
 *   blocked?: boolean, wide?: boolean, children?: Children}} props
 */
export function Dialog({ title, verb, action, blocked, wide, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const sending = useRef({ cancelled: false, inDoubt: false }).current;
  const subject = title.replace(/\?$/, '');
  useLayoutEffect(() => {
    dialog.current?.showModal();
    return () => {
      sending.cancelled = true;
      if (sending.inDoubt) {
        announce(subject, 'this was sent before you closed the dialog, and may still happen.');
      }
    };
  }, []);
  /** @type {Send} */
  const send = async (method, request) => {
    const answer = await change(method, request, sending).catch((error) => {
      if (sending.cancelled && !isOutage(error)) announce(subject, `this was refused: ${messageOf(error)}`);
      throw error;
    });
    if (sending.cancelled) {
      announce(subject, 'this was sent before you closed the dialog, and has been done.');
      throw new Error('The dialog is closed.');
    }
    return answer;
  };
  const filled = useRef(false);
  useLayoutEffect(() => {
    // Fields come with the master's answer, after the dialog has opened.
    const first = /** @type {HTMLElement | null | undefined} */ (
      dialog.current?.querySelector('form > .field :is(input:not([type=date]), textarea)')
    );
    if (first && !filled.current) first.focus();
    filled.current ||= Boolean(first);
  });
  const close = () => dialog.current?.close();
  const { busy, error, onSubmit } = useSubmit(async (form) => blocked || action(form, send).then(close));
  return h(
    'dialog',
    { ref: dialog, onClose: () => show(null), 'aria-label': title, class: wide ? 'wide' : '' },
    h(
      'form',
      { onSubmit },
      h('h2', null, title),
      children,
      h(
        'div',
        { class: 'ending' },
        problem(error),
        h(
          'div',
          { class: 'buttons' },
          button('Cancel', close),
          h('button', { type: 'submit', class: 'primary', disabled: busy || blocked }, busy ? 'Working…' : verb),
        ),
      ),
    ),
  );
}

/** A button that opens a dialog. @param {Children} label @param {Children} dialog */
export const opener = (label, dialog, kind = '') => button(label, () => show(dialog), kind);

/**
 * A button that asks before it acts.
 * @param {string} verb @param {string} subject @param {string} consequence
 * @param {(send: Send) => Promise<unknown>} action
 */
export const confirmed = (verb, subject, consequence, action) =>
  opener(
    verb,
    h(Dialog, { title: `${verb} ${subject}?`, verb, action: (_, send) => action(send) }, h('p', null, consequence)),
  );
