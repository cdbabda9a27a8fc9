import { Injectable } from '@nestjs/common';
import { And, Any, Like, MoreThan } from 'typeorm';
import type { Caller } from '#lib/audit';
import { EVERYONE_ID, isAdmin, type PrincipalKind, type Subject } from '#lib/policy';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { Gatekeeper } from '../authentication/gatekeeper.js';
import { requireAdmin } from './admin-only.js';
import { Directory } from './directory.js';
import { Memberships } from './memberships.js';
import { nameKey, type Attributes } from './names.js';
import { PrincipalEditor } from './principal-editor.js';
import { PrincipalEntity } from './principal.entity.js';
import type { Principal, PrincipalDetails, PrincipalName } from './principal.js';

interface NewPrincipal {
  readonly kind: PrincipalKind;
  readonly name: string;
  readonly attributes?: Attributes | undefined;
  readonly ifNotExists?: boolean | undefined;
}

interface PrincipalFilter {
  readonly kind?: PrincipalKind | undefined;
  /** A pattern for SQL's LIKE, in any case. */
  readonly like?: string | undefined;
  /** Only the groups that hold this principal, directly or not. For admins and the principal itself. */
  readonly holding?: PrincipalName | undefined;
}

/** Users, service principals and groups. Everyone may see their names; only admins change them. */
@Injectable()
export class Principals {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly editor: PrincipalEditor,
    private readonly memberships: Memberships,
  ) {}

  create(caller: Caller, { kind, name, attributes, ifNotExists }: NewPrincipal): Promise<Principal> {
    return this.asAdmin(caller, `CREATE ${kind}`, async () => {
      const existing = ifNotExists ? await this.directory.find(name) : undefined;
      return existing?.kind === kind
        ? existing
        : this.editor.create(caller, { kind, name, source: 'LOCAL' }, attributes);
    });
  }

  drop(caller: Caller, target: PrincipalName, { ifExists = false } = {}): Promise<void> {
    return this.asAdmin(caller, actionOn('DROP', target), async () => {
      if (ifExists && !(await this.directory.find(target.name))) return;
      await this.editor.drop(caller, await this.require(target));
    });
  }

  rename(caller: Caller, target: PrincipalName, to: string): Promise<Principal> {
    return this.asAdmin(caller, actionOn('RENAME', target), async () =>
      this.editor.rename(caller, await this.require(target), to),
    );
  }

  changeAttributes(
    caller: Caller,
    target: PrincipalName,
    { set = [], unset = [] }: { set?: Attributes | undefined; unset?: readonly string[] | undefined },
  ): Promise<Principal> {
    return this.asAdmin(caller, actionOn('ALTER', target), async () => {
      const principal = await this.require(target);
      await this.editor.changeAttributes(caller, principal, set, unset);
      return principal;
    });
  }

  setActive(caller: Caller, target: PrincipalName, active: boolean): Promise<Principal> {
    return this.asAdmin(caller, actionOn(active ? 'ENABLE' : 'DISABLE', target), async () =>
      this.editor.setActive(caller, await this.require(target), active),
    );
  }

  changeMembers(
    caller: Caller,
    groupName: string,
    {
      add = [],
      remove = [],
    }: { add?: readonly string[] | undefined; remove?: readonly string[] | undefined },
  ): Promise<Principal> {
    return this.asAdmin(caller, add.length > 0 ? 'ADD MEMBERS' : 'REMOVE MEMBERS', async () => {
      const group = await this.directory.require(groupName, 'GROUP');
      const named = (names: readonly string[]): Promise<Principal[]> =>
        Promise.all(names.map((name) => this.directory.require(name)));
      await this.memberships.add(caller, group, await named(add));
      await this.memberships.remove(caller, group, await named(remove));
      return group;
    });
  }

  /** In the order of their names. */
  list(
    caller: Caller,
    { kind, like, holding }: PrincipalFilter = {},
    page: PageRequest = {},
  ): Promise<Page<Principal>> {
    return this.gatekeeper.read(caller, 'SHOW PRINCIPALS', async (viewer) => {
      const ids = holding && (await this.groupIdsOf(viewer, holding));
      const { limit, after } = pageBounds(page);
      // A pattern cannot end with half an escape.
      const pattern = nameKey(like ?? '%').replace(/\\(.|$)/gs, (escape, next) => (next ? escape : '\\\\'));
      const rows = await this.database.repository(PrincipalEntity).find({
        select: { id: true, name: true, kind: true, active: true, source: true, createdAt: true },
        where: {
          ...(kind && { kind }),
          ...(ids && { id: Any(ids) }),
          nameKey: And(Like(pattern), MoreThan(after ?? '')),
        },
        order: { nameKey: 'ASC' },
        take: limit + 1,
      });
      return toPage(rows, limit, ({ name }) => nameKey(name));
    });
  }

  get(caller: Caller, target: PrincipalName): Promise<PrincipalDetails> {
    return this.gatekeeper.read(caller, actionOn('DESCRIBE', target), async (viewer) => {
      const [details] = await this.detailsOf(viewer, [await this.require(target)]);
      return details as PrincipalDetails;
    });
  }

  /** `get` for many at once. Unknown ids are left out. */
  byIds(caller: Caller, ids: readonly string[]): Promise<Map<string, PrincipalDetails>> {
    return this.gatekeeper.read(caller, 'DESCRIBE PRINCIPAL', async (viewer) => {
      const details = await this.detailsOf(viewer, [...(await this.directory.byIds(ids)).values()]);
      return new Map(details.map((each) => [each.id, each]));
    });
  }

  private async groupIdsOf(viewer: Subject, member: PrincipalName): Promise<string[]> {
    const { id, kind } = await this.require(member);
    if (id !== viewer.id) requireAdmin(viewer, "list another principal's groups");
    const { groups } = await this.directory.subject(id);
    return [...groups.keys()].filter((groupId) => kind !== 'GROUP' || groupId !== EVERYONE_ID);
  }

  private async detailsOf(viewer: Subject, principals: readonly Principal[]): Promise<PrincipalDetails[]> {
    const openIds = principals.map(({ id }) => id).filter((id) => id === viewer.id || isAdmin(viewer));
    const subjects = new Map(
      (await this.directory.subjects(openIds)).map((subject) => [subject.id, subject]),
    );
    const groups = await this.directory.byIds(
      [...subjects.values()].flatMap((subject) => [...subject.groups.keys()]),
    );
    const members = await this.memberships.membersOf(openIds);
    return principals.map((principal) => {
      const subject = subjects.get(principal.id);
      return {
        ...principal,
        attributes: subject?.attributes,
        groups: subject && [...subject.groups.keys()].flatMap((id) => groups.get(id) ?? []),
        directGroups:
          subject &&
          [...subject.groups].flatMap(([id, { path }]) => (path.length === 1 && groups.get(id)) || []),
        members: subject && (members.get(principal.id) ?? []),
      };
    });
  }

  private require({ name, kind }: PrincipalName): Promise<Principal> {
    return this.directory.require(name, kind);
  }

  private asAdmin<T>(caller: Caller, action: string, fn: () => Promise<T>): Promise<T> {
    return this.gatekeeper.change(caller, action, (subject) => {
      requireAdmin(subject, 'change users, service principals, groups and recipients');
      return fn();
    });
  }
}

function actionOn(verb: string, { kind }: PrincipalName): string {
  return `${verb} ${kind ?? 'PRINCIPAL'}`;
}
