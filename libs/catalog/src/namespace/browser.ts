import { setImmediate as endOfTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { compareScalars, Types } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import type { SecurableKind } from '#lib/policy';
import type { Name, Target } from '#lib/sql';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { infoOf, type SecurableInfo } from './securable-info.js';
import { SecurableStore } from './securable-store.js';
import { parentOf } from './target.js';

export interface Listing {
  readonly kind: Exclude<SecurableKind, 'METASTORE'>;
  /** The catalog of schemas, or the schema of tables or volumes. */
  readonly parent?: Name | undefined;
  /** `*` and `%` stand for any text, and `|` separates alternatives. */
  readonly like?: string | undefined;
  /** Lists views among the tables. */
  readonly withViews?: boolean | undefined;
}

const LARGEST_BATCH = 1000;

/** Finds and lists the securables that a caller may see. */
@Injectable()
export class Browser {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
  ) {}

  get(caller: Caller, target: Target): Promise<SecurableInfo> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) =>
      infoOf(await this.authorizer.see(subject, target)),
    );
  }

  /** In order of name. */
  list(
    caller: Caller,
    { kind, parent: parentName = [], like, withViews }: Listing,
    page: PageRequest,
  ): Promise<Page<SecurableInfo>> {
    return this.gatekeeper.read(caller, 'LIST', async (subject) => {
      const parent = await this.authorizer.see(subject, parentOf({ kind, name: [...parentName, ''] }));
      const { limit, after: start = '' } = pageBounds(page);
      const patterns = like === undefined ? undefined : likePatterns(like);
      const listed = await this.children(parent, kind, { start, limit, patterns });
      if (withViews && kind === 'TABLE') {
        listed.push(...(await this.children(parent, 'VIEW', { start, limit, patterns })));
        listed.sort((a, b) => compareScalars(Types.string, a.name, b.name));
      }
      return toPage(listed, limit, ({ name }) => name);
    });
  }

  /** The first visible ones, and one more than `limit` if there are more. */
  private async children(
    parent: StoredAccess,
    kind: Listing['kind'],
    { start, limit, patterns }: { start: string; limit: number; patterns: string[] | undefined },
  ): Promise<SecurableInfo[]> {
    const { subject } = parent;
    const narrow = this.authorizer.narrowingIn(parent, kind);
    const listed: SecurableInfo[] = [];
    let batch = { after: start, limit: limit + 1 };
    while (listed.length <= limit) {
      const children = await this.securables.childrenOf(parent.securable, kind, {
        ...batch,
        patterns,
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
