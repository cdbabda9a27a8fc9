import {
  createRemoteJWKSet,
  customFetch,
  errors,
  jwksCache,
  type ExportedJWKSCache,
  type JWTVerifyGetKey,
} from 'jose';
import { messageOf, WeirError } from '#lib/errors';
import { discoverEndpoints, PROVIDER_TIMEOUT_MS } from './discovery.js';
import type { OidcOptions } from './oidc-options.js';

/** Tokens with made-up key ids, or an outage, cause at most one fetch in this time. */
const RETRY_AFTER_MS = 5000;
/** A key that the provider has withdrawn is trusted for at most this long. */
const MAX_AGE_MS = 300_000;

export interface SigningKeys {
  readonly find: JWTVerifyGetKey;
  /** The same object until the keys are fetched again. Undefined while they are too old to be trusted. */
  edition(): object | undefined;
}

/** The provider's keys, fetched on first use, so that Weir starts while the provider is down. */
export function signingKeysOf({ issuer, jwksUrl }: OidcOptions): SigningKeys {
  const fetched: Partial<ExportedJWKSCache> = {};
  let keySet: Promise<JWTVerifyGetKey> | undefined;
  let outage: { error: WeirError; until: number } | undefined;

  const open = async (): Promise<JWTVerifyGetKey> =>
    createRemoteJWKSet(new URL(jwksUrl ?? (await discoverEndpoints(issuer, ['jwks_uri'])).jwks_uri), {
      timeoutDuration: PROVIDER_TIMEOUT_MS,
      cooldownDuration: RETRY_AFTER_MS,
      cacheMaxAge: MAX_AGE_MS,
      [jwksCache]: fetched as ExportedJWKSCache,
      [customFetch]: (url, init) =>
        outage && Date.now() < outage.until ? Promise.reject(outage.error) : fetch(url, init),
    });

  const find: JWTVerifyGetKey = async (header, token) => {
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
  return { find, edition: () => (Date.now() < (fetched.uat ?? 0) + MAX_AGE_MS ? fetched.jwks : undefined) };
}
