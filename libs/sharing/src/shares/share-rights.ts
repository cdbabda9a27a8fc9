import { Injectable } from '@nestjs/common';
import {
  denied,
  requireManage,
  requirePrivilege,
  type StoredAccess,
  type StoredSecurable,
} from '#lib/catalog';
import { Authorizer, SecurableStore, TableStore, ViewGuards, ViewStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import type { Subject } from '#lib/policy';
import { ShareStore } from './share-store.js';

/**
 * Who may decide what a share gives out: only someone with SELECT and MANAGE on all that the data comes from.
 * That holds for changing a shared view as it does for sharing it. It runs inside the Gatekeeper's change.
 */
@Injectable()
export class ShareRights {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly views: ViewStore,
    private readonly store: ShareStore,
    guards: ViewGuards,
  ) {
    guards.afterReplace.add((subject, view) => this.requireMayChange(subject, view));
  }

  async require(access: StoredAccess): Promise<void> {
    const { subject, securable } = access;
    const { fullName, kind } = securable;
    requireManage(access, 'to share it');
    requirePrivilege(access, 'SELECT');
    const { ids, isRunnable } = await this.reachedFrom(securable.id);
    if (!isRunnable) throw storedForEngines(securable);
    if (await this.stewardsAll(subject, ids)) return;
    throw denied(
      securable,
      kind === 'VIEW'
        ? `${subject.name} needs SELECT and MANAGE on all that ${fullName} reads to share it`
        : `${fullName} borrows files from a table that ${subject.name} may not share`,
    );
  }

  private async requireMayChange(subject: Subject, changed: StoredSecurable): Promise<void> {
    for (const sharedId of await this.store.viewIds()) {
      const { ids, isRunnable } = await this.reachedFrom(sharedId);
      if (!ids.has(changed.id)) continue;
      if (!isRunnable) throw storedForEngines(changed);
      if (await this.stewardsAll(subject, ids)) continue;
      throw denied(
        changed,
        `A share gives out ${changed.fullName} or a view over it, so ${subject.name} needs SELECT and MANAGE on the shared view and on all that it would read`,
        'Have it removed from the share first.',
      );
    }
  }

  /** The object, and every view and table under it. */
  private async reachedFrom(id: string): Promise<{ ids: ReadonlySet<string>; isRunnable: boolean }> {
    const ids = new Set([id]);
    let isRunnable = true;
    for (let level = [id]; level.length > 0;) {
      const views = await this.views.byIds(level);
      isRunnable &&= views.every(({ sources }) => sources !== null);
      const below = new Set(views.flatMap(({ sources }) => sources?.map((source) => source.id) ?? []));
      level = [...below].filter((each) => !ids.has(each));
      for (const each of level) ids.add(each);
    }
    return { ids, isRunnable };
  }

  /** Also on the sources of shallow clones. A dropped table counts against it, since it can come back. */
  private async stewardsAll(subject: Subject, ids: ReadonlySet<string>): Promise<boolean> {
    const found = await this.securables.byIds([...ids]);
    const tables = await this.tables.getEach(found.filter(({ kind }) => kind === 'TABLE'));
    const borrowed = tables.flatMap(({ sources }) => sources.map(({ securable }) => securable));
    const accesses = await this.authorizer.accessToEach(subject, [...found, ...borrowed]);
    return found.length === ids.size && accesses.every((each) => each.manages && each.can('SELECT'));
  }
}

const storedForEngines = ({ fullName }: StoredSecurable): WeirError =>
  new WeirError(
    'NOT_SUPPORTED',
    `A share can hold only views that Weir can run, and it cannot run ${fullName}`,
  );
