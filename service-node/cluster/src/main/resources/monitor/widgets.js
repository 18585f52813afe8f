import { messageOf } from './api.js';
import { sign, word } from './format.js';
import { h, useEffect, useState } from './preact.js';
import { link } from './route.js';
import { worded } from './wording.js';

/** @import { Children } from './types.js' */

const RENDER_MILLIS = 50;
const LAST_LINES = 4;
const LAST_CHARACTERS = 500;

export const logo = () => h('a', { class: 'logo', href: link('runs') }, h('img', { src: 'icon.svg', alt: '' }), 'Pawl');

/** @param {string} name */
export const status = (name) =>
  h('span', { class: `status ${name}` }, h('span', { 'aria-hidden': true, class: 'sign' }, sign(name)), word(name));

/** @param {...Children} text */
export const empty = (...text) => h('p', { class: 'empty' }, ...text);

/** What is seen of a link, and the words that are read out in its place. @param {Children} seen @param {string} words */
export const spoken = (seen, words) => [
  h('span', { 'aria-hidden': true }, seen),
  h('span', { class: 'unseen' }, words),
];

/** @param {Children} text */
export const warning = (text) => h('p', { class: 'causes SUSPENDED' }, text);

/** @param {string} text */
export const code = (text) => h('pre', { class: 'code', tabIndex: 0 }, text);

/** A long error's first line and its last ones, which in a command's output are the cause. @param {string} error */
export function excerpt(error) {
  const text = error.trimEnd();
  const start = text
    .split('\n', 1)
    .join('')
    .slice(0, LAST_CHARACTERS / 2);
  const end = text.split('\n').slice(-LAST_LINES).join('\n').slice(-LAST_CHARACTERS);
  const between = text.slice(start.length, -end.length);
  return between.length < LAST_CHARACTERS && between.split('\n').length <= LAST_LINES
    ? text
    : [start, h('details', null, h('summary', null, 'What came between'), between.trim()), end];
}

/** @param {number} taken @param {number} size @param {string} label */
export const fullness = (taken, size, label) =>
  h(
    'span',
    { class: 'slots' },
    h('progress', { max: size || 1, value: taken, 'aria-label': label }),
    ` ${taken} of ${size}`,
  );

/** @param {string} label @param {{name?: string, checked?: boolean, onChange?: () => void}} attributes */
export const checkbox = (label, attributes) =>
  h('label', { class: 'choice' }, h('input', { type: 'checkbox', ...attributes }), label);

/** @param {string | undefined} text */
export const problem = (text) => text && h('p', { class: 'problem', role: 'alert' }, worded(text));

/** What stands in for an answer that has not come. @param {{error?: string}} live */
export const pending = (live) => problem(live.error) || empty('Loading…');

/** @param {string} title @param {...Children} children */
export const card = (title, ...children) =>
  h('section', { class: 'card', 'aria-label': title }, h('h2', null, title), ...children);

/** @param {Children} label @param {() => void} onClick */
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
    { class: 'list' },
    h(
      'thead',
      null,
      h(
        'tr',
        null,
        headings.map((heading) => h('th', { scope: 'col' }, heading || h('span', { class: 'unseen' }, 'Actions'))),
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

/** The value of the control that an event is about. @param {Event} event */
export const enteredIn = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;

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
    if (state.busy) return;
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

/** Brings a heading into view and gives it the focus, once the page has followed its address. @param {string} id */
export function reveal(id) {
  setTimeout(() => {
    const heading = document.getElementById(id);
    const top = heading?.getBoundingClientRect().top ?? 0;
    heading?.focus({ preventScroll: true });
    if (top < 0 || top > innerHeight * 0.7) heading?.scrollIntoView();
  }, RENDER_MILLIS);
}

/** Moves the focus among the links of a group that is one stop for the Tab key. @param {KeyboardEvent} event */
export function arrowKeys(event) {
  const links = [.../** @type {HTMLElement} */ (event.currentTarget).querySelectorAll('a')];
  const at = links.indexOf(/** @type {HTMLAnchorElement} */ (event.target));
  const moves = {
    ArrowRight: at + 1,
    ArrowDown: at + 1,
    ArrowLeft: at - 1,
    ArrowUp: at - 1,
    Home: 0,
    End: links.length - 1,
  };
  const next = links[Object.entries(moves).find(([key]) => key === event.key)?.[1] ?? -1];
  if (next && at >= 0 && !event.altKey) {
    event.preventDefault();
    next.focus();
  }
}
