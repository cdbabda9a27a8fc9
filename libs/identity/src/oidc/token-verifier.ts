import { errors, jwtVerify, type JWTHeaderParameters } from 'jose';
import { LRUCache } from 'lru-cache';
import { rejection } from '../authentication/rejection.js';
import { hashSecret } from '../tokens/secret.js';
import { claimsIn, type Claims } from './claims.js';
import type { OidcOptions } from './oidc-options.js';
import { signingKeysOf, type SigningKeys } from './signing-keys.js';

/** Asymmetric only: a public key must never serve as an HMAC secret. */
const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];
const CLOCK_TOLERANCE_SECONDS = 60;
const NO_BODY = { payload: '', signature: '' };

interface Verified {
  readonly header: JWTHeaderParameters;
  readonly key: unknown;
  readonly claims: Claims;
  /** The token before its signature, which is no secret. */
  readonly signed: string;
  /** Of the provider's keys, when `key` was last found among them. */
  edition?: object | undefined;
}

/** Only the signature is hashed for the key, since a token with many groups is long. */
function partsOf(token: string): { signed: string; key: string } {
  const end = token.indexOf('.', token.indexOf('.') + 1);
  return { signed: token.slice(0, end), key: hashSecret(token.slice(end)) };
}

/** Checks the provider's tokens. A signature is computed once for as long as the provider offers the same key. */
export class TokenVerifier {
  private readonly keys: SigningKeys;
  private readonly verified = new LRUCache<string, Verified>({ max: 20_000, maxSize: 32 * 2 ** 20 });

  constructor(readonly options: OidcOptions) {
    this.keys = signingKeysOf(options);
  }

  /** The token's claims, if neither it nor the keys that it was verified with have expired. */
  recall(token: string): Claims | undefined {
    const known = this.unexpired(token);
    return known?.edition && known.edition === this.keys.edition() ? known.claims : undefined;
  }

  async verify(token: string): Promise<Claims> {
    try {
      const known = this.unexpired(token);
      // Taken first, so that keys which are replaced meanwhile are not taken for the new ones.
      const edition = this.keys.edition();
      if (known && (await this.keys.find(known.header, NO_BODY)) === known.key) {
        known.edition = edition;
        return known.claims;
      }
      const verified = await this.verifySignature(token);
      this.verified.set(partsOf(token).key, verified, { size: token.length });
      return verified.claims;
    } catch (error) {
      throw error instanceof errors.JOSEError
        ? rejection(`The OIDC token was refused: ${error.message}`)
        : error;
    }
  }

  private unexpired(token: string): Verified | undefined {
    const { signed, key } = partsOf(token);
    const known = this.verified.get(key);
    return known?.signed === signed && Date.now() < known.claims.expiresAt.getTime() ? known : undefined;
  }

  private async verifySignature(token: string): Promise<Verified> {
    const { payload, protectedHeader, key } = await jwtVerify(token, this.keys.find, {
      issuer: this.options.issuer,
      audience: [...this.options.audiences],
      algorithms: ALGORITHMS,
      requiredClaims: ['sub', 'iat', 'exp'],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    });
    const claims = claimsIn(payload, this.options);
    // A token from the future would outrank every later one.
    if (!(claims.issuedAt.getTime() <= Date.now() + CLOCK_TOLERANCE_SECONDS * 1000)) {
      throw rejection('The OIDC token was issued in the future');
    }
    // A copy, since a slice would keep the whole token in memory.
    return { header: protectedHeader, key, claims, signed: Buffer.from(partsOf(token).signed).toString() };
  }
}
