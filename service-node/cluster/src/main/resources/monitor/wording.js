// The API's messages name the command line's options. Here they get the names of the monitor's controls.

import { h } from './preact.js';
import { link } from './route.js';

export const FORCE = 'Go on anyway';
export const FRESH = 'Give up earlier runs';
export const REMOVAL = 'Remove them anyway';

/** @type {[RegExp, string][]} */
const REWRITES = [
  [/^the body is not a \w+ in JSON.*/s, 'The address of this page has a value that cannot be used.'],
  [/\(pawl discard \d+, or start with --fresh\)/g, `(with Discard, or “${FRESH}”)`],
  [/ \(pawl (?:recover|discard|wait|stop|abort|status) \d+(?:, or start with --recover)?\)/g, ''],
  [/; pawl (?:runs|workflows|versions \S+|pool) lists them/g, ''],
  [/: (?:pawl recover \d+ )?--restart-task ([^\s,;)]+)/g, ': choose Restart for $1'],
  [/(?:pawl recover \d+ )?--restart-task(?: (?!runs )([^\s,;)]+))?/g, 'Restart $1'],
  [/(?:pawl recover \d+ )?--skip-task ([^\s,;)]+)/g, 'Skip $1'],
  [/: pawl abort \d+ --task (\S+)/g, ', with Abort on $1'],
  [/(give it (?:again )?)with --param(?: \w+=VALUE)?/g, '$1here'],
  [/--reject-limit\b/g, '“Bad rows to tolerate”'],
  [/--param\b/g, 'the dialog'],
  [/(?:add|give) (--force|--confirm-removal)\b/g, 'tick $1'],
  [/--force\b/g, `“${FORCE}”`],
  [/--fresh\b/g, `“${FRESH}”`],
  [/--confirm-removal\b/g, `“${REMOVAL}”`],
  [/^--from must not be after --to\b/, '“From” must not be after “To”'],
];

/** An error that holds a command's output stays as it is. @param {string} message */
export const inWords = (message) =>
  /\bthe command (exited|was killed)/.test(message)
    ? message
    : REWRITES.reduce((text, [pattern, plain]) => text.replace(pattern, plain), message);

/** One of Pawl's own sentences. A run that it names becomes a link. */
export const worded = (/** @type {string} */ message) =>
  inWords(message)
    .split(/(?<!is no )\b(run \d+)\b/)
    .map((part, index) => (index % 2 ? h('a', { href: link(`runs/${part.slice('run '.length)}`) }, part) : part));
