import { Injectable } from '@nestjs/common';
import { hasCode } from '#lib/errors';
import { compareScalars, likeAny, Types } from '#lib/expr';
import { PRINCIPAL_RECORDS } from '#lib/identity';
import { containersOf, METASTORE_ID, type Securable, type SecurableKind } from '#lib/policy';
import type { Target } from '#lib/sql';
import { originOf, providerOf, spellAmong } from '#lib/storage';
import { isPlainKey, type Eventually, type RecordLookup } from '#lib/store';
import { Database } from '#lib/store/internal';
import {
  childrenKey,
  nameKey,
  SECURABLE_RECORDS,
  securablesFrom,
  type SecurableRecord,
  type StoredSecurable,
} from './securable-records.js';
import { requireFullName } from './target.js';

export type { StoredSecurable };

interface InMemory {
  readonly records: RecordLookup<SecurableRecord>;
  readonly convert: (record: SecurableRecord) => StoredSecurable;
}

/** Securables of one kind in one container, in order of name. A listing converts only those that it shows. */
export interface Siblings {
  readonly records: readonly SecurableRecord[];
  readonly convert: (record: SecurableRecord) => StoredSecurable;
  /** The name after which more may follow. */
  readonly next: string | undefined;
}

export interface ChildrenRequest {
  readonly after: string;
  readonly limit: number;
  readonly patterns?: readonly string[] | undefined;
  readonly prefix?: string | undefined;
  /** Leaves out of a block in memory what the caller would discard. A block keeps its identity until it changes. */
  readonly narrow?: ((block: Block) => Block) | undefined;
}

type Block = readonly SecurableRecord[];

const BLOCK_SIZE = 1000;
/** Longer patterns can be costly, so they are not matched on the event loop. */
const LONGEST_LIKE_IN_MEMORY = 100;

const compareNames = (a: string, b: string): number => compareScalars(Types.string, a, b);
const sortedBlocks = new WeakMap<readonly SecurableRecord[], readonly Block[]>();

/** Loads securables with their containers. It checks no access. */
@Injectable()
export class SecurableStore {
  constructor(private readonly database: Database) {
    database.keepInMemory(SECURABLE_RECORDS);
  }

  byName({ kind, name }: Target): Eventually<StoredSecurable | undefined> {
    requireFullName({ kind, name });
    if (kind === 'METASTORE') return this.byId(METASTORE_ID);
    const names = name.map((part) => part.toLowerCase());
    const levels = [...containersOf(kind), kind];
    const memory = this.inMemory('name', names);
    if (memory) {
      const record = levels.reduce(
        (parent, level, index) =>
          parent && memory.records.where('name', nameKey(parent.id, level, names[index]!))[0],
        memory.records.get(METASTORE_ID),
      );
      return record && memory.convert(record);
    }
    const id = levels.reduce(
      (parent, level, index) =>
        `(SELECT id FROM securables WHERE parent_id = ${parent} AND kind = '${level}' AND name = $${index + 1})`,
      `'${METASTORE_ID}'`,
    );
    return this.where(`id = ${id}`, names).then(([found]) => found);
  }

  /** Like `byName`, but tables and views share their names. */
  async holderOf({ kind, name }: Target): Promise<StoredSecurable | undefined> {
    const other = kind === 'TABLE' ? 'VIEW' : kind === 'VIEW' ? 'TABLE' : undefined;
    return (await this.byName({ kind, name })) ?? (other && this.byName({ kind: other, name }));
  }

  async byId(id: string): Promise<StoredSecurable | undefined> {
    return (await this.byIds([id]))[0];
  }

  /** Those that exist, in no particular order. */
  async byIds(ids: readonly string[]): Promise<StoredSecurable[]> {
    if (ids.length === 0) return [];
    const memory = this.inMemory('id', ids);
    if (!memory) return this.where('id = ANY($1::uuid[])', [ids]);
    return [...new Set(ids)].flatMap((id) => memory.records.get(id) ?? []).map(memory.convert);
  }

  /** At most `limit` children of that kind whose names come after `after`. There may be fewer, and still a `next`. */
  async childrenOf(
    parent: Securable,
    kind: SecurableKind,
    { after, limit, patterns, prefix = '', narrow }: ChildrenRequest,
  ): Promise<Siblings> {
    const like = patterns?.join('|') ?? '';
    const memory = this.inMemory('name', [after, like]);
    if (!memory || like.length > LONGEST_LIKE_IN_MEMORY) {
      const condition = `parent_id = $1 AND kind = $2 AND name > $3 AND ($5::text[] IS NULL OR name LIKE ANY($5))
        AND name >= $6 AND starts_with(name, $6) ORDER BY name LIMIT $4`;
      const { records, convert } = await this.query(condition, [
        parent.id,
        kind,
        after,
        limit,
        patterns ?? null,
        prefix,
      ]);
      records.sort((a, b) => compareNames(a.name, b.name));
      return { records, convert, next: records[limit - 1]?.name };
    }
    const blocks = blocksOf(memory.records.where('children', childrenKey(parent.id, kind)));
    const isAhead = (name: string): boolean =>
      compareNames(name, after) > 0 && compareNames(name, prefix) >= 0;
    const block = blocks.find((each) => isAhead(each.at(-1)!.name));
    if (!block) return { records: [], convert: memory.convert, next: undefined };
    const sorted = narrow?.(block) ?? block;
    const start = firstWhere(sorted, isAhead);
    const batch = sorted.slice(start, start + limit);
    const matches = patterns && likeAny(patterns);
    const next = (batch[limit - 1] ?? (block === blocks.at(-1) ? undefined : block.at(-1)))?.name;
    return {
      records: batch.filter(({ name }) => name.startsWith(prefix) && (!matches || matches(name))),
      convert: memory.convert,
      next: next?.startsWith(prefix) ? next : undefined,
    };
  }

