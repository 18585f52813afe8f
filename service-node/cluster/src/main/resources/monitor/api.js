import { useEffect, useState } from './preact.js';

/** @import { Answers, User } from './types.js' */

const READ_MILLIS = 5000;
const SLOW_MILLIS = 20_000;
const CHANGE_PATIENCE_MILLIS = 60_000;
const RETRY_MILLIS = 500;
const ROLES = ['VIEWER', 'OPERATOR', 'DEVELOPER', 'ADMIN'];

/** Fires "reachable" and "unreachable" after calls, "logged-out" when the login has ended, and "changed". */
export const events = new EventTarget();

export class ApiError extends Error {
  /** @param {string} reason @param {string} message */
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

/** @param {unknown} error */
export const isOutage = (error) => error instanceof ApiError && error.reason === 'UNAVAILABLE';

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number} millis */
const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/**
 * @param {string} path
 * @param {{body?: string, headers?: Record<string, string>}} options
 * @param {number} millis a frozen node never answers
 * @returns {Promise<unknown>}
 */
async function post(path, { body, headers }, millis) {
  let failure = { reason: 'UNAVAILABLE', error: 'No node answers.' };
  try {
    const response = await fetch(path, {
      method: 'POST',
      body,
      headers: { 'Content-Type': 'application/json', 'X-Requested-With': 'monitor', ...headers },
      signal: AbortSignal.timeout(millis),
    });
    const answer = response.status === 204 ? {} : await response.json();
    if (response.ok) {
      events.dispatchEvent(new Event('reachable'));
      return answer;
    }
    failure = { ...failure, ...answer };
  } catch {
    // The connection broke, or a load balancer with no node behind it sent a page of its own.
  }
  events.dispatchEvent(new Event(failure.reason === 'UNAVAILABLE' ? 'unreachable' : 'reachable'));
  if (failure.reason === 'UNAUTHENTICATED') {
    events.dispatchEvent(new Event('logged-out'));
  }
  throw new ApiError(failure.reason, failure.error);
}

/**
 * @template {keyof Answers} M
 * @param {M} method @param {object} request
 * @returns {Promise<Answers[M]>}
 */
export async function call(method, request, millis = SLOW_MILLIS) {
  return /** @type {Answers[M]} */ (await post(`api/v1/${method}`, { body: JSON.stringify(request) }, millis));
}

/**
 * Sends a change until it is answered, under one request id, so that a failover cannot double it.
 * @template {keyof Answers} M
 * @param {M} method @param {object} request
 * @returns {Promise<Answers[M]>}
 */
export async function change(method, request) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join('-');
  // A start's own request id would name a scheduler's job, and be kept for weeks.
  const identity = method === 'StartRun' ? { call: { client: id } } : { requestId: id };
  const deadline = Date.now() + CHANGE_PATIENCE_MILLIS;
  for (;;) {
    try {
      const answer = await call(method, { ...request, ...identity });
      events.dispatchEvent(new Event('changed'));
      return answer;
    } catch (error) {
      if (!isOutage(error)) {
        throw error;
      }
      if (Date.now() > deadline) {
        throw new ApiError('UNAVAILABLE', 'No master answered. Look whether it happened before you try again.');
      }
      await sleep(RETRY_MILLIS);
    }
  }
}

/** @param {string} user @param {string} password */
export function logIn(user, password) {
  const credentials = btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)));
  return post('login', { headers: { Authorization: `Basic ${credentials}` } }, SLOW_MILLIS);
}

/** @returns {Promise<import('./types.js').LoginChoices>} */
export const loginChoices = async () => (await fetch('logins')).json();

export async function logOut() {
  await post('logout', {}, SLOW_MILLIS);
  events.dispatchEvent(new Event('logged-out'));
}

/**
 * The latest answer to a call that is repeated while the page is visible. Through an outage the last answer stands.
 * @template {keyof Answers} M
 * @param {M} method @param {object} request @param {number} millis between calls
 * @returns {{data?: Answers[M], error?: string}}
 */
export function useLive(method, request, millis) {
  const key = JSON.stringify(request);
  const [state, setState] = useState(/** @type {{key: string, data?: Answers[M], error?: string}} */ ({ key }));
  useEffect(() => {
    let turn = 0;
    let timer = 0;
    const poll = async () => {
      clearTimeout(timer);
      const mine = ++turn;
      let pause = millis;
      try {
        const data = await call(method, JSON.parse(key), READ_MILLIS);
        if (mine === turn) setState({ key, data });
      } catch (error) {
        if (isOutage(error)) pause = RETRY_MILLIS;
        else if (mine === turn) setState({ key, error: messageOf(error) });
      }
      if (mine === turn && !document.hidden) timer = setTimeout(poll, pause);
    };
    poll();
    events.addEventListener('changed', poll);
    document.addEventListener('visibilitychange', poll);
    return () => {
      turn++;
      clearTimeout(timer);
      events.removeEventListener('changed', poll);
      document.removeEventListener('visibilitychange', poll);
    };
  }, [method, key, millis]);
  return state.key === key ? state : {};
}

/**
 * Only decides which buttons to show; the gateway enforces roles.
 * @param {User} user @param {string} role @param {string} workflow FOLDER/WORKFLOW, or empty for the whole cluster
 */
export function may(user, role, workflow) {
  const folder = workflow.split('/')[0];
  return user.grants.some(
    (grant) => ROLES.indexOf(grant.role) >= ROLES.indexOf(role) && (grant.folder === '' || grant.folder === folder),
  );
}
