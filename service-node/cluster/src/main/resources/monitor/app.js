import { call, events, isOutage, logOut, messageOf, useLive } from './api.js';
import { ClusterPage } from './cluster.js';
import { DialogHost } from './dialog.js';
import { word } from './format.js';
import { LineagePage } from './lineage.js';
import { LoginPage } from './login.js';
import { announce, Notices, useOutage } from './notices.js';
import { Fragment, h, render, useEffect, useErrorBoundary, useRef, useState } from './preact.js';
import { currentRoute, link } from './route.js';
import { RunPage } from './run.js';
import { RunsPage } from './runs.js';
import { VersionsPage } from './versions.js';
import { button, empty, logo, pending } from './widgets.js';
import { WorkflowPage } from './workflow.js';
import { WorkflowsPage } from './workflows.js';

/** @import { Cluster, Query, User } from './types.js' */

/** Each tab, with the first parts of the addresses that belong to it. */
const TABS = {
  Runs: ['runs', ''],
  Workflows: ['workflows', 'workflow'],
  Versions: ['versions'],
  Lineage: ['lineage'],
  Cluster: ['cluster'],
};

/**
 * @param {{parts: string[], query: Query}} route @param {User} user
 * @param {{data?: Cluster, error?: string}} cluster
 */
function page({ parts: [section, id], query }, user, cluster) {
  switch (section || 'runs') {
    case 'runs':
      if (!id) return h(RunsPage, { query });
      return /^\d{1,18}$/.test(id)
        ? h(RunPage, { key: id, id, query, user })
        : empty(
            `There is no run ${id}: a run is named by its number. `,
            h('a', { href: link('runs') }, 'See all runs'),
          );
    case 'workflows':
      return h(WorkflowsPage, { query, user });
    case 'workflow':
      return h(WorkflowPage, { key: query.name, query, user });
    case 'versions':
      return h(VersionsPage, { query, user });
    case 'lineage':
      return h(LineagePage, { query });
    case 'cluster':
      return cluster.data ? h(ClusterPage, { cluster: cluster.data, user }) : pending(cluster);
    default:
      return empty('There is no such page.');
  }
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.style.colorScheme
    ? root.style.colorScheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  root.style.colorScheme = dark ? 'light' : 'dark';
  localStorage.setItem('theme', root.style.colorScheme);
}

/** @param {string} section @param {User} user */
function header(section, user) {
  const tabs = Object.entries(TABS).map(([name, sections]) =>
    h('a', { href: link(name.toLowerCase()), 'aria-current': sections.includes(section) ? 'page' : undefined }, name),
  );
  const leave = () => logOut().catch((error) => announce('You are still logged in', messageOf(error)));
  return h(
    'header',
    null,
    logo(),
    h('nav', { 'aria-label': 'Pages' }, tabs),
    h(
      'div',
      { class: 'account' },
      h('span', { title: rolesOf(user) }, user.name),
      button('Theme', switchTheme, 'plain'),
      button('Log out', leave, 'plain'),
    ),
  );
}

/** @param {User} user */
const rolesOf = (user) =>
  user.grants.map(({ role, folder }) => `${word(role)} in ${folder || 'every folder'}`).join(', ') || 'no role';

/** @param {{first: User}} props the user as they were when they logged in */
function LoggedIn({ first }) {
  const [route, setRoute] = useState(currentRoute);
  const user = useLive('WhoAmI', {}, 2000).last ?? first;
  const cluster = useLive('GetCluster', {}, 1500);
  const stale = useOutage();
  const roles = useRef(rolesOf(first));
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  useEffect(() => {
    if (roles.current !== rolesOf(user)) announce('Your roles have changed', `you now have ${rolesOf(user)}.`);
    roles.current = rolesOf(user);
  }, [rolesOf(user)]);
  useEffect(() => scrollTo(0, 0), [route.parts.join('/'), route.parts[0] === 'workflow' && route.query.name]);
  return h(
    Fragment,
    null,
    header(route.parts[0] ?? '', user),
    h(Notices, { cluster: cluster.data }),
    h('main', { class: stale ? 'stale' : '' }, page(route, user, cluster)),
    h(DialogHost, null),
  );
}

/** @param {string} cause the API's; empty if the user has logged out */
const whyEnded = (cause) =>
  cause &&
  `Your login has ended: ${/token|password/.test(cause) ? 'it has expired, or your password or account was changed' : cause}.`;

function App() {
  // A page that is drawn only in part could do something other than it shows.
  const [fault] = useErrorBoundary((error) => reportError(error));
  // The user is undefined until it is known whether the browser has a login.
  const [{ user, ended }, setLogin] = useState(/** @type {{user?: User | null, ended: string}} */ ({ ended: '' }));
  /** @param {User} user */
  const onLogin = (user) => setLogin({ user, ended: '' });
  useEffect(() => {
    events.addEventListener('logged-out', (event) =>
      setLogin((was) => ({
        user: null,
        ended: was.user ? whyEnded(/** @type {CustomEvent} */ (event).detail) : was.ended,
      })),
    );
    const identify = () =>
      call('WhoAmI', {}).then(onLogin, (error) => {
        setLogin({ user: isOutage(error) ? undefined : null, ended: isOutage(error) ? messageOf(error) : '' });
        if (isOutage(error)) setTimeout(identify, 1000);
      });
    identify();
  }, []);
  if (fault)
    return h('main', null, empty(`The monitor has met a fault, and needs to be loaded again: ${messageOf(fault)}`));
  if (user === undefined) return h('main', null, ended && empty(`${ended} Trying again…`));
  return user ? h(LoggedIn, { first: user }) : h(LoginPage, { ended, onLogin });
}

document.documentElement.style.colorScheme = localStorage.getItem('theme') ?? '';
render(h(App, null), /** @type {HTMLElement} */ (document.getElementById('app')));
