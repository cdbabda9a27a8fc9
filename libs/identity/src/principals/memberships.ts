import { Injectable } from '@nestjs/common';
import type { Actor } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { EVERYONE_ID } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { WITH_PRINCIPALS_UNDER } from './directory.js';
import type { GroupMemberEntity } from './group-member.entity.js';
import { LastAdmin } from './last-admin.js';
import { auditObjectOf, PRINCIPAL_COLUMNS, type Principal } from './principal.js';

/** Changes who is in a group, inside the caller's change. It keeps the rules, audits, and checks no access. */
@Injectable()
export class Memberships {
  constructor(
    private readonly database: Database,
    private readonly lastAdmin: LastAdmin,
    private readonly audit: AuditTrail,
  ) {}

  /** A membership `fromClaims` lasts only while the member's OIDC tokens name the group. */
  async add(
    actor: Actor,
    group: Principal,
    members: readonly Principal[],
    { fromClaims = false } = {},
  ): Promise<void> {
    refuseEveryone(group, members);
    await this.refuseCycle(group, members);
    const added = await this.database.query<{ id: string }>(
      `INSERT INTO group_members (group_id, member_id, from_claims) SELECT DISTINCT $1::uuid, unnest($2::uuid[]), $3::boolean
       ON CONFLICT (group_id, member_id) DO UPDATE SET from_claims = false WHERE group_members.from_claims AND NOT $3
       RETURNING member_id AS id`,
      [group.id, members.map(({ id }) => id), fromClaims],
    );
    await this.record(actor, group, [], namesOf(added, members));
  }

  async remove(actor: Actor, group: Principal, members: readonly Principal[]): Promise<void> {
    refuseEveryone(group, members);
    if (members.length === 0) return;
    const removed = await this.lastAdmin.guard(() =>
      this.database.query<{ id: string }>(
        'DELETE FROM group_members WHERE group_id = $1 AND member_id = ANY($2) RETURNING member_id AS id',
        [group.id, members.map(({ id }) => id)],
      ),
    );
    await this.record(actor, group, namesOf(removed, members), []);
  }

  /** The direct members of each group that has any, by name. */
  async membersOf(groupIds: readonly string[]): Promise<Map<string, Principal[]>> {
    const rows = await this.database.query<Principal & Pick<GroupMemberEntity, 'groupId'>>(
      `SELECT group_id AS "groupId", ${PRINCIPAL_COLUMNS} FROM group_members JOIN principals ON id = member_id
       WHERE group_id = ANY($1) ORDER BY name_key`,
      [groupIds],
    );
    const members = new Map<string, Principal[]>();
    for (const { groupId, ...member } of rows) {
      if (!members.get(groupId)?.push(member)) members.set(groupId, [member]);
    }
    return members;
  }

  /** The groups that hold a principal directly. */
  groupsOf(memberId: string): Promise<(Principal & Pick<GroupMemberEntity, 'fromClaims'>)[]> {
    return this.database.query(
      `SELECT from_claims AS "fromClaims", ${PRINCIPAL_COLUMNS} FROM group_members JOIN principals ON id = group_id
       WHERE member_id = $1 ORDER BY name_key`,
      [memberId],
    );
  }

  private async refuseCycle(group: Principal, members: readonly Principal[]): Promise<void> {
    for (const member of members.filter(({ kind }) => kind === 'GROUP')) {
      const sql = `${WITH_PRINCIPALS_UNDER} SELECT FROM under WHERE id = $2`;
      if ((await this.database.query(sql, [[member.id], group.id])).length === 0) continue;
      throw new WeirError(
        'INVALID_ARGUMENT',
        `Adding ${member.name} to ${group.name} would make a cycle: a group cannot hold itself`,
      );
    }
  }

  /** Only the members that came or went: a group may have thousands. */
  private async record(actor: Actor, group: Principal, before: string[], after: string[]): Promise<void> {
    if (before.length + after.length === 0) return;
    await this.audit.recordChange(actor, {
      action: after.length > 0 ? 'ADD MEMBERS' : 'REMOVE MEMBERS',
      object: auditObjectOf(group),
      before: { members: before },
      after: { members: after },
    });
  }
}

function namesOf(changed: readonly { id: string }[], members: readonly Principal[]): string[] {
  const names = new Map(members.map(({ id, name }) => [id, name]));
  return changed.map(({ id }) => names.get(id) ?? id);
}

function refuseEveryone(group: Principal, members: readonly Principal[]): void {
  if (group.id === EVERYONE_ID) {
    throw new WeirError(
      'INVALID_ARGUMENT',
      'The group everyone always holds all users and service principals',
    );
  }
  if (members.some(({ id }) => id === EVERYONE_ID)) {
    throw new WeirError('INVALID_ARGUMENT', 'The group everyone cannot be a member of another group');
  }
}
