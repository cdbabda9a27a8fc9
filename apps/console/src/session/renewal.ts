import { hasCode } from '../api/http';
import { createStore } from '../ui/store';
import { refresh } from './oidc';
import { session, type Credentials } from './session';

/** Set while requests wait for the user to sign in again. Calling it lets them go on. */
export const awaitedSignIn = createStore<((next: Credentials | null) => void) | null>(null);
let underWay: Promise<void> | undefined;

session.subscribe(() => awaitedSignIn.get()?.(null));

export function isDue(credentials: Credentials | null): boolean {
  return Date.now() >= (credentials?.renewal?.dueAt ?? Infinity);
}

export function isSamePerson(one: Credentials | null, other: Credentials | null): boolean {
  return one?.renewal?.subject === other?.renewal?.subject;
}

/** Gets the next token. Requests share one renewal, since a refresh token may work only once. */
export function renew(): Promise<void> {
  return (underWay ??= replaceToken().finally(() => (underWay = undefined)));
}

async function replaceToken(): Promise<void> {
  const old = session.credentials();
  const refreshed = await refreshOf(old?.renewal?.refreshToken);
  if (session.credentials() !== old) return;
  const next = refreshed ?? (await askUser());
  if (!next) return;
  // What one person began must not be sent as another.
  if (isSamePerson(next, old)) session.keep(next);
  else session.end('Someone else signed in, so the earlier session has ended. Sign in again.');
}

/** A provider that cannot be reached is an error, and the next request tries again. */
async function refreshOf(refreshToken: string | undefined): Promise<Credentials | undefined> {
  try {
    return refreshToken ? await refresh(refreshToken) : undefined;
  } catch (error) {
    if (hasCode(error, 'UNAUTHENTICATED')) return undefined;
    throw error;
  }
}

function askUser(): Promise<Credentials | null> {
  return new Promise((resolve) =>
    awaitedSignIn.set((next) => {
      awaitedSignIn.set(null);
      resolve(next);
    }),
  );
}
