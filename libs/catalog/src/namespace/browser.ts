import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Gatekeeper } from '#lib/identity';
import {
  Access,
  containersOf,
  principalIdsOf,
  visibleCondition,
  type Grant,
  type SecurableKind,
  type StandingConditions,
} from '#lib/policy';
import type { Name, Target } from '#lib/sql';
import { Database, pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import {
  grantsJoin,
  grantsOn,
  inheritedStanding,
  knownStanding,
  PRINCIPALS,
  rowStanding,
} from '../access/standing-sql.js';
import { infoOf, type SecurableInfo } from './securable-info.js';
import { SECURABLE_COLUMNS, toSecurable, type SecurableRow } from './securable-store.js';
import { parentOf } from './target.js';

export interface Listing {
  readonly kind: Exclude<SecurableKind, 'METASTORE'>;
  /** The catalog of schemas, or the schema of tables or volumes. */
  readonly parent?: Name | undefined;
  /** `*` and `%` stand for any text, and `|` separates alternatives. */
  readonly like?: string | undefined;
}

type ListedRow = SecurableRow & { grants: Grant[] | null };

/** Finds and lists the securables that a caller may see. */
@Injectable()
export class Browser {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
  ) {}

  get(caller: Caller, target: Target): Promise<SecurableInfo> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) =>
      infoOf(await this.authorizer.see(subject, target)),
    );
  }

  /** In order of name. */
  list(
    caller: Caller,
    { kind, parent: parentName = [], like }: Listing,
    page: PageRequest,
  ): Promise<Page<SecurableInfo>> {
    return this.gatekeeper.read(caller, 'LIST', async (subject) => {
      const parent = await this.authorizer.see(subject, parentOf({ kind, name: [...parentName, ''] }));
      const { limit, after } = pageBounds(page);
      const rows = await this.database.query<ListedRow>(
        `SELECT ${SECURABLE_COLUMNS},
           (SELECT json_agg(json_build_object('securableId', securable_id, 'principalId', principal_id, 'privilege', privilege, 'effect', effect))
              ${grantsOn('o')}) AS grants
         FROM (SELECT o.* FROM securables o ${visibleChildren(kind, parent)}
                 AND o.parent_id = $2 AND o.kind = $3 AND o.name > $4 AND ($5::text[] IS NULL OR o.name LIKE ANY($5))
               ORDER BY o.name LIMIT $6) o
         ORDER BY o.name`,
        [
          principalIdsOf(subject),
          parent.securable.id,
          kind,
          after ?? '',
          like === undefined ? null : likePatterns(like),
          limit + 1,
        ],
      );
      const listed = rows.map(({ grants, ...row }) =>
        infoOf(
          new Access(subject, toSecurable(row, parent.securable), [...parent.grants, ...(grants ?? [])]),
        ),
      );
      return toPage(listed, limit, ({ name }) => name);
    });
  }
}

/** The joins and the start of the WHERE clause that keep only the visible children `o` of a known parent. */
function visibleChildren(kind: SecurableKind, parent: StoredAccess): string {
  const container = containersOf(kind).length > 0 ? knownStanding(parent.standing) : undefined;
  const inherited = inheritedStanding(parent.standing.admin, container);
  const visibleWith = (own: StandingConditions): string | boolean =>
    visibleCondition(kind, (level) => (level === kind ? own : knownStanding(parent.at(level).standing)));

  const visible = visibleWith(rowStanding('o', inherited));
  if (typeof visible === 'boolean') return `WHERE ${visible}`;
  // Most children have no grant to the subject, and for those the answer is known already.
  // OFFSET 0 keeps the planner from hashing all of the subject's grants, which may be far more than a page.
  const hasOwn = `(o.owner_id = ANY(${PRINCIPALS}) OR EXISTS (SELECT ${grantsOn('o')} OFFSET 0))`;
  const byItsOwn = `(SELECT ${visible} FROM (SELECT) one ${grantsJoin('o')})`;
  return `WHERE CASE WHEN ${hasOwn} THEN ${byItsOwn} ELSE ${visibleWith(inherited)} END`;
}

function likePatterns(like: string): string[] {
  return like
    .toLowerCase()
    .split('|')
    .map((pattern) => pattern.trim().replaceAll('\\', '\\\\').replaceAll('*', '%'));
}
