import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { hasCode, WeirError } from '#lib/errors';
import { Database } from '#lib/store';
import { OidcSignIn } from '../oidc/oidc-sign-in.js';
import { hashSecret } from '../tokens/secret.js';
import { FailureLog } from './failure-log.js';
import { rejection } from './rejection.js';
import { confirmStanding } from './standing.js';

interface TokenRow {
  readonly tokenId: string;
  readonly principalId: string;
  readonly principalName: string;
  readonly expiresAt: Date | null;
}

/** Turns a bearer token, Weir's own or an identity provider's, into a caller. */
@Injectable()
export class Authenticator {
  constructor(
    private readonly database: Database,
    private readonly oidc: OidcSignIn,
    private readonly failures: FailureLog,
  ) {}

  async authenticate(bearerToken: string | undefined, door: string, requestId?: string): Promise<Caller> {
    try {
      if (!bearerToken) {
        throw new WeirError('UNAUTHENTICATED', 'The request has no token', {
          suggestion: 'Send the header Authorization: Bearer followed by your token.',
        });
      }
      return await (this.oidc.handles(bearerToken)
        ? this.oidc.signIn(bearerToken, door, requestId)
        : this.database.read(() => this.callerWith(bearerToken, door, requestId)));
    } catch (error) {
      if (hasCode(error, 'UNAUTHENTICATED')) {
        await this.failures.add(error.refusal ?? { reason: error.problem }, door, requestId);
      }
      throw error;
    }
  }

  private async callerWith(secret: string, door: string, requestId: string | undefined): Promise<Caller> {
    const hash = hashSecret(secret);
    const token = await this.database.cached(`token ${hash}`, async () => {
      const [row] = await this.database.query<TokenRow>(
        `SELECT tokens.id AS "tokenId", principal_id AS "principalId", name AS "principalName", expires_at AS "expiresAt"
         FROM tokens JOIN principals ON principals.id = principal_id WHERE hash = $1`,
        [hash],
      );
      // Thrown here, so that guesses do not crowd the cache.
      if (!row) throw rejection('The token is unknown');
      return row;
    });
    const caller = { ...token, expiresAt: token.expiresAt ?? undefined, door, requestId };
    await confirmStanding(this.database, caller);
    return caller;
  }
}
