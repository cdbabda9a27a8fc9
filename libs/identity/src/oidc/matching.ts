// Pairs the provider's identities with SCIM's users, whichever came first. An id decides; a login is the fallback.
import type { Database } from '#lib/store/internal';
import { rejection } from '../authentication/rejection.js';
import { nameKey } from '../principals/names.js';
import { labelOf, PRINCIPAL_COLUMNS, type Principal } from '../principals/principal.js';
import type { Claims } from './claims.js';
import type { OidcAccountEntity } from './oidc-account.entity.js';
import { isAnotherId } from './providers.js';

type Candidate = Principal & { readonly externalId: string | null };

const UNLINKED_USERS = `SELECT ${PRINCIPAL_COLUMNS}, external_id AS "externalId" FROM principals
  WHERE kind = 'USER' AND source <> 'LOCAL' AND NOT EXISTS (SELECT FROM oidc_accounts WHERE principal_id = principals.id)`;

/** Users that no identity signs in as, and that have this id or one of these names. */
function unlinkedUsersLike(
  database: Database,
  userId: string | null | undefined,
  names: readonly string[],
): Promise<Candidate[]> {
  return database.query(
    `${UNLINKED_USERS} AND (external_id IN ($1, upper($1)) OR name_key = ANY($2)) ORDER BY created_at`,
    [userId, names],
  );
}

/** The provisioned user, if any, that looks like the same person as an identity which is linked to another. */
export async function duplicateOf(
  database: Database,
  userId: string | null | undefined,
  names: readonly string[],
): Promise<Principal | undefined> {
  const users = await unlinkedUsersLike(database, userId, names);
  return users.find(({ source, externalId }) => source === 'SCIM' && !isAnotherId(externalId, userId));
}

/** Refuses where a user may be this person but nothing proves it: a second one would escape the first one's denies. */
export async function userToLink(database: Database, claims: Claims): Promise<Principal | undefined> {
  const { userId, logins, aliases } = claims;
  const users = await unlinkedUsersLike(database, userId, [...logins, ...aliases]);
  const possible = users.filter(({ externalId }) => !isAnotherId(externalId, userId));
  const named = possible.filter(({ name }) => logins.includes(nameKey(name)));
  const [best = []] = [
    possible.filter(({ externalId }) => externalId?.toLowerCase() === userId?.toLowerCase()),
    named.filter(({ source }) => source === 'SCIM'),
    named,
  ].filter((matches) => matches.length > 0);
  if (best.length === 1) return best[0];

  const withAddress = (): Promise<Candidate[]> =>
    database.query(
      `${UNLINKED_USERS} AND EXISTS (
         SELECT FROM jsonb_path_query(profile, '$.emails[*].value') address WHERE lower(address #>> '{}') = ANY($1))`,
      [aliases],
    );
  const doubtful =
    possible[0] ?? (await withAddress()).find(({ externalId }) => !isAnotherId(externalId, userId));
  if (!doubtful) return undefined;
  throw rejection(
    `The identity ${userId} may be the ${labelOf(doubtful)}, but its token does not prove that. Have SCIM send that id as externalId`,
  );
}

/** The id of the user that a sign-in made for the person whom SCIM is now creating. */
export async function signedInUserFor(
  database: Database,
  { name, externalId }: { readonly name: string; readonly externalId: string | null },
): Promise<string | undefined> {
  const accounts = await database.query<Pick<Principal, 'id'> & Pick<OidcAccountEntity, 'userId'>>(
    `SELECT id, user_id AS "userId" FROM oidc_accounts JOIN principals ON id = principal_id
     WHERE source = 'OIDC' AND (user_id IN ($1, lower($1)) OR (user_id IS NULL AND subject = $1) OR logins @> ARRAY[$2])
     ORDER BY (coalesce(user_id, subject) IN ($1, lower($1))) IS TRUE DESC, claims_issued_at DESC`,
    [externalId, nameKey(name)],
  );
  return accounts.find(({ userId }) => !isAnotherId(externalId, userId))?.id;
}

/** What a token can list for one of SCIM's groups besides its name, in lower case. */
export function claimsMeaning({ name, externalId }: Pick<Candidate, 'name' | 'externalId'>): string[] {
  return [`/${name}`, ...(externalId ? [externalId] : [])].map(nameKey);
}
