import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import {
  ACCOUNT_USERS,
  EVERYONE_ID,
  membershipOfEveryone,
  type GroupMembership,
  type PrincipalKind,
  type Subject,
} from '#lib/policy';
import { isPlainKey, Memo, type Eventually } from '#lib/store';
import { Database } from '#lib/store/internal';
import { nameKey } from './names.js';
import { PRINCIPAL_RECORDS, sortedByName, toPrincipal, type PrincipalRecord } from './principal-records.js';
import type { Principal } from './principal.js';

type PrincipalsById = { get(id: string): PrincipalRecord | undefined };

/** The ids in $1 and of everything under them, as `under`. */
export const WITH_PRINCIPALS_UNDER = `
  WITH RECURSIVE under (id) AS (
    SELECT unnest($1::uuid[]) UNION SELECT member_id FROM group_members JOIN under ON group_id = under.id)`;

/** The records of the ids in $1, of every group above them, and of whoever has the name in $2. */
const WITH_GROUPS_ABOVE = `
  SELECT * FROM (${PRINCIPAL_RECORDS.query}) r WHERE id = ANY(ARRAY(
    WITH RECURSIVE above (id) AS (
      SELECT unnest($1::uuid[]) UNION SELECT group_id FROM group_members JOIN above ON member_id = above.id)
    TABLE above UNION ALL SELECT id FROM principals WHERE name_key = $2))`;

/** Looks up principals for other libs, inside their read or change. It checks no access. */
@Injectable()
export class Directory {
  private readonly known = new Memo<Subject>({
    maxBytes: 32 * 2 ** 20,
    bytesOf: ({ groups, attributes }) => 500 + 150 * (groups.size + attributes.size),
  });

  constructor(private readonly database: Database) {
    database.keepInMemory(PRINCIPAL_RECORDS);
  }

  /** The same object until the principal or one of its groups changes. */
  subject(principalId: string): Eventually<Subject> {
    return this.database.memoized(this.known, { key: principalId }, async () => {
      const [subject] = await this.subjects([principalId]);
      if (!subject) throw new WeirError('NOT_FOUND', `No principal has the id ${principalId}`);
      return subject;
    });
  }

  /** In the order of their names. Unknown ids are left out. */
  async subjects(ids: Iterable<string>): Promise<Subject[]> {
    const wanted = [...new Set([...ids].map((id) => id.toLowerCase()))];
    const { records, isAliasTaken } = await this.withGroupsAbove(wanted);
    return sortedByName(wanted.flatMap((id) => records.get(id) ?? [])).map((record) => ({
      id: record.id,
      name: record.name,
      kind: record.kind,
      active: record.active,
      userName: record.userName,
      attributes: new Map(Object.entries(record.attributes)),
      groups: groupsAbove(record, records, isAliasTaken),
    }));
  }

  async find(name: string): Promise<Principal | undefined> {
    const record = await this.database.lookUpOne(PRINCIPAL_RECORDS, 'nameKey', nameKey(name));
    if (record) return toPrincipal(record);
    return nameKey(name) === ACCOUNT_USERS ? this.find('everyone') : undefined;
  }

  async require(name: string, kind?: PrincipalKind): Promise<Principal> {
    const principal = await this.find(name);
    if (principal && (kind === undefined || principal.kind === kind)) return principal;
    throw new WeirError('NOT_FOUND', `The ${kind?.toLowerCase() ?? 'principal'} ${name} does not exist`, {
      suggestion: principal && `${principal.name} is a ${principal.kind.toLowerCase()}.`,
    });
  }

  async byIds(ids: Iterable<string>): Promise<Map<string, Principal>> {
    const records = await this.database.lookUp(PRINCIPAL_RECORDS, 'id', [...ids]);
    return new Map(records.map((record) => [record.id, toPrincipal(record)]));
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

  private async withGroupsAbove(
    ids: readonly string[],
  ): Promise<{ records: PrincipalsById; isAliasTaken: boolean }> {
    const records = this.database.inMemory(PRINCIPAL_RECORDS);
    if (records && ids.every((id) => isPlainKey('id', id)))
      return { records, isAliasTaken: records.where('nameKey', ACCOUNT_USERS).length > 0 };
    const rows = await this.database.query<PrincipalRecord>(WITH_GROUPS_ABOVE, [ids, ACCOUNT_USERS]);
    return {
      records: new Map(rows.map((row) => [row.id, row])),
      isAliasTaken: rows.some((row) => row.nameKey === ACCOUNT_USERS),
    };
  }
}

/** Breadth first, so that each path is a shortest one. */
function groupsAbove(
  { id, kind }: PrincipalRecord,
  records: PrincipalsById,
  isAliasTaken: boolean,
): Map<string, GroupMembership> {
  const groups = new Map<string, GroupMembership>();
  const climbFrom = (memberId: string, path: readonly string[]): void => {
    const direct = records.get(memberId)?.groupIds.flatMap((groupId) => records.get(groupId) ?? []);
    for (const { id: groupId, name } of sortedByName(direct ?? [])) {
      if (!groups.has(groupId)) groups.set(groupId, { name, path: [...path, name] });
    }
  };
  climbFrom(id, []);
  for (const [groupId, { path }] of groups) climbFrom(groupId, path);
  return kind === 'RECIPIENT' ? groups : groups.set(EVERYONE_ID, membershipOfEveryone(isAliasTaken));
}
