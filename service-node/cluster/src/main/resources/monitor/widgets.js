import { messageOf } from './api.js';
import { sign, word } from './format.js';
import { Fragment, h, useEffect, useLayoutEffect, useRef, useState } from './preact.js';

/** @import { Children } from './types.js' */

/** @param {string} name */
export const status = (name) =>
  h('span', { class: `status ${name}` }, h('span', { 'aria-hidden': true, class: 'sign' }, sign(name)), word(name));

/** @param {string} text */
export const empty = (text) => h('p', { class: 'empty' }, text);

/** @param {string | undefined} text */
export const problem = (text) => text && h('p', { class: 'problem', role: 'alert' }, text);

/** What stands in for an answer that has not come. @param {{error?: string}} live */
export const pending = (live) => problem(live.error) || empty('Loading…');

/** @param {string} title @param {...Children} children */
export const card = (title, ...children) =>
  h('section', { class: 'card', 'aria-label': title }, h('h2', null, title), ...children);

/** @param {string} label @param {() => void} onClick */
export const button = (label, onClick, kind = '') => h('button', { type: 'button', class: kind, onClick }, label);

/** @param {string} label @param {Children} control */
export const field = (label, control) => h('label', { class: 'field' }, h('span', null, label), control);

/** Names with their values; those with no value are left out. @param {[string, Children][]} pairs */
export const facts = (pairs) =>
  h(
    'dl',
    { class: 'facts' },
    pairs
      .filter(([, value]) => value)
      .map(([name, value]) => h('div', { key: name }, h('dt', null, name), h('dd', null, value))),
  );

/** @param {Record<string, string>} values @param {string} heading */
export const valueTable = (values, heading) =>
  Object.keys(values).length > 0 &&
  table(
    [heading, 'Value'],
    Object.keys(values)
      .sort()
      .map((name) => [name, h('code', null, values[name])]),
  );

/**
 * On a narrow screen each row becomes a block, with the headings as labels.
 * @param {string[]} headings @param {Children[][]} rows
 */
export const table = (headings, rows) =>
  h(
    'table',
    null,
    h(
      'thead',
      null,
      h(
        'tr',
        null,
        headings.map((heading) => h('th', { scope: 'col' }, heading)),
      ),
    ),
    h(
      'tbody',
      null,
      rows.map((cells) =>
        h(
          'tr',
          null,
          cells.map((cell, column) => h('td', { 'data-label': headings[column] }, cell || null)),
        ),
      ),
    ),
  );

/** @param {string} title */
export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · Pawl`;
  }, [title]);
}

/**
 * A form's submit handler, with whether it is at work and how it last failed.
 * @param {(form: FormData) => Promise<unknown>} action
 */
export function useSubmit(action) {
  const [state, setState] = useState({ busy: false, error: '' });
  /** @param {Event} event */
  const onSubmit = async (event) => {
    event.preventDefault();
    setState({ busy: true, error: '' });
    try {
      await action(new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)));
      setState({ busy: false, error: '' });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  };
  return { ...state, onSubmit };
}

/**
 * @param {{title: string, verb: string, action: (form: FormData) => Promise<unknown>, onClose: () => void,
 *   blocked?: boolean, children?: Children}} props
 */
export function Dialog({ title, verb, action, onClose, blocked, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  const { busy, error, onSubmit } = useSubmit((form) => action(form).then(close));
  return h(
    'dialog',
    { ref: dialog, onClose, 'aria-label': title },
    h(
      'form',
      { onSubmit },
      h('h2', null, title),
      children,
      problem(error),
      h(
        'div',
        { class: 'buttons' },
        button('Cancel', close),
        h('button', { type: 'submit', class: 'primary', disabled: busy || blocked }, busy ? 'Working…' : verb),
      ),
    ),
  );
}

/**
 * A button that opens a dialog.
 * @param {{label: string, kind?: string, dialog: (onClose: () => void) => Children}} props
 */
export function Opener({ label, kind, dialog }) {
  const [open, setOpen] = useState(false);
  return h(
    Fragment,
    null,
    button(label, () => setOpen(true), kind),
    open && dialog(() => setOpen(false)),
  );
}

/**
 * A button that asks before it acts.
 * @param {string} verb @param {string} subject @param {string} consequence @param {() => Promise<unknown>} action
 */
export const confirmed = (verb, subject, consequence, action) =>
  h(Opener, {
    key: `${verb} ${subject}`,
    label: verb,
    dialog: (onClose) => h(Dialog, { title: `${verb} ${subject}?`, verb, action, onClose }, h('p', null, consequence)),
  });
