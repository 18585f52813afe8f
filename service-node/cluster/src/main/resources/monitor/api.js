import { useEffect, useState } from './preact.js';

/** @import { Answers, User } from './types.js' */

const READ_MILLIS = 5000;
const SLOW_MILLIS = 20_000;
const CHANGE_PATIENCE_MILLIS = 60_000;
const RETRY_MILLIS = 500;
const ROLES = ['VIEWER', 'OPERATOR', 'DEVELOPER', 'ADMIN'];

/** Fires "changed" after a change, "outage" when `outage()` may be another, and "logged-out" with the cause. */
export const events = new EventTarget();

/** The repeated calls that go unanswered, each with its reason. @type {Map<object, string>} */
const unanswered = new Map();

class ApiError extends Error {
  /** @param {string} reason the API's; NO_NODE if no node has answered at all @param {string} message */
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

/** @param {unknown} error @returns {error is ApiError} */
export const isOutage = (error) => error instanceof ApiError && ['UNAVAILABLE', 'NO_NODE'].includes(error.reason);

/** NO_NODE, UNAVAILABLE if a node answers and no master does, or empty while the page is up to date. */
export const outage = () => [...unanswered.values()].sort()[0] ?? '';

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
  let failure = { reason: 'NO_NODE', error: 'No node answers at this address.' };
  try {
    const response = await fetch(path, {
      method: 'POST',
      body,
      headers: { 'Content-Type': 'application/json', 'X-Requested-With': 'monitor', ...headers },
      signal: AbortSignal.timeout(millis),
    });
    const answer = response.status === 204 ? {} : await response.json();
    if (response.ok) return answer;
    failure = { ...failure, ...answer };
  } catch {
    // The connection broke, or a load balancer with no node behind it sent a page of its own.
  }
  if (failure.reason === 'UNAUTHENTICATED') {
    events.dispatchEvent(new CustomEvent('logged-out', { detail: failure.error }));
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
 * Sends a change until it is answered or cancelled, under one request id, so that a failover cannot double it.
 * Nothing is sent while no master answers, since a frozen node would carry it out when it wakes.
 * @template {keyof Answers} M
 * @param {M} method @param {object} request
 * @param {{cancelled: boolean, inDoubt: boolean}} sending it is in doubt once it may have arrived, until its answer
 * @returns {Promise<Answers[M]>}
 */
export async function change(method, request, sending) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join('-');
  // A start's own request id would name a scheduler's job, and be kept for weeks.
  const identity = method === 'StartRun' ? { call: { client: id } } : { requestId: id };
  const deadline = Date.now() + CHANGE_PATIENCE_MILLIS;
  while (!sending.cancelled && Date.now() < deadline) {
    const answers = await call('GetCluster', {}, READ_MILLIS).then(
      () => true,
      (error) => !isOutage(error),
    );
    if (answers && !sending.cancelled) {
      sending.inDoubt = true;
      try {
        const answer = await call(method, { ...request, ...identity });
        sending.inDoubt = false;
        events.dispatchEvent(new Event('changed'));
        return answer;
      } catch (error) {
        sending.inDoubt = isOutage(error);
        if (!sending.inDoubt) throw error;
      }
    }
    await sleep(RETRY_MILLIS);
  }
  const outcome = sending.inDoubt ? 'Look whether it happened before you try again.' : 'Nothing was done.';
  throw new ApiError('UNAVAILABLE', `No master answered. ${outcome}`);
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
  events.dispatchEvent(new CustomEvent('logged-out', { detail: '' }));
}

/** @param {object} poll @param {string} reason empty once it is answered, or no longer wanted */
function noteOutage(poll, reason) {
  if (reason) unanswered.set(poll, reason);
  else unanswered.delete(poll);
  events.dispatchEvent(new Event('outage'));
}

/**
 * The latest answer to a call that is repeated while the page is visible. Through an outage the last answer stands.
 * @template {keyof Answers} M
 * @param {M} method @param {object | null} request null for no call @param {number} millis between calls
 * @returns {{data?: Answers[M], error?: string, last?: Answers[M]}} `last` may be an earlier request's
 */
export function useLive(method, request, millis) {
  const key = JSON.stringify(request);
  const [state, setState] = useState(
    /** @type {{key: string, data?: Answers[M], error?: string, last?: Answers[M]}} */ ({ key }),
  );
  useEffect(() => {
    let turn = 0;
    let timer = 0;
    const poll = async () => {
      clearTimeout(timer);
      const mine = ++turn;
      const answer = await call(method, JSON.parse(key), READ_MILLIS).then(
        (data) => ({ data, error: undefined }),
        (/** @type {unknown} */ error) => ({ data: undefined, error }),
      );
      if (mine !== turn) return;
      const { data, error } = answer;
      noteOutage(poll, isOutage(error) ? error.reason : '');
      if (!isOutage(error)) {
        setState(({ last }) => (data ? { key, data, last: data } : { key, error: messageOf(error), last }));
      }
      if (!document.hidden) timer = setTimeout(poll, isOutage(error) ? RETRY_MILLIS : millis);
    };
    if (!request) return;
    poll();
    events.addEventListener('changed', poll);
    document.addEventListener('visibilitychange', poll);
    return () => {
      turn++;
      clearTimeout(timer);
      noteOutage(poll, '');
      events.removeEventListener('changed', poll);
      document.removeEventListener('visibilitychange', poll);
    };
  }, [method, key, millis]);
  return state.key === key ? state : { last: state.last };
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
