import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { isAdmin, principalIdsOf, type Policy, type Securable } from '#lib/policy';
import { formatName } from '#lib/sql';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { fromVisibleHits, HIT_NAME } from '../search/visible-hits-sql.js';

type Place = Pick<Securable, 'kind' | 'fullName'>;

export interface TagAssignment {
  readonly object: Place;
  readonly column: string | null;
  readonly value: string | null;
  /** It came along lineage. */
  readonly propagated: boolean;
}

/** A policy or a retention floor that goes by a tag. */
export interface TagRule {
  readonly kind: Policy['kind'] | 'RETENTION FLOOR';
  readonly name: string;
  readonly on: Place;
}

type AssignmentRow = Pick<TagAssignment, 'value' | 'propagated'> & {
  kind: Place['kind'];
  name: string[];
  path: string[] | null;
  rank: string;
};

const ACTION = 'SHOW TAGS';
const ASSIGNMENTS = `
  SELECT securable_id AS id, column_id, value, source_table_id IS NOT NULL AS propagated
  FROM tag_assignments WHERE key = $2`;
const RULES = `
  SELECT securable_id AS id, kind, name FROM policies WHERE $1 = ANY(tag_keys)
  UNION ALL SELECT securable_id, 'RETENTION FLOOR', name FROM retention_floors
  WHERE with_tags::jsonb @> jsonb_build_array(jsonb_build_object('key', $1::text))`;

/** Where a tag is used, as far as the caller may know. */
@Injectable()
export class TagUses {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
  ) {}

  /** By name. What only inherits the tag is left out. */
  assignments(caller: Caller, key: string, page: PageRequest): Promise<Page<TagAssignment>> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const { limit, after = '0' } = pageBounds(page);
      if (!/^\d{1,9}$/.test(after))
        throw new WeirError('INVALID_ARGUMENT', "The cursor is not one of a tag's assignments");
      const rows = await this.database.query<AssignmentRow>(
        `SELECT *, row_number() OVER (ORDER BY name, path NULLS FIRST, kind) AS rank FROM (
           SELECT o.kind, c.path, hit.value, hit.propagated, ${HIT_NAME} AS name
           ${fromVisibleHits(ASSIGNMENTS, isAdmin(subject))}) found
         ORDER BY rank LIMIT $3 OFFSET $4`,
        [principalIdsOf(subject), key, limit + 1, after],
      );
      const { items, ...paging } = toPage(rows, limit, ({ rank }) => rank);
      return {
        ...paging,
        items: items.map(({ kind, name, path, value, propagated }) => ({
          object: { kind, fullName: formatName(name) },
          column: path && formatName(path),
          value,
          propagated,
        })),
      };
    });
  }

  /** The policies on what the caller manages, and the floors on what it sees. */
  rules(caller: Caller, key: string): Promise<TagRule[]> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const rows = await this.database.query<Omit<TagRule, 'on'> & { id: string }>(RULES, [key]);
      const places = await this.securables.byIds([...new Set(rows.map(({ id }) => id))]);
      const accesses = new Map(
        (await this.authorizer.accessToEach(subject, places)).map((access) => [access.securable.id, access]),
      );
      return rows.flatMap(({ id, kind, name }) => {
        const access = accesses.get(id);
        if (!access || !(kind === 'RETENTION FLOOR' ? access.visible : access.manages)) return [];
        return { kind, name, on: { kind: access.securable.kind, fullName: access.securable.fullName } };
      });
    });
  }
}
