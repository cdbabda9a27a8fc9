import type { Caller } from '#lib/audit';
import { andThen, epochMs, type Eventually, type SnapshotPart } from '#lib/store';
import type { Database } from '#lib/store/internal';
import { PRINCIPAL_RECORDS, type PrincipalRecord } from '../principals/principal-records.js';
import { rejection } from './rejection.js';

/** The only door that is open to recipients. */
export const SHARING_DOOR = 'sharing';

/** A bearer token or an access key. */
export interface TokenRecord {
  readonly id: string;
  readonly principalId: string;
  readonly hash: string | null;
  readonly accessKeyId: string | null;
  readonly sealedSecret: string | null;
  readonly revoked: boolean;
  readonly expiresAt: number | null;
}

export const TOKEN_RECORDS: SnapshotPart<TokenRecord> = {
  name: 'tokens',
  query: `
    SELECT id, principal_id AS "principalId", hash, access_key_id AS "accessKeyId", sealed_secret AS "sealedSecret",
      revoked_at IS NOT NULL AS revoked, ${epochMs('expires_at')} AS "expiresAt"
    FROM tokens`,
  indexes: { hash: { keyOf: ({ hash }) => hash }, accessKeyId: { keyOf: ({ accessKeyId }) => accessKeyId } },
};

/** Finds a token, valid or not, and who holds it. */
export function findToken(
  database: Database,
  field: 'hash' | 'accessKeyId',
  value: string,
): Eventually<{ token: TokenRecord; holder: PrincipalRecord } | undefined> {
  return andThen(
    database.lookUpOne(TOKEN_RECORDS, field, value),
    (token) =>
      token &&
      andThen(
        database.lookUpOne(PRINCIPAL_RECORDS, 'id', token.principalId),
        (holder) => holder && { token, holder },
      ),
  );
}

/** Inside a read or a change: throws unless the caller's principal and credential are still good. */
export function assertCredentialValid(database: Database, caller: Caller): Eventually<void> {
  const { principalId, tokenId } = caller;
  return andThen(database.lookUpOne(PRINCIPAL_RECORDS, 'id', principalId), (principal) =>
    andThen(tokenId === undefined ? undefined : database.lookUpOne(TOKEN_RECORDS, 'id', tokenId), (token) =>
      assertValid(caller, principal, token),
    ),
  );
}

export function assertValid(caller: Caller, principal?: PrincipalRecord, token?: TokenRecord): void {
  const { tokenId, issuedAt, expiresAt } = caller;
  if (!principal) throw rejection('The principal was dropped');
  if (!principal.active) throw rejection('The principal is disabled', principal);
  if (principal.kind === 'RECIPIENT' && caller.door !== SHARING_DOOR)
    throw rejection("A recipient's token works only for Delta Sharing", principal);

  if (tokenId !== undefined && (token?.principalId !== principal.id || token.revoked))
    throw rejection(`The token ${tokenId} was revoked`, principal);
  // A rotation may have brought the token's end forward since the caller was authenticated.
  if (Math.min(expiresAt?.getTime() ?? Infinity, token?.expiresAt ?? Infinity) <= Date.now())
    throw rejection('The token has expired', principal);
  const { credentialsEndedAt } = principal;
  if (issuedAt && credentialsEndedAt !== null && issuedAt.getTime() <= credentialsEndedAt)
    throw rejection('The token was issued before the principal was last enabled', principal);
}
