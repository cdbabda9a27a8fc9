import type { Caller } from '#lib/audit';
import type { PrincipalKind } from '#lib/policy';
import type { Database } from '#lib/store';
import { rejection } from './rejection.js';

/** The only door that is open to recipients. */
export const SHARING_DOOR = 'sharing';

interface Standing {
  readonly id: string;
  readonly name: string;
  readonly kind: PrincipalKind;
  readonly active: boolean;
  readonly credentialsEndedAt: Date | null;
  readonly hasToken: boolean;
  /** A rotation may have brought it forward since the caller was authenticated. */
  readonly tokenEndsAt: Date | null;
}

/** Inside a read or a change: throws unless the caller's principal and credential are still good. */
export async function confirmStanding(database: Database, caller: Caller): Promise<void> {
  const { principalId, tokenId, issuedAt, expiresAt } = caller;
  const [standing] = await database.cached(`standing ${principalId} ${tokenId}`, () =>
    database.query<Standing>(
      `SELECT id, name, kind, active, credentials_ended_at AS "credentialsEndedAt",
         EXISTS (SELECT FROM tokens WHERE id = $2 AND principal_id = $1 AND revoked_at IS NULL) AS "hasToken",
         (SELECT expires_at FROM tokens WHERE id = $2) AS "tokenEndsAt"
       FROM principals WHERE id = $1`,
      [principalId, tokenId],
    ),
  );
  if (!standing) throw rejection('The principal was dropped');
  if (!standing.active) throw rejection('The principal is disabled', standing);
  if (standing.kind === 'RECIPIENT' && caller.door !== SHARING_DOOR)
    throw rejection("A recipient's token works only for Delta Sharing", standing);
  if (tokenId !== undefined && !standing.hasToken)
    throw rejection(`The token ${tokenId} was revoked`, standing);
  if ([expiresAt, standing.tokenEndsAt].some((end) => end && end.getTime() <= Date.now()))
    throw rejection('The token has expired', standing);
  if (issuedAt && standing.credentialsEndedAt && issuedAt <= standing.credentialsEndedAt) {
    throw rejection('The token was issued before the principal was last enabled', standing);
  }
}
