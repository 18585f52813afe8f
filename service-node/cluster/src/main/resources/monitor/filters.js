// Controls whose values are kept in the address.

import { h, useEffect, useRef, useState } from './preact.js';
import { linkHere } from './route.js';
import { enteredIn, field } from './widgets.js';

/** @import { Query } from './types.js' */

const TYPING_MILLIS = 200;

/** What a change of a filter makes void. @param {string} name @returns {Query} */
const voidedBy = (name) => ({
  offset: '',
  ...(name !== 'after' && { before: '' }),
  ...(name === 'folder' && { workflow: '', after: '' }),
});

/**
 * A choice that is kept in the address.
 * @param {string} label @param {string} name @param {[string, string][]} choices @param {Query} query
 * @param {string} none the label of no choice; empty if there must be one
 */
export function filter(label, name, choices, query, none = 'All') {
  /** @param {Event} event */
  const onChange = (event) => {
    location.hash = linkHere({
      ...voidedBy(name),
      [name]: enteredIn(event),
    });
  };
  return field(
    label,
    h(
      'select',
      { value: query[name] ?? '', onChange },
      none && h('option', { value: '' }, none),
      choices.map(([value, text]) => h('option', { value }, text)),
    ),
  );
}

/** @param {string[]} folders @param {Query} query */
export const folderFilter = (folders, query, none = 'All') =>
  filter(
    'Folder',
    'folder',
    folders.map((name) => [name, name]),
    query,
    none,
  );

/** A text, which counts when the typing pauses. @param {{label: string, name: string, query: Query, list?: string}} props */
export function TextFilter({ label, name, query, list }) {
  const kept = query[name] ?? '';
  const [text, setText] = useState(kept);
  const written = useRef(kept);
  useEffect(() => {
    // Only a link or the Back button may replace what is being typed.
    if (kept !== written.current) setText(kept);
    written.current = kept;
  }, [kept]);
  useEffect(() => {
    const keep = () => {
      written.current = text;
      location.replace(linkHere({ ...voidedBy(name), [name]: text }));
    };
    const timer = text === kept ? 0 : setTimeout(keep, TYPING_MILLIS);
    return () => clearTimeout(timer);
  }, [text, kept]);
  /** @param {Event} event */
  const onInput = (event) => setText(enteredIn(event));
  return field(label, h('input', { type: 'search', value: text, onInput, list }));
}
