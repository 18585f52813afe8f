import { call, messageOf, useLive } from './api.js';
import { count, size } from './format.js';
import { h, useEffect, useLayoutEffect, useRef, useState } from './preact.js';
import { button, problem } from './widgets.js';

/** @import { Attempt, LogMatch, LogPage } from './types.js' */
/** @typedef {{offset: string, backwards: boolean}} Position */

// One page is in the browser at a time, so the size of the log does not matter.
const PAGE_BYTES = 48 * 1024;
const ENOUGH_MATCHES = 200;

/** @type {Position} */
const TAIL = { offset: '9223372036854775807', backwards: true };

/** @param {{log: object, text: string, onChoose: (position: Position) => void}} props */
function Matches({ log, text, onChoose }) {
  const [from, setFrom] = useState('0');
  const [found, setFound] = useState({ matches: /** @type {LogMatch[]} */ ([]), nextOffset: '0', size: '', error: '' });
  useEffect(() => {
    let wanted = true;
    const search = async () => {
      let all = { matches: /** @type {LogMatch[]} */ ([]), nextOffset: from, size: '', error: '' };
      while (wanted && all.nextOffset !== all.size && all.matches.length < ENOUGH_MATCHES) {
        const part = await call('SearchLog', { ...log, text, offset: all.nextOffset });
        all = { ...all, ...part, matches: [...all.matches, ...part.matches] };
        setFound(all);
      }
    };
    search().catch((error) => setFound((last) => ({ ...last, error: messageOf(error) })));
    return () => {
      wanted = false;
    };
  }, [from]);
  const whole = found.nextOffset === found.size;
  return h(
    'div',
    { class: 'matches' },
    problem(found.error),
    h(
      'p',
      { role: 'status' },
      whole
        ? `Matching lines: ${count(found.matches.length)}`
        : `Matching lines up to ${size(found.nextOffset)}: ${count(found.matches.length)} `,
      !whole && found.matches.length >= ENOUGH_MATCHES && button('Search on', () => setFrom(found.nextOffset), 'plain'),
    ),
    h(
      'ul',
      null,
      found.matches.map((match) =>
        h(
          'li',
          null,
          button(match.line, () => onChoose({ offset: match.offset, backwards: false }), 'plain'),
        ),
      ),
    ),
  );
}

/** @param {{runId: string, attempt: Attempt}} props */
export function LogView({ runId, attempt }) {
  const log = { runId, logId: attempt.logId };
  const [position, setPosition] = useState(TAIL);
  // Each search has a number, so that the same text is looked for again in a log that has grown.
  const [search, setSearch] = useState({ text: '', number: 0 });
  const [held, setHeld] = useState(/** @type {LogPage | undefined} */ (undefined));
  const following = position === TAIL && !held;
  const request = { ...log, ...position, maxBytes: PAGE_BYTES };
  const { data: latest, error } = useLive('ReadLog', request, position === TAIL && !attempt.endTime ? 700 : 5000);
  const page = held ?? latest;
  const pane = useRef(/** @type {HTMLPreElement | null} */ (null));
  useLayoutEffect(() => {
    if (!held) pane.current?.scrollTo(0, position.backwards ? pane.current.scrollHeight : 0);
  }, [page?.offset, position.backwards && page?.nextOffset, held]);
  /** A reader who scrolls up holds the text still. @param {Event} event */
  const onScroll = (event) => {
    const { scrollHeight, scrollTop, clientHeight } = /** @type {HTMLElement} */ (event.currentTarget);
    if (following && scrollHeight - scrollTop - clientHeight > 24) setHeld(latest);
  };
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const text = String(new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)).get('text'));
    setSearch({ text, number: search.number + 1 });
  };
  /** @param {Position} next */
  const goTo = (next) => {
    setHeld(undefined);
    setPosition(next);
  };
  return h(
    'section',
    { class: 'log', 'aria-label': 'Log' },
    h(
      'div',
      { class: 'title' },
      h('h3', null, `Log of attempt ${attempt.number} on ${attempt.node}`),
      h(
        'form',
        { onSubmit },
        h('input', { type: 'search', name: 'text', placeholder: 'Search this log', 'aria-label': 'Search this log' }),
      ),
    ),
    search.text && h(Matches, { key: search.number, log, text: search.text, onChoose: goTo }),
    problem(error),
    h('pre', { ref: pane, class: 'code', tabIndex: 0, onScroll }, page && (page.text || 'Nothing was logged.')),
    h(
      'p',
      { class: 'pager' },
      page &&
        page.offset !== '0' && [
          button('First', () => goTo({ offset: '0', backwards: false }), 'plain'),
          button('Earlier', () => goTo({ offset: page.offset, backwards: true }), 'plain'),
        ],
      page &&
        !following &&
        page.nextOffset !== latest?.size &&
        button('Later', () => goTo({ offset: page.nextOffset, backwards: false }), 'plain'),
      !following && button('Follow', () => goTo(TAIL), 'plain'),
      h('a', { href: `api/v1/runs/${runId}/logs/${attempt.logId}` }, 'Download', latest && ` (${size(latest.size)})`),
      h('a', { href: `api/v1/runs/${runId}/logs` }, 'All logs of the run'),
    ),
  );
}
