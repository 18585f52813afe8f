import { useLive } from './api.js';
import { h, useState } from './preact.js';
import { button, pending } from './widgets.js';

/** @param {{runId: string, task: string}} props */
export function Rejects({ runId, task }) {
  const [cursor, setCursor] = useState('');
  const live = useLive('ListRejects', { runId, task, cursor, limit: 20 }, 5000);
  const page = live.data;
  return h(
    'section',
    { 'aria-label': 'Rejected rows' },
    h('h3', null, 'Rejected rows'),
    page
      ? h(
          'ul',
          { class: 'rejects' },
          page.rejects.map(({ by, place, reason, row }) =>
            h('li', null, h('strong', null, reason), h('small', null, `${place} · ${by}`), h('code', null, row)),
          ),
        )
      : pending(live),
    h(
      'p',
      { class: 'pager' },
      cursor && button('First', () => setCursor(''), 'plain'),
      page?.nextCursor && button('Next', () => setCursor(page.nextCursor), 'plain'),
      h('a', { href: `api/v1/runs/${runId}/rejects?${new URLSearchParams({ task })}` }, 'Download all as CSV'),
    ),
  );
}
