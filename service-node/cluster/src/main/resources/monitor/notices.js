// What is said on every page: the state of the cluster, and what has happened out of sight.

import { events, outage } from './api.js';
import { h, useEffect, useState } from './preact.js';
import { link } from './route.js';
import { button } from './widgets.js';

/** @import { Children, Cluster } from './types.js' */

export const SAFE_MODE = 'No interrupted run is recovered, no schedule fires, and only administrators start runs.';

const announcements = new EventTarget();

/** It stands until it is dismissed, or replaced. @param {string} subject @param {string} text */
export const announce = (subject, text) =>
  announcements.dispatchEvent(new CustomEvent('news', { detail: { [subject]: text } }));

export function useOutage() {
  const [reason, setReason] = useState(outage);
  useEffect(() => {
    const follow = () => setReason(outage());
    events.addEventListener('outage', follow);
    return () => events.removeEventListener('outage', follow);
  }, []);
  return reason;
}

/** @param {string} tone @param {...Children} children */
const notice = (tone, ...children) => h('p', { class: `notice ${tone}` }, ...children);

/** @param {string} reason */
const outageNotice = (reason) =>
  notice(
    'FAILED',
    reason === 'NO_NODE'
      ? `No node answers at ${location.host}. The others may be well: open the monitor on one of them.`
      : 'This node answers, but no master does.',
    ' This page may be out of date. Trying again…',
  );

/** @param {Cluster} cluster */
function troubles({ mode, nodes, zookeeper }) {
  const missing = nodes.filter((node) => !node.connected).map((node) => node.name);
  const details = h('a', { href: link('cluster') }, 'See the cluster');
  return [
    mode === 'SAFE' && notice('SUSPENDED', `The cluster is in safe mode. ${SAFE_MODE} `, details),
    !zookeeper.connected &&
      notice('FAILED', 'The master cannot reach ZooKeeper. Tasks go on, but no other master can be elected.'),
    missing.length > 0 && notice('SUSPENDED', `Not in touch with the master: ${missing.join(', ')}. `, details),
  ];
}

/** @param {{cluster: Cluster | undefined}} props */
export function Notices({ cluster }) {
  const reason = useOutage();
  const [news, setNews] = useState(/** @type {Record<string, string>} */ ({}));
  useEffect(() => {
    /** @param {Event} event */
    const add = (event) => setNews((known) => ({ ...known, .../** @type {CustomEvent} */ (event).detail }));
    announcements.addEventListener('news', add);
    return () => announcements.removeEventListener('news', add);
  }, []);
  return h(
    'div',
    { class: 'notices', role: 'status' },
    reason ? outageNotice(reason) : cluster && troubles(cluster),
    Object.entries(news).map(
      ([subject, text]) =>
        text &&
        notice(
          'SUSPENDED',
          `${subject}: ${text} `,
          button('Dismiss', () => announce(subject, ''), 'plain'),
        ),
    ),
  );
}