  /**
   * A canonical URL that names its store only in part, such as `az://container/t`, as the external locations spell
   * it. One that can mean several stays as it is, and so lies in none: an error here would tell that they exist.
   */
  async spelled(url: string): Promise<string> {
    if (!providerOf(url)?.mayMean) return url;
    const origins = await this.database.cached('external origins', async () => {
      const rows = await this.database.query<{ location: string }>(
        'SELECT location FROM external_locations JOIN securables USING (id) WHERE location IS NOT NULL',
      );
      return [...new Set(rows.map(({ location }) => originOf(location)))];
    });
    try {
      return spellAmong(url, origins);
    } catch (error) {
      if (hasCode(error, 'INVALID_ARGUMENT')) return url;
      throw error;
    }
  }

  /** Those of the given kinds whose location is the URL or a folder above it. */
  async containing(url: string, kinds: readonly SecurableKind[]): Promise<StoredSecurable[]> {
    const folders = foldersDownTo(url);
    const memory = this.inMemory('location', [url]);
    if (!memory) return this.where('kind = ANY($1) AND location = ANY($2)', [kinds, folders]);
    return [...new Set(folders)]
      .flatMap((folder) => memory.records.where('location', folder))
      .filter(({ kind }) => kinds.includes(kind))
      .map(memory.convert);
  }

  /** One of the given kinds that lies strictly below the URL, if there is any. */
  async anyBelow(url: string, kinds: readonly SecurableKind[]): Promise<StoredSecurable | undefined> {
    const folder = url.replace(/\/$/, '');
    // In byte order, "0" comes right after "/".
    return (
      await this.where('kind = ANY($1) AND location > $2 AND location < $3 LIMIT 1', [
        kinds,
        `${folder}/`,
        `${folder}0`,
      ])
    )[0];
  }

  private inMemory(field: string, keys: readonly string[]): InMemory | undefined {
    const records = this.database.inMemory(SECURABLE_RECORDS);
    const principals = this.database.inMemory(PRINCIPAL_RECORDS);
    if (!records || !principals || !keys.every((key) => isPlainKey(field, key))) return undefined;
    const convert = securablesFrom({
      record: (id) => records.get(id),
      ownerName: ({ ownerId }) => principals.get(ownerId)?.name,
    });
    return { records, convert };
  }

  private async where(condition: string, parameters: unknown[]): Promise<StoredSecurable[]> {
    const { records, convert } = await this.query(condition, parameters);
    return records.map(convert);
  }

  private async query(
    condition: string,
    parameters: unknown[],
  ): Promise<{ records: SecurableRecord[]; convert: Siblings['convert'] }> {
    const rows = await this.database.query<SecurableRecord & { ownerName: string; wanted: boolean }>(
      `WITH wanted AS (SELECT id, parent_id FROM securables WHERE ${condition}),
            needed AS (SELECT id, true AS wanted FROM wanted
                       UNION SELECT parent_id, false FROM wanted
                       UNION SELECT (SELECT parent_id FROM securables WHERE id = wanted.parent_id), false FROM wanted)
       SELECT o.*, (SELECT name FROM principals WHERE id = o."ownerId") AS "ownerName", needed.wanted
       FROM needed JOIN (${SECURABLE_RECORDS.query}) o USING (id)`,
      parameters,
    );
    const byId = new Map(rows.map((row) => [row.id, row]));
    const convert = securablesFrom({
      record: (id) => byId.get(id),
      ownerName: ({ id }) => byId.get(id)?.ownerName,
    });
    return { records: rows.filter(({ wanted }) => wanted), convert };
  }
}

function blocksOf(children: readonly SecurableRecord[]): readonly Block[] {
  const known = sortedBlocks.get(children);
  if (known) return known;
  const sorted = children.toSorted((a, b) => compareNames(a.name, b.name));
  const blocks = Array.from({ length: Math.ceil(sorted.length / BLOCK_SIZE) }, (_, index) =>
    sorted.slice(index * BLOCK_SIZE, (index + 1) * BLOCK_SIZE),
  );
  sortedBlocks.set(children, blocks);
  return blocks;
}

function firstWhere(sorted: readonly SecurableRecord[], isAhead: (name: string) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isAhead(sorted[middle]!.name)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function foldersDownTo(url: string): string[] {
  const ends = [...url.matchAll(/\//g)].map(({ index }) => index);
  return [...ends.map((end) => url.slice(0, end)), 'file:///', url].filter((folder) =>
    url.startsWith(folder),
  );
}
