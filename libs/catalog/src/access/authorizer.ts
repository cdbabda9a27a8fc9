import { Injectable } from '@nestjs/common';
import {
  Access,
  actsAs,
  containersOf,
  type Grant,
  pathOf,
  principalIdsOf,
  type Privilege,
  type Securable,
  type SecurableKind,
  type Subject,
} from '#lib/policy';
import type { Target } from '#lib/sql';
import { normalizeLocation } from '#lib/storage';
import { andThen, promised, type Eventually } from '#lib/store';
import { Database } from '#lib/store/internal';
import { infoWith, privilegesHeld, type SecurableInfo } from '../namespace/securable-info.js';
import {
  SecurableStore,
  type ChildrenRequest,
  type Siblings,
  type StoredSecurable,
} from '../namespace/securable-store.js';
import { pathNamedBy } from '../namespace/target.js';
import { GRANT_RECORDS, grantsIn, grantsQuery, grantsReaching, type GrantsRecord } from './grant-records.js';
import { notFound, requireManage } from './refusals.js';
import { withOwnRights } from './sibling-index.js';

export type StoredAccess = Access<StoredSecurable>;

type GrantsOn = (securable: Securable) => readonly Grant[];

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** Turns names into a subject's access. Its methods run inside the Gatekeeper's read or change. */
@Injectable()
export class Authorizer {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
  ) {
    database.keepInMemory(GRANT_RECORDS);
  }

  /** Throws NOT_FOUND unless the subject may know of the target. With `orView`, a view may stand for a table. */
  see(subject: Subject, target: Target, { orView = false } = {}): Promise<StoredAccess> {
    return promised(() =>
      andThen(this.accessByName(subject, target, orView), (access) => {
        if (!access?.visible) throw notFound(target, access?.securable);
        return access;
      }),
    );
  }

  /** Like `see`, but also finds what the subject may not know of. */
  find(subject: Subject, target: Target, { orView = false } = {}): Promise<StoredAccess | undefined> {
    return promised(() => this.accessByName(subject, target, orView));
  }

  /** Like `see`, for protocols that name an object by its id. */
  async seeById(
    subject: Subject,
    kind: Target['kind'],
    id: string,
    { orView = false } = {},
  ): Promise<StoredAccess> {
    const found = UUID.test(id) ? await this.securables.byId(id.toLowerCase()) : undefined;
    const securable = found?.kind === kind || (orView && found?.kind === 'VIEW') ? found : undefined;
    const access = securable && (await this.accessTo(subject, securable));
    if (!access?.visible) throw notFound({ kind, name: [id] }, securable);
    return access;
  }

  async manage(subject: Subject, target: Target, options?: { orView: boolean }): Promise<StoredAccess> {
    const access = await this.see(subject, target, options);
    requireManage(access);
    return access;
  }

  accessTo<Of extends Securable>(subject: Subject, securable: Of): Promise<Access<Of>> {
    return promised(() => this.accessOf(subject, securable));
  }

  async accessToEach<Of extends Securable>(
    subject: Subject,
    securables: readonly Of[],
  ): Promise<Access<Of>[]> {
    if (securables.length === 0) return [];
    const grantsOn = await this.grantsTo(subject, securables);
    return securables.map((securable) => new Access(subject, securable, grantsOn(securable)));
  }

  /** Where the container alone shows the subject no child of that kind, a listing can skip to those it has rights on. */
  narrowingIn({ subject, securable, grants }: StoredAccess, kind: SecurableKind): ChildrenRequest['narrow'] {
    const records = this.database.inMemory(GRANT_RECORDS);
    const parent = containersOf(kind).length > 0 ? securable : undefined;
    const anyChild: Securable = {
      id: '',
      kind,
      name: '',
      fullName: '',
      ownerId: '',
      tags: new Map(),
      parent,
    };
    if (!records || new Access(subject, anyChild, grants).visible) return undefined;
    return (block) => withOwnRights(block, records, subject);
  }

  /** The first of them that the subject may see. */
  async visibleSiblings(
    subject: Subject,
    { records, convert }: Siblings,
    limit: number,
  ): Promise<SecurableInfo[]> {
    const grants =
      this.database.inMemory(GRANT_RECORDS) ?? (await this.queryGrantsTo(subject, records.map(convert)));
    const { own, inherited } = grantsReaching(subject, grants);
    const visible: SecurableInfo[] = [];
    // Siblings that the subject has the same rights on get the same answer, and most have none of their own.
    const answers = new Map<string, readonly Privilege[] | 'hidden'>();
    for (const record of records) {
      if (visible.length === limit) break;
      const direct = own(record.id);
      let rights = actsAs(subject, record.ownerId) ? 'owner' : '';
      for (const { effect, privilege } of direct) rights += `,${effect} ${privilege}`;
      let answer = answers.get(rights);
      if (!answer) {
        const sibling = convert(record);
        const access = new Access(subject, sibling, inherited(sibling).concat(direct));
        answer = access.visible ? privilegesHeld(access) : 'hidden';
        answers.set(rights, answer);
      }
      if (answer !== 'hidden') visible.push(infoWith(convert(record), answer));
    }
    return visible;
  }

  /** Everyone's grants and denies on the securable and its containers. */
  async allGrantsOn(securable: Securable): Promise<Grant[]> {
    const records = await this.database.lookUp(GRANT_RECORDS, 'id', idsOnPaths([securable]));
    return records.flatMap((record) => grantsIn(record, () => true));
  }

  private accessByName(
    subject: Subject,
    target: Target,
    orView: boolean,
  ): Eventually<StoredAccess | undefined> {
    return andThen(
      this.lookUp(target, orView),
      (securable) => securable && this.accessOf(subject, securable),
    );
  }

  private accessOf<Of extends Securable>(subject: Subject, securable: Of): Eventually<Access<Of>> {
    return andThen(
      this.grantsTo(subject, [securable]),
      (grantsOn) => new Access(subject, securable, grantsOn(securable)),
    );
  }

  /** Gives the grants that reach the subject on any of these securables. */
  private grantsTo(subject: Subject, securables: readonly Securable[]): Eventually<GrantsOn> {
    return andThen<Parameters<typeof grantsReaching>[1], GrantsOn>(
      this.database.inMemory(GRANT_RECORDS) ?? this.queryGrantsTo(subject, securables),
      (records) => grantsReaching(subject, records).all,
    );
  }

  /** Leaves out other principals' grants, of which a container can have thousands. */
  private async queryGrantsTo(
    subject: Subject,
    securables: readonly Securable[],
  ): Promise<Map<string, GrantsRecord>> {
    const records = await this.database.query<GrantsRecord>(
      grantsQuery('securable_id = ANY($1::uuid[]) AND principal_id = ANY($2::uuid[])'),
      [idsOnPaths(securables), principalIdsOf(subject)],
    );
    return new Map(records.map((record) => [record.id, record]));
  }

  private lookUp(target: Target, orView: boolean): Eventually<StoredSecurable | undefined> {
    const path = pathNamedBy(target);
    if (path !== undefined) return this.tableAt(path);
    return orView ? this.securables.holderOf(target) : this.securables.byName(target);
  }

  private async tableAt(path: string): Promise<StoredSecurable | undefined> {
    const url = await this.securables.spelled(normalizeLocation(path));
    return (await this.securables.containing(url, ['TABLE'])).find(({ location }) => location === url);
  }
}

function idsOnPaths(securables: readonly Securable[]): string[] {
  return [...new Set(securables.flatMap((securable) => pathOf(securable).map(({ id }) => id)))];
}
