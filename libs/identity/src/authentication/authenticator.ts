import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { hasCode, WeirError } from '#lib/errors';
import { andThen, caught, type Eventually } from '#lib/store';
import { Database } from '#lib/store/internal';
import { OidcSignIn } from '../oidc/oidc-sign-in.js';
import { hashSecret } from '../tokens/secret.js';
import { DoorSessions, isSessionToken } from './door-sessions.js';
import { FailureLog } from './failure-log.js';
import { rejection } from './rejection.js';
import { assertValid, findToken, TOKEN_RECORDS } from './credentials.js';

/** Turns a bearer token, Weir's own or an identity provider's, into a caller. */
@Injectable()
export class Authenticator {
  constructor(
    private readonly database: Database,
    private readonly oidc: OidcSignIn,
    private readonly failures: FailureLog,
    private readonly sessions: DoorSessions,
  ) {
    database.keepInMemory(TOKEN_RECORDS);
  }

  authenticate(bearerToken: string | undefined, door: string, requestId?: string): Promise<Caller> {
    return caught(
      () => this.signIn(bearerToken, door, requestId),
      async (error) => {
        if (hasCode(error, 'UNAUTHENTICATED'))
          await this.failures.add(error.refusal ?? { reason: error.problem }, door, requestId);
        throw error;
      },
    );
  }

  private signIn(
    bearerToken: string | undefined,
    door: string,
    requestId: string | undefined,
  ): Promise<Caller> {
    if (!bearerToken) {
      throw new WeirError('UNAUTHENTICATED', 'The request has no token', {
        suggestion: 'Send the header Authorization: Bearer followed by your token.',
      });
    }
    if (isSessionToken(bearerToken)) return this.sessions.callerWith(bearerToken, door, requestId);
    const signedIn = this.oidc.signIn(bearerToken, { door, requestId });
    if (signedIn) return signedIn;
    const digest = hashSecret(bearerToken);
    return this.database.readFirst(() => this.callerWith(digest, door, requestId), requestId);
  }

  private callerWith(digest: string, door: string, requestId: string | undefined): Eventually<Caller> {
    return andThen(findToken(this.database, 'hash', digest), (found) => {
      if (!found) throw rejection('The token is unknown');
      const { token, holder } = found;
      const expiresAt = token.expiresAt === null ? undefined : new Date(token.expiresAt);
      const caller = {
        tokenId: token.id,
        principalId: token.principalId,
        principalName: holder.name,
        expiresAt,
        door,
        requestId,
      };
      assertValid(caller, holder, token);
      return caller;
    });
  }
}
