import { decodeJwt } from 'jose';
import { z } from 'zod';
import { messageOf, WeirError } from '#lib/errors';
import { PROVIDER_TIMEOUT_MS, type ConsoleClient } from '#lib/identity';

const text = z.string().min(1).max(16_384);
const redirectUri = z.url({ protocol: /^https?$/ }).endsWith('/console/callback');
const GRANT = z.union([
  z.strictObject({ redirectUri, code: text, verifier: text }),
  z.strictObject({ redirectUri, refreshToken: text }),
]);
const CLAIMS = z.object({ sub: z.string(), exp: z.number() });

export type Grant = z.infer<typeof GRANT>;

export interface TokenSource {
  readonly client: ConsoleClient;
  readonly tokenEndpoint: string;
  /** The one of the provider's two tokens that is meant for Weir. The other is never passed on. */
  readonly bearer: 'id_token' | 'access_token';
}

export interface Tokens {
  readonly token: string;
  readonly subject: string;
  /** Seconds by Weir's clock, since a browser's may be wrong. */
  readonly expiresIn: number;
  readonly refreshToken: string | undefined;
}

export function grantIn(body: unknown): Grant {
  const { data } = GRANT.safeParse(body);
  if (data) return data;
  throw new WeirError(
    'INVALID_ARGUMENT',
    'The body must hold the console\'s "redirectUri", and either "code" and "verifier" or "refreshToken"',
  );
}

/** Asks the provider on the browser's behalf, so that the client's secret stays here. */
export async function exchange(source: TokenSource, grant: Grant): Promise<Tokens> {
  const answer = await ask(source, grant).catch((cause: unknown) => {
    const problem = `The identity provider gives no token: ${messageOf(cause)}`;
    throw new WeirError('IDENTITY_PROVIDER_UNAVAILABLE', problem, { cause });
  });
  const textAt = (key: string): string | undefined =>
    typeof answer[key] === 'string' ? answer[key] : undefined;
  const token = textAt(source.bearer);
  if (!token) {
    const reason = textAt('error_description') ?? textAt('error') ?? 'it gave no token for Weir';
    throw new WeirError('UNAUTHENTICATED', `The identity provider refused: ${reason.replace(/\.$/, '')}`);
  }
  const { sub, exp } = claimsOf(token);
  const expiresIn = exp - Date.now() / 1000;
  if (expiresIn <= 0) {
    throw new WeirError('UNAUTHENTICATED', 'The identity provider gave a token that has already expired', {
      suggestion: "Check its clock and Weir's.",
    });
  }
  return { token, subject: sub, expiresIn, refreshToken: textAt('refresh_token') };
}

async function ask({ client, tokenEndpoint }: TokenSource, grant: Grant): Promise<Record<string, unknown>> {
  const body = new URLSearchParams(
    'code' in grant
      ? {
          grant_type: 'authorization_code',
          code: grant.code,
          code_verifier: grant.verifier,
          redirect_uri: grant.redirectUri,
        }
      : { grant_type: 'refresh_token', refresh_token: grant.refreshToken },
  );
  // Beside the header, some providers refuse it as a second set of credentials.
  if (!client.secret) body.set('client_id', client.id);
  const response = await fetch(tokenEndpoint, {
    method: 'POST',
    body,
    headers: client.secret
      ? { authorization: `Basic ${btoa([client.id, client.secret].map(encodeURIComponent).join(':'))}` }
      : // Entra serves a single-page application only where the request names its origin.
        { origin: new URL(grant.redirectUri).origin },
    redirect: 'error',
    signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS),
  });
  if (response.status >= 500 || response.status === 429)
    throw new Error(`it answers with status ${response.status}`);
  // The parser's own message would quote the body.
  const answer: unknown = await response.json().catch(() => undefined);
  if (typeof answer !== 'object' || answer === null) throw new Error('its answer is not JSON');
  return answer as Record<string, unknown>;
}

/** Not verified here: they only tell the browser when to ask again. Every request verifies the token. */
function claimsOf(token: string): z.infer<typeof CLAIMS> {
  try {
    return CLAIMS.parse(decodeJwt(token));
  } catch {
    throw new WeirError('UNAUTHENTICATED', "The identity provider's token is not a JWT with sub and exp", {
      suggestion: "To use its ID token, add the console's client id to WEIR_OIDC_AUDIENCE.",
    });
  }
}
