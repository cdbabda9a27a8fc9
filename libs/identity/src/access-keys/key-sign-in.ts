import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { hasCode, WeirError, type Refusal } from '#lib/errors';
import { Database } from '#lib/store/internal';
import { FailureLog } from '../authentication/failure-log.js';
import { assertCredentialValid, findToken } from '../authentication/credentials.js';
import { ACCESS_KEY_ID, KeySecrets } from './key-secrets.js';

const PROBLEMS = {
  key: 'The access key is not valid: it is unknown, expired or revoked',
  signature: 'The signature does not match the request and the secret of this access key',
  session: 'The session token is malformed, or belongs to another access key',
  expiry: 'The temporary access key has expired',
};

export class KeyRejection extends WeirError {
  constructor(
    readonly fault: keyof typeof PROBLEMS,
    refusal?: Refusal,
  ) {
    super('UNAUTHENTICATED', PROBLEMS[fault], { refusal });
  }
}

export interface KeyClaim {
  readonly accessKeyId: string;
  readonly sessionToken: string | undefined;
  isSignedWith(secret: string): boolean;
}

export interface KeyCaller extends Caller {
  /** The id of the one table that a temporary key opens. */
  readonly onlyTable?: string | undefined;
}

interface KnownKey {
  readonly secret: string;
  readonly holder: Omit<KeyCaller, 'door'>;
}

/** Turns a request that is signed with an access key into a caller. */
@Injectable()
export class KeySignIn {
  constructor(
    private readonly database: Database,
    private readonly secrets: KeySecrets,
    private readonly failures: FailureLog,
  ) {}

  async authenticate(claim: KeyClaim, door: string, requestId: string): Promise<KeyCaller> {
    const { accessKeyId, sessionToken } = claim;
    try {
      if (!ACCESS_KEY_ID.test(accessKeyId)) throw new KeyRejection('key');
      const temporary = sessionToken ? await this.temporary(accessKeyId, sessionToken) : undefined;
      return await this.database.readFirst(async () => {
        const { secret, holder } = temporary ?? (await this.stored(accessKeyId));
        if (!claim.isSignedWith(secret))
          throw new KeyRejection('signature', { reason: `A wrong signature for the key ${accessKeyId}` });
        if (holder.expiresAt && holder.expiresAt.getTime() <= Date.now()) throw new KeyRejection('expiry');
        const caller = { ...holder, door, requestId };
        await assertCredentialValid(this.database, caller);
        return caller;
      }, requestId);
    } catch (error) {
      if (!hasCode(error, 'UNAUTHENTICATED')) throw error;
      await this.failures.add(error.refusal ?? { reason: error.problem }, door, requestId);
      throw error instanceof KeyRejection ? error : new KeyRejection('key');
    }
  }

  private async temporary(accessKeyId: string, sessionToken: string): Promise<KnownKey> {
    const session = await this.secrets.session(accessKeyId, sessionToken);
    if (!session) throw new KeyRejection('session');
    const { secret, tableId: onlyTable, issuedAt, expiresAt, ...holder } = session;
    const times = {
      expiresAt: new Date(expiresAt),
      ...(issuedAt !== undefined && { issuedAt: new Date(issuedAt) }),
    };
    return { secret, holder: { ...holder, ...times, onlyTable } };
  }

  private async stored(accessKeyId: string): Promise<KnownKey> {
    const found = await findToken(this.database, 'accessKeyId', accessKeyId);
    if (!found?.token.sealedSecret) throw new KeyRejection('key', { reason: 'The access key is unknown' });
    const { token } = found;
    const holder = { tokenId: token.id, principalId: token.principalId, principalName: found.holder.name };
    const secret = await this.secrets.unseal(token.id, found.token.sealedSecret);
    if (!secret) throw new KeyRejection('key', { reason: 'The access key was lost with the master key' });
    return { secret, holder };
  }
}
