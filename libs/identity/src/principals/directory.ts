import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { EVERYONE_ID, type GroupMembership, type PrincipalKind, type Subject } from '#lib/policy';
import { Database } from '#lib/store';
import { nameKey } from './names.js';
import { PRINCIPAL_COLUMNS, type Principal } from './principal.js';

interface SubjectRow extends Omit<Subject, 'attributes' | 'groups'> {
  readonly attributes: Record<string, string>;
}

interface Edge {
  readonly memberId: string;
  readonly groupId: string;
  readonly groupName: string;
}

/** The ids in $1 and of everything under them, as `under`. */
export const WITH_PRINCIPALS_UNDER = `
  WITH RECURSIVE under (id) AS (
    SELECT unnest($1::uuid[]) UNION SELECT member_id FROM group_members JOIN under ON group_id = under.id)`;

/** Looks up principals for other libs, inside their read or change. It checks no access. */
@Injectable()
export class Directory {
  constructor(private readonly database: Database) {}

  subject(principalId: string): Promise<Subject> {
    return this.database.cached(`subject ${principalId}`, async () => {
      const [subject] = await this.subjects([principalId]);
      if (!subject) throw new WeirError('NOT_FOUND', `No principal has the id ${principalId}`);
      return subject;
    });
  }

  /** In the order of their names. Unknown ids are left out. */
  async subjects(ids: Iterable<string>): Promise<Subject[]> {
    const parameters = [[...ids]];
    const rows = await this.database.query<SubjectRow>(
      `SELECT id, name, kind, active, coalesce(user_name, name) AS "userName", attributes
       FROM principals WHERE id = ANY($1) ORDER BY name_key`,
      parameters,
    );
    // OFFSET 0 keeps the planner, which overestimates the recursion, from scanning every principal.
    const edges = await this.database.query<Edge>(
      `WITH RECURSIVE above (member_id, group_id) AS (
         SELECT member_id, group_id FROM group_members WHERE member_id = ANY($1)
         UNION SELECT next.member_id, next.group_id FROM group_members next JOIN above ON next.member_id = above.group_id)
       SELECT member_id AS "memberId", group_id AS "groupId", name AS "groupName"
       FROM above, LATERAL (SELECT name, name_key FROM principals WHERE id = group_id OFFSET 0) named
       ORDER BY name_key`,
      parameters,
    );
    const edgesFrom = new Map<string, Edge[]>();
    for (const edge of edges) {
      if (!edgesFrom.get(edge.memberId)?.push(edge)) edgesFrom.set(edge.memberId, [edge]);
    }
    return rows.map((row) => ({
      ...row,
      attributes: new Map(Object.entries(row.attributes)),
      groups: groupsAbove(row, edgesFrom),
    }));
  }

  find(name: string): Promise<Principal | undefined> {
    return this.database.cached(`principal ${nameKey(name)}`, async () => {
      const sql = `SELECT ${PRINCIPAL_COLUMNS} FROM principals WHERE name_key = $1`;
      return (await this.database.query<Principal>(sql, [nameKey(name)]))[0];
    });
  }

  async require(name: string, kind?: PrincipalKind): Promise<Principal> {
    const principal = await this.find(name);
    if (principal && (kind === undefined || principal.kind === kind)) return principal;
    throw new WeirError('NOT_FOUND', `The ${kind?.toLowerCase() ?? 'principal'} ${name} does not exist`, {
      suggestion: principal && `${principal.name} is a ${principal.kind.toLowerCase()}.`,
    });
  }

  async byIds(ids: Iterable<string>): Promise<Map<string, Principal>> {
    const wanted = [...new Set(ids)];
    const load = (): Promise<Principal[]> =>
      this.database.query(`SELECT ${PRINCIPAL_COLUMNS} FROM principals WHERE id = ANY($1)`, [wanted]);
    if (wanted.length === 0) return new Map();
    // One id is the common case: the owner of the object that was looked up.
    const found = await (wanted.length === 1
      ? this.database.cached(`principal-id ${wanted[0]}`, load)
      : load());
    return new Map(found.map((principal) => [principal.id, principal]));
  }

  /** The ids of the active users and service principals that are, or are under, any of these. */
  async membersOf(principalIds: Iterable<string>): Promise<string[]> {
    const ids = [...principalIds];
    const people = `SELECT id FROM principals WHERE active AND kind IN ('USER', 'SERVICE PRINCIPAL')`;
    const rows = await (ids.includes(EVERYONE_ID)
      ? this.database.query<{ id: string }>(`${people} ORDER BY name_key`)
      : this.database.query<{ id: string }>(
          `${WITH_PRINCIPALS_UNDER} ${people} AND id IN (TABLE under) ORDER BY name_key`,
          [ids],
        ));
    return rows.map(({ id }) => id);
  }
}

/** Breadth first, so that each path is a shortest one. */
function groupsAbove(
  { id, kind }: SubjectRow,
  edgesFrom: ReadonlyMap<string, Edge[]>,
): Map<string, GroupMembership> {
  const groups = new Map<string, GroupMembership>();
  const climbFrom = (memberId: string, path: readonly string[]): void => {
    for (const { groupId, groupName } of edgesFrom.get(memberId) ?? []) {
      if (!groups.has(groupId)) groups.set(groupId, { name: groupName, path: [...path, groupName] });
    }
  };
  climbFrom(id, []);
  for (const [groupId, { path }] of groups) climbFrom(groupId, path);
  return kind === 'RECIPIENT' ? groups : groups.set(EVERYONE_ID, { name: 'everyone', path: ['everyone'] });
}
