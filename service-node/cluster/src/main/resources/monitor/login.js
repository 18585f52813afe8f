import { call, logIn, loginChoices } from './api.js';
import { h, useEffect, useState } from './preact.js';
import { field, logo, problem, useSubmit, useTitle } from './widgets.js';

/** @import { LoginChoices, User } from './types.js' */

/** @param {{ended: string, onLogin: (user: User) => void}} props `ended` says why an earlier login has */
export function LoginPage({ ended, onLogin }) {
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
      ended && h('p', { class: 'causes SUSPENDED', role: 'status' }, ended),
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
