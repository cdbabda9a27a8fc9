import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey } from 'jose';
import { messageOf, WeirError } from '#lib/errors';
import { isSecureUrl, type OidcOptions } from './oidc-options.js';

const TIMEOUT_MS = 5000;
/** Tokens with made-up key ids, or an outage, cause at most one fetch in this time. */
const RETRY_AFTER_MS = 5000;
/** A key that the provider has withdrawn is trusted for at most this long. */
const MAX_AGE_MS = 300_000;

/** The provider's keys, fetched on first use, so that Weir starts while the provider is down. */
export function signingKeysOf({ issuer, jwksUrl }: OidcOptions): JWTVerifyGetKey {
  let keySet: Promise<JWTVerifyGetKey> | undefined;
  let outage: { error: WeirError; until: number } | undefined;

  const open = async (): Promise<JWTVerifyGetKey> =>
    createRemoteJWKSet(new URL(jwksUrl ?? (await discoverJwksUrl(issuer))), {
      timeoutDuration: TIMEOUT_MS,
      cooldownDuration: RETRY_AFTER_MS,
      cacheMaxAge: MAX_AGE_MS,
      [customFetch]: (url, init) =>
        outage && Date.now() < outage.until ? Promise.reject(outage.error) : fetch(url, init),
    });

  return async (header, token) => {
    try {
      if (!keySet && outage && Date.now() < outage.until) throw outage.error;
      keySet ??= open().catch((error: unknown) => {
        keySet = undefined;
        throw error;
      });
      return await (
        await keySet
      )(header, token);
    } catch (cause) {
      const isTokensFault =
        cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys;
      if (isTokensFault || cause === outage?.error) throw cause;
      const problem = `Cannot get the signing keys of the identity provider ${issuer}: ${messageOf(cause)}`;
      outage = {
        error: new WeirError('IDENTITY_PROVIDER_UNAVAILABLE', problem, { cause }),
        until: Date.now() + RETRY_AFTER_MS,
      };
      throw outage.error;
    }
  };
}

async function discoverJwksUrl(issuer: string): Promise<string> {
  const response = await fetch(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, {
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`its discovery document answers with status ${response.status}`);
  const document = (await response.json()) as { issuer?: unknown; jwks_uri?: unknown };
  if (document.issuer !== issuer) throw new Error(`it calls itself ${String(document.issuer)}`);
  if (typeof document.jwks_uri !== 'string' || !isSecureUrl(document.jwks_uri)) {
    throw new Error('its discovery document has no https jwks_uri');
  }
  return document.jwks_uri;
}
