import { getPublic } from '../api/client';

const ATTEMPT = 'weir.sign-in';
const CALLBACK_PATH = '/console/callback';

interface Provider {
  readonly issuer: string;
  readonly clientId: string;
  readonly scope: string;
  readonly authorizationEndpoint: string;
  readonly tokenEndpoint: string;
  readonly bearer: 'id_token' | 'access_token';
}

interface Attempt {
  readonly state: string;
  readonly verifier: string;
  readonly returnTo: string;
}

const provider = (): Promise<Provider> => getPublic('/console/sign-in/oidc');

/** Starts the authorization code flow with PKCE. The server verifies the token that comes of it. */
export async function leaveForProvider(): Promise<void> {
  if (!isSecureContext) throw new Error('Single sign-on needs the console to be served over https.');
  const { authorizationEndpoint, clientId, scope } = await provider();
  const attempt: Attempt = { state: secret(), verifier: secret(), returnTo: location.href };
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(attempt.verifier));
  const url = new URL(authorizationEndpoint);
  for (const [name, value] of Object.entries({
    response_type: 'code',
    client_id: clientId,
    redirect_uri: location.origin + CALLBACK_PATH,
    scope,
    state: attempt.state,
    code_challenge: base64Url(new Uint8Array(digest)),
    code_challenge_method: 'S256',
  })) {
    url.searchParams.set(name, value);
  }
  sessionStorage.setItem(ATTEMPT, JSON.stringify(attempt));
  location.assign(url);
}

/** Exchanges the code that the provider sent the browser back with. */
export async function returnFromProvider(): Promise<{ token: string; returnTo: string }> {
  const answer = new URLSearchParams(location.search);
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? 'null') as Attempt | null;
  sessionStorage.removeItem(ATTEMPT);
  if (!attempt || answer.get('state') !== attempt.state)
    throw new Error('This sign-in was not started in this tab.');
  const { issuer, tokenEndpoint, clientId, bearer } = await provider();
  if ((answer.get('iss') ?? issuer) !== issuer) throw new Error('The answer came from another provider.');
  const code = answer.get('code');
  if (!code) throw refusal(Object.fromEntries(answer));

  const body = new URLSearchParams({
    grant_type: 'authorization_code',
    code,
    client_id: clientId,
    redirect_uri: location.origin + CALLBACK_PATH,
    code_verifier: attempt.verifier,
  });
  const response = await fetch(tokenEndpoint, { method: 'POST', body }).catch(() => {
    throw new Error(`The identity provider cannot be reached, or does not allow ${location.origin}.`);
  });
  const tokens = (await response.json().catch(() => ({}))) as Record<string, string | undefined>;
  const token = tokens[bearer];
  if (!token) throw refusal(tokens);
  return { token, returnTo: attempt.returnTo };
}

function refusal(answer: Record<string, string | undefined>): Error {
  const reason = answer['error_description'] ?? answer['error'] ?? 'it gave no token for Weir';
  return new Error(`The identity provider refused: ${reason}`);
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
