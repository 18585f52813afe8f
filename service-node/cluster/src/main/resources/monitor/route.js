// All that a page shows is named in the address's fragment, so that every view can be shared.

/** @import { Query } from './types.js' */

/** @returns {{parts: string[], query: Query}} */
export function currentRoute() {
  const [path = '', search = ''] = location.hash.replace(/^#\/?/, '').split('?');
  return { parts: path.split('/'), query: Object.fromEntries(new URLSearchParams(search)) };
}

/** @param {string} path @param {Query} [query] empty values are left out */
export function link(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${path}${search && `?${search}`}`;
}

/** This page, with some of its query changed. @param {Query} changes */
export function linkHere(changes) {
  const { parts, query } = currentRoute();
  return link(parts.join('/'), { ...query, ...changes });
}

/** @param {string} name FOLDER/WORKFLOW */
export const workflowLink = (name) => link('workflow', { name });

/** @param {string} workflow FOLDER/WORKFLOW */
export const versionsLink = (workflow) => link('versions', { folder: workflow.split('/')[0] ?? '' });
