import { getPublic, postPublic } from '../api/http';
import type { Credentials } from './session';

const ATTEMPT = 'weir.sign-in';
const REDIRECT_URI = `${location.origin}/console/callback`;
/** Starts the state of a sign-in that another tab waits for. */
const FOR_ANOTHER_TAB = 'again.';
/** The channel on which that tab hears the provider's answer. */
export const ANSWERS = 'weir.sign-in';
/** A token is replaced this long before it expires, so that it does not expire on its way. */
const EARLY_SECONDS = 30;

interface Provider {
  readonly issuer: string;
  readonly authorizationUrl: string;
}

interface Tokens {
  readonly token: string;
  readonly subject: string;
  readonly expiresIn: number;
  readonly refreshToken?: string;
}

export interface Attempt {
  readonly issuer: string;
  readonly state: string;
  readonly verifier: string;
  /** The provider's page. */
  readonly address: string;
}

/** Starts the authorization code flow with PKCE. The server verifies the token that comes of it. */
export async function beginAttempt(state = FOR_ANOTHER_TAB + secret()): Promise<Attempt> {
  if (!isSecureContext) throw new Error('Single sign-on needs the console to be served over https.');
  const { issuer, authorizationUrl } = await getPublic<Provider>('/console/sign-in/oidc');
  const verifier = secret();
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(verifier));
  const url = new URL(authorizationUrl);
  for (const [name, value] of Object.entries({
    redirect_uri: REDIRECT_URI,
    state,
    code_challenge: base64Url(new Uint8Array(digest)),
    code_challenge_method: 'S256',
  })) {
    url.searchParams.set(name, value);
  }
  return { issuer, state, verifier, address: url.href };
}

/** Exchanges the code that the provider sent the browser back with. */
export async function finishAttempt(
  { issuer, verifier }: Attempt,
  answer: URLSearchParams,
): Promise<Credentials> {
  if ((answer.get('iss') ?? issuer) !== issuer) throw new Error('The answer came from another provider.');
  const code = answer.get('code');
  if (code) return exchange({ code, verifier });
  const reason = answer.get('error_description') ?? answer.get('error') ?? 'it gave no code';
  throw new Error(`The identity provider refused: ${reason}`);
}

export function refresh(refreshToken: string): Promise<Credentials> {
  return exchange({ refreshToken });
}

async function exchange(grant: {
  code?: string;
  verifier?: string;
  refreshToken?: string;
}): Promise<Credentials> {
  const tokens = await postPublic<Tokens>('/console/sign-in/token', { ...grant, redirectUri: REDIRECT_URI });
  // A provider that sends no new refresh token means the old one to be used again.
  const { token, subject, expiresIn, refreshToken = grant.refreshToken } = tokens;
  const dueAt = Date.now() + Math.max(expiresIn - EARLY_SECONDS, expiresIn / 2) * 1000;
  return { token, renewal: { subject, dueAt, refreshToken } };
}

export async function leaveForProvider(): Promise<void> {
  const attempt = await beginAttempt(secret());
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ ...attempt, returnTo: location.href }));
  location.assign(attempt.address);
}

/** Null where the answer was for another tab, which now has it. */
export async function returnFromProvider(): Promise<{ credentials: Credentials; returnTo: string } | null> {
  const answer = new URLSearchParams(location.search);
  if (answer.get('state')?.startsWith(FOR_ANOTHER_TAB)) {
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel has only its own origin
    new BroadcastChannel(ANSWERS).postMessage(location.search);
    return null;
  }
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? 'null') as
    (Attempt & { returnTo: string }) | null;
  sessionStorage.removeItem(ATTEMPT);
  if (!attempt || answer.get('state') !== attempt.state)
    throw new Error('This sign-in was not started in this tab.');
  return { credentials: await finishAttempt(attempt, answer), returnTo: attempt.returnTo };
}

function secret(): string {
  return base64Url(crypto.getRandomValues(new Uint8Array(32)));
}

function base64Url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
}
