import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Admitted } from '#lib/access';
import type { RegisteredTable } from '#lib/catalog';
import { LogMirror, mayBeInline, TableStore } from '#lib/catalog/internal';
import type { Snapshot } from '#lib/core';
import { expressionOf, isAlternative, type Subject } from '#lib/policy';
import { Database } from '#lib/store/internal';

const REMEMBERED_VERSIONS = 20_000;

/**
 * A copy gets its tags and masks just before it is committed or first read, so a log that was opened after admission
 * may hold data whose protection the admitted table lacks.
 */
@Injectable()
export class LateTags {
  /** For each version, a revision that has its tags: one that was confirmed after the version was seen. */
  private readonly taggedBy = new LRUCache<string, number>({ max: REMEMBERED_VERSIONS });

  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
  ) {}

  /** The admitted table with the tags that this version is due. It asks the database once for each version. */
  async addTo(
    { table, revision }: Admitted,
    snapshot: Snapshot,
    readers: readonly Subject[],
  ): Promise<RegisteredTable> {
    const { id } = table.securable;
    const awaited = await this.mirror.awaitTags(table, snapshot, readers);
    // A reader whom no tag can restrict has not waited for them, and so proves nothing for one who has.
    const key = `${id} ${snapshot.identity} ${awaited}`;
    if (revision >= (this.taggedBy.get(key) ?? Infinity)) return table;
    const { confirmed, later } = await this.database.read(async () => ({
      confirmed: this.database.revision,
      later: this.database.revision === revision ? undefined : (await this.tables.byIds([id]))[0],
    }));
    this.taggedBy.set(key, confirmed);
    return later ? withLateTags(table, later) : table;
  }
}

/** Only what a write brings with it is taken from the later state, and only in addition, which never widens access. */
function withLateTags(admitted: RegisteredTable, later: RegisteredTable): RegisteredTable {
  const masks = later.policies.flatMap((policy) =>
    policy.kind === 'COLUMN MASK' &&
    'sourceId' in policy &&
    policy.sourceId &&
    !admitted.policies.some(({ id }) => id === policy.id)
      ? policy
      : [],
  );
  const inline = later.policies.filter(
    (policy) =>
      mayBeInline(policy) &&
      !isAlternative(policy) &&
      !masks.some((mask) => mask === policy) &&
      !admitted.policies.some(
        (own) => own.id === policy.id && expressionOf(own)?.text === expressionOf(policy)?.text,
      ),
  );
  const added = [...masks, ...inline];
  const columns = new Map(admitted.columns.map((column) => [column.id, column]));
  for (const column of later.columns) {
    if (
      column.tags.size === 0 &&
      !added.some((policy) => 'columnId' in policy && policy.columnId === column.id)
    )
      continue;
    const earlier = columns.get(column.id) ?? column;
    columns.set(column.id, { ...earlier, tags: new Map([...column.tags, ...earlier.tags]) });
  }
  return {
    ...admitted,
    columns: [...columns.values()],
    policies: [...admitted.policies, ...added],
    sources: admitted.sources.map((source) =>
      withLateTags(
        source,
        later.sources.find(({ securable }) => securable.id === source.securable.id) ?? source,
      ),
    ),
  };
}
