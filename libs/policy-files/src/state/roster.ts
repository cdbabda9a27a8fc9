import {
  ACCOUNT_USERS,
  EVERYONE_ID,
  membershipOfEveryone,
  type GroupMembership,
  type Subject,
} from '#lib/policy';
import { grouped, remembered } from './grouped.js';
import type { MemberRow, PrincipalRow, State } from './state.js';

/** The principals of a state, with their groups expanded. */
export class Roster {
  private readonly byId: ReadonlyMap<string, PrincipalRow>;
  private readonly byName: ReadonlyMap<string, PrincipalRow>;
  private readonly memberships: ReadonlyMap<string, MemberRow[]>;
  private readonly subjects = new Map<string, Subject>();

  constructor({ principals, members }: State) {
    this.byId = new Map(principals.map((row) => [row.id, row]));
    this.byName = new Map(principals.map((row) => [row.name.toLowerCase(), row]));
    this.memberships = grouped(members, ({ memberId }) => memberId);
  }

  get(id: string): PrincipalRow | undefined {
    return this.byId.get(id);
  }

  named(name: string): PrincipalRow | undefined {
    const key = name.toLowerCase();
    return this.byName.get(key) ?? (key === ACCOUNT_USERS ? this.byId.get(EVERYONE_ID) : undefined);
  }

  nameOf(id: string): string {
    return this.byId.get(id)?.name ?? id;
  }

  /** Those who can sign in. */
  get people(): PrincipalRow[] {
    return [...this.byId.values()].filter(({ kind, active }) => active && kind !== 'GROUP');
  }

  /** As it is in this state, and disabled if it is not there. For a group: a member of it and of nothing else. */
  subject(principal: PrincipalRow): Subject {
    const { id } = principal;
    return remembered(this.subjects, id, () => {
      const { name, kind, active, userName, attributes } = this.byId.get(id) ?? {
        ...principal,
        active: false,
      };
      const groups = new Map<string, GroupMembership>(kind === 'GROUP' ? [[id, { name, path: [] }]] : []);
      const climbFrom = (memberId: string, path: readonly string[]): void => {
        for (const { groupId } of this.memberships.get(memberId) ?? []) {
          const group = this.nameOf(groupId);
          if (!groups.has(groupId)) groups.set(groupId, { name: group, path: [...path, group] });
        }
      };
      climbFrom(id, []);
      for (const [groupId, { path }] of groups) climbFrom(groupId, path);
      if (kind !== 'RECIPIENT') groups.set(EVERYONE_ID, membershipOfEveryone(this.byName.has(ACCOUNT_USERS)));
      return { id, name, kind, active, userName, attributes: new Map(Object.entries(attributes)), groups };
    });
  }
}
