import { Access, pathOf, principalIdsOf, type Grant, type Securable, type Subject } from '#lib/policy';
import { grouped } from '#lib/policy-files';
import type { Database } from '#lib/store/internal';

const KEY_COLUMNS = 'securable_id, principal_id, privilege, effect';
const GIVEN = 'unnest($1::uuid[], $2::uuid[], $3::text[], $4::text[])';

const holderOf = ({ securableId, principalId }: Pick<Grant, 'securableId' | 'principalId'>): string =>
  `${securableId} ${principalId}`;
const keyOf = (grant: Grant): string => `${holderOf(grant)} ${grant.privilege} ${grant.effect}`;

function columnsOf(grants: ReadonlyMap<string, Grant>): string[][] {
  return (['securableId', 'principalId', 'privilege', 'effect'] as const).map((column) =>
    [...grants.values()].map((grant) => grant[column]),
  );
}

/** Grants that are changed in memory and saved together, so that each change sees those before it. */
export class GrantBatch {
  private readonly added = new Map<string, Grant>();
  private readonly removed = new Map<string, Grant>();

  private constructor(
    private readonly database: Database,
    private readonly subject: Subject,
    private readonly byHolder: Map<string, Grant[]>,
  ) {}

  /** What the subject and the principals hold on the securables and their containers. */
  static async load(
    database: Database,
    subject: Subject,
    securables: readonly Securable[],
    principalIds: readonly string[],
  ): Promise<GrantBatch> {
    const grants = await database.query<Grant>(
      `SELECT securable_id AS "securableId", principal_id AS "principalId", privilege, effect FROM grants
       WHERE securable_id = ANY($1::uuid[]) AND principal_id IN (SELECT unnest($2::uuid[]))`,
      [
        [...new Set(securables.flatMap(pathOf).map(({ id }) => id))],
        [...new Set([...principalIdsOf(subject), ...principalIds])],
      ],
    );
    return new GrantBatch(database, subject, grouped(grants, holderOf));
  }

  accessTo(securable: Securable): Access {
    const principalIds = principalIdsOf(this.subject);
    const grants = pathOf(securable).flatMap(({ id }) => principalIds.flatMap((each) => this.held(id, each)));
    return new Access(this.subject, securable, grants);
  }

  /** In the order of their privileges. */
  held(securableId: string, principalId: string): Grant[] {
    const grants = this.byHolder.get(holderOf({ securableId, principalId })) ?? [];
    return grants.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  }

  add(grant: Grant): void {
    this.byHolder.set(holderOf(grant), [...this.beside(grant), grant]);
    this.added.set(keyOf(grant), grant);
  }

  remove(grant: Grant): void {
    this.byHolder.set(holderOf(grant), this.beside(grant));
    this.added.delete(keyOf(grant));
    this.removed.set(keyOf(grant), grant);
  }

  get revoked(): Grant[] {
    return [...this.removed.values()];
  }

  async save(grantedBy: string, origin: string | undefined, until: Date | undefined): Promise<void> {
    if (this.removed.size > 0)
      await this.database.query(
        `DELETE FROM grants WHERE (${KEY_COLUMNS}) IN (SELECT * FROM ${GIVEN})`,
        columnsOf(this.removed),
      );
    if (this.added.size > 0)
      await this.database.query(
        `INSERT INTO grants AS held (${KEY_COLUMNS}, granted_by, granted_at, origin, expires_at)
         SELECT *, $5, $6, $7, $8 FROM ${GIVEN}
         ON CONFLICT (${KEY_COLUMNS}) DO UPDATE
         SET granted_by = $5, granted_at = $6, origin = $7, expires_at = $8
         WHERE held.origin IS NOT NULL AND ($7::text IS NULL OR held.expires_at < coalesce($8::timestamptz, 'infinity'))`,
        [...columnsOf(this.added), grantedBy, new Date(), origin, origin && until],
      );
  }

  private beside(grant: Grant): Grant[] {
    return (this.byHolder.get(holderOf(grant)) ?? []).filter((other) => keyOf(other) !== keyOf(grant));
  }
}
