import { call, events, isOutage, logIn, loginChoices, logOut, messageOf } from './api.js';
import { ClusterPage } from './cluster.js';
import { Fragment, h, render, useEffect, useState } from './preact.js';
import { currentRoute, link } from './route.js';
import { RunPage } from './run.js';
import { RunsPage } from './runs.js';
import { button, empty, field, problem, useSubmit, useTitle } from './widgets.js';
import { WorkflowPage, WorkflowsPage } from './workflows.js';

/** @import { LoginChoices, Query, User } from './types.js' */

const logo = () => h('a', { class: 'logo', href: link('runs') }, h('img', { src: 'icon.svg', alt: '' }), 'Pawl');

/** @param {{onLogin: (user: User) => void}} props */
function LoginPage({ onLogin }) {
  useTitle('Log in');
  const [choices, setChoices] = useState(/** @type {LoginChoices} */ ({ directories: [], providers: [] }));
  useEffect(() => {
    loginChoices().then(setChoices, () => {});
  }, []);
  const { busy, error, onSubmit } = useSubmit(async (form) => {
    const directory = form.get('directory');
    await logIn(String(form.get('user')) + (directory ? `@${directory}` : ''), String(form.get('password')));
    onLogin(await call('WhoAmI', {}));
  });
  return h(
    'main',
    { class: 'login' },
    h(
      'form',
      { class: 'card', onSubmit },
      h('h1', null, logo()),
      field('User', h('input', { name: 'user', required: true, autocomplete: 'username', autofocus: true })),
      field(
        'Password',
        h('input', { name: 'password', type: 'password', required: true, autocomplete: 'current-password' }),
      ),
      choices.directories.length > 0 &&
        field(
          'Security domain',
          h(
            'select',
            { name: 'directory' },
            h('option', { value: '' }, 'Native'),
            choices.directories.map((name) => h('option', { value: name }, name)),
          ),
        ),
      problem(error),
      h('button', { type: 'submit', class: 'primary', disabled: busy }, 'Log in'),
      choices.providers.map((name) => h('a', { href: `sso/${name}` }, `Sign on with ${name}`)),
    ),
  );
}

/** @param {{parts: string[], query: Query}} route @param {User} user */
function page({ parts: [section, id], query }, user) {
  switch (section || 'runs') {
    case 'runs':
      return id ? h(RunPage, { key: id, id, query, user }) : h(RunsPage, { query });
    case 'workflows':
      return h(WorkflowsPage, { user });
    case 'workflow':
      return h(WorkflowPage, { query, user });
    case 'cluster':
      return h(ClusterPage, { user });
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
  const tabs = ['Runs', 'Workflows', 'Cluster'].map((name) => {
    const current = name.toLowerCase().startsWith(section || 'runs');
    return h('a', { href: link(name.toLowerCase()), 'aria-current': current ? 'page' : undefined }, name);
  });
  return h(
    'header',
    null,
    logo(),
    h('nav', null, tabs),
    h(
      'div',
      { class: 'account' },
      h('span', null, user.name),
      button('Theme', switchTheme, 'plain'),
      button(
        'Log out',
        () => logOut().catch((error) => alert(`You are still logged in. ${messageOf(error)}`)),
        'plain',
      ),
    ),
  );
}

function App() {
  const [route, setRoute] = useState(currentRoute);
  const [reachable, setReachable] = useState(true);
  // Undefined until it is known whether the browser has a login.
  const [user, setUser] = useState(/** @type {User | null | undefined} */ (undefined));
  useEffect(() => {
    addEventListener('hashchange', () => setRoute(currentRoute()));
    events.addEventListener('reachable', () => setReachable(true));
    events.addEventListener('unreachable', () => setReachable(false));
    events.addEventListener('logged-out', () => setUser(null));
    const identify = () =>
      call('WhoAmI', {}).then(setUser, (error) => (isOutage(error) ? setTimeout(identify, 1000) : setUser(null)));
    identify();
  }, []);
  useEffect(() => scrollTo(0, 0), [route.parts.join('/')]);
  return h(
    Fragment,
    null,
    user && header(route.parts[0] ?? '', user),
    h(
      'div',
      { role: 'status' },
      !reachable && h('p', { class: 'outage' }, 'No master answers, so this page may be out of date. Trying again…'),
    ),
    user === null && h(LoginPage, { onLogin: setUser }),
    user && h('main', null, page(route, user)),
  );
}

document.documentElement.style.colorScheme = localStorage.getItem('theme') ?? '';
render(h(App, null), /** @type {HTMLElement} */ (document.getElementById('app')));
