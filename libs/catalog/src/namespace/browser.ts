import { setImmediate as endOfTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { compareScalars, Types } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import type { SecurableKind } from '#lib/policy';
import type { Name, Target } from '#lib/sql';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { findEach } from './find-each.js';
import { infoOf, type SecurableInfo } from './securable-info.js';
import { SecurableStore, type ChildrenRequest } from './securable-store.js';
import { parentOf } from './target.js';

export interface Listing {
  readonly kind: Exclude<SecurableKind, 'METASTORE'>;
  /** The catalog of schemas, or the schema of tables or volumes. */
  readonly parent?: Name | undefined;
  /** `*` and `%` stand for any text, and `|` separates alternatives. */
  readonly like?: string | undefined;
  /** What the names start with, in lower case. */
  readonly prefix?: string | undefined;
  /** Lists views among the tables. */
  readonly withViews?: boolean | undefined;
}

const LARGEST_BATCH = 1000;

/** Finds and lists the securables that a caller may see. */
@Injectable()
export class Browser {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
  ) {}

  get(caller: Caller, target: Target): Promise<SecurableInfo> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) =>
      infoOf(await this.authorizer.see(subject, target)),
    );
  }

  /** In the order of the targets, with undefined for what the caller may not see. */
  getEach(caller: Caller, targets: readonly Target[]): Promise<(SecurableInfo | undefined)[]> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const found = targets.map(await findEach(this.database, this.securables, targets));
      const accesses = await this.authorizer.accessToEach(
        subject,
        found.filter((securable) => securable !== undefined),
      );
      const infos = new Map(
        accesses.filter(({ visible }) => visible).map((access) => [access.securable, infoOf(access)]),
      );
      return found.map((securable) => securable && infos.get(securable));
    });
  }

  /** In order of name. */
  list(
    caller: Caller,
    { kind, parent: parentName = [], like, prefix, withViews }: Listing,
    page: PageRequest,
  ): Promise<Page<SecurableInfo>> {
    return this.gatekeeper.read(caller, 'LIST', async (subject) => {
      const parent = await this.authorizer.see(subject, parentOf({ kind, name: [...parentName, ''] }));
      const { limit, after: start = '' } = pageBounds(page);
      const patterns = like === undefined ? undefined : likePatterns(like);
      const listed = await this.children(parent, kind, { start, limit, patterns, prefix });
      if (withViews && kind === 'TABLE') {
        listed.push(...(await this.children(parent, 'VIEW', { start, limit, patterns, prefix })));
        listed.sort((a, b) => compareScalars(Types.string, a.name, b.name));
      }
      return toPage(listed, limit, ({ name }) => name);
    });
  }

  /** The first visible ones, and one more than `limit` if there are more. */
  private async children(
    parent: StoredAccess,
    kind: Listing['kind'],
    { start, limit, ...filter }: { start: string } & Pick<ChildrenRequest, 'limit' | 'patterns' | 'prefix'>,
  ): Promise<SecurableInfo[]> {
    const { subject } = parent;
    const narrow = this.authorizer.narrowingIn(parent, kind);
    const listed: SecurableInfo[] = [];
    let batch = { after: start, limit: limit + 1 };
    while (listed.length <= limit) {
      const children = await this.securables.childrenOf(parent.securable, kind, {
        ...batch,
        ...filter,
        narrow,
      });
      listed.push(...(await this.authorizer.visibleSiblings(subject, children, limit + 1 - listed.length)));
      if (children.next === undefined) break;
      // A long search for visible children must not hold up other requests.
      if (batch.limit === LARGEST_BATCH && listed.length <= limit) await endOfTurn();
      batch = { after: children.next, limit: LARGEST_BATCH };
    }
    return listed;
  }
}

function likePatterns(like: string): string[] {
  return like
    .toLowerCase()
    .split('|')
    .map((pattern) => pattern.trim().replaceAll('\\', '\\\\').replaceAll('*', '%'));
}
