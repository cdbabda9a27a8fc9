import { Injectable } from '@nestjs/common';
import type { CoveredObject } from '#lib/audit';
import { labelOf, principalIdsOf, type Subject } from '#lib/policy';
import type { Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { SecurableStore } from '../namespace/securable-store.js';
import { METASTORE } from '../namespace/target.js';
import { Authorizer, type StoredAccess } from './authorizer.js';
import { denied, notFound } from './refusals.js';

/** What has ever been inside $1, except under a deny for $2. A deny that went with its dropped object still holds. */
const EVER_INSIDE = `
  WITH RECURSIVE placed AS (
    SELECT id, parent_id, valid_from, 'infinity'::timestamptz AS valid_to FROM securables
    UNION ALL SELECT (content ->> 'id')::uuid, (content ->> 'parent_id')::uuid, valid_from, valid_to
    FROM past_rows WHERE table_name = 'securables'),
  ends AS (SELECT id, max(valid_to) AS ended FROM placed GROUP BY id),
  denied AS (
    SELECT securable_id AS id FROM grants
    WHERE principal_id = ANY($2::uuid[]) AND privilege = 'READ AUDIT' AND effect = 'DENY'
    UNION SELECT id FROM past_rows JOIN ends ON id::text = content ->> 'securable_id' AND ended = valid_to
    WHERE table_name = 'grants' AND content ->> 'principal_id' = ANY($2::uuid[]::text[])
      AND content ->> 'privilege' = 'READ AUDIT' AND content ->> 'effect' = 'DENY'),
  inside (id, since, until) AS (
    SELECT unnest($1::uuid[]), '-infinity'::timestamptz, 'infinity'::timestamptz
    UNION SELECT placed.id, greatest(since, valid_from), least(until, valid_to)
    FROM inside JOIN placed ON parent_id = inside.id AND valid_from < until AND valid_to > since
    WHERE placed.id NOT IN (TABLE denied))
  SELECT id::text, CASE WHEN max(until) < ended THEN max(until) END AS "leftAt"
  FROM inside JOIN ends USING (id) GROUP BY id, ended`;

const VIEW_SOURCES = `
  SELECT DISTINCT id AS read, source ->> 'id' AS recorded
  FROM (SELECT id::text, sources::jsonb FROM views
    UNION ALL SELECT content ->> 'id', content -> 'sources' FROM past_rows WHERE table_name = 'views') ever,
    jsonb_path_query(sources, '$[*] ? (exists(@.id))') source`;

const CLONES = `
  SELECT unnest(source_ids)::text AS read, id::text AS recorded FROM delta_tables
  UNION SELECT jsonb_array_elements_text(content -> 'source_ids'), content ->> 'id'
  FROM past_rows WHERE table_name = 'delta_tables'`;

/** A read of one object's data that leaves its record on another. */
interface Detour {
  readonly read: string;
  readonly recorded: string;
}

/** Tells how far a subject's READ AUDIT and MANAGE reach. Its methods run inside the Gatekeeper's read. */
@Injectable()
export class Oversight {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
  ) {}

  async auditsAll(subject: Subject): Promise<boolean> {
    return (await this.authorizer.see(subject, METASTORE)).holds('READ AUDIT');
  }

  /** For reports of who can read. An auditor needs no other privilege to name the target. */
  async require(subject: Subject, target: Target): Promise<StoredAccess> {
    const access = await this.authorizer.find(subject, target, { orView: true });
    if (access && (access.manages || access.audits || (await this.auditsAll(subject)))) return access;
    if (!access?.visible) throw notFound(target, access?.securable);
    throw denied(
      access.securable,
      `${subject.name} lacks MANAGE on ${labelOf(access.securable)}`,
      'READ AUDIT is enough too.',
    );
  }

  /** To what the subject owns, or where it is granted or denied READ AUDIT or MANAGE. */
  async ownAccesses(subject: Subject): Promise<StoredAccess[]> {
    const rows = await this.database.query<{ id: string }>(
      `SELECT id FROM securables WHERE owner_id = ANY($1::uuid[])
       UNION SELECT securable_id FROM grants
       WHERE principal_id = ANY($1::uuid[]) AND privilege IN ('READ AUDIT', 'MANAGE')`,
      [principalIdsOf(subject)],
    );
    return this.authorizer.accessToEach(subject, await this.securables.byIds(rows.map(({ id }) => id)));
  }

  /** Whether a view among the objects reads, or once read, something that is not among them or that left them. */
  readOutside(objects: readonly CoveredObject[]): Promise<boolean> {
    return this.leadsOutside(objects, 'sources of views ever', VIEW_SOURCES);
  }

  /** The same for the shallow clones of the tables among them. */
  clonedOutside(objects: readonly CoveredObject[]): Promise<boolean> {
    return this.leadsOutside(objects, 'clones ever', CLONES);
  }

  /** The objects with all that is or was inside them. `deniedTo` leaves out what is denied to those principals. */
  async contentsOf(ids: readonly string[], deniedTo: readonly string[]): Promise<CoveredObject[]> {
    if (ids.length === 0) return [];
    return this.database.cached(`ever inside ${ids.join()} ${deniedTo.join()}`, () =>
      this.database.query<CoveredObject>(EVER_INSIDE, [ids, deniedTo]),
    );
  }

  private async leadsOutside(objects: readonly CoveredObject[], key: string, sql: string): Promise<boolean> {
    if (objects.length === 0) return false;
    const detours = await this.database.cached(key, () => this.database.query<Detour>(sql));
    const endOf = coverEndsOf(objects);
    return detours.some(({ read, recorded }) => endOf(recorded) < endOf(read));
  }
}

/** Until when each object is covered, in milliseconds. What was moved away is covered only up to the move. */
export function coverEndsOf(objects: readonly CoveredObject[]): (id: string) => number {
  const ends = new Map(objects.map(({ id, leftAt }) => [id, leftAt?.getTime() ?? Infinity]));
  return (id) => ends.get(id) ?? -Infinity;
}
