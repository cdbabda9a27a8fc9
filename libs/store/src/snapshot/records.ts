import { BucketMap } from './bucket-map.js';
import type { SnapshotPart, SnapshotRecord } from './snapshot-part.js';

const NONE: readonly never[] = [];

/** The records of one part at one revision. What a change does not touch keeps its identity. */
export class Records<Row extends SnapshotRecord> {
  constructor(
    private readonly part: SnapshotPart<Row>,
    private readonly byId = new BucketMap<Row>(),
    private readonly indexes: ReadonlyMap<string, BucketMap<Row[]>> = new Map(
      Object.keys(part.indexes ?? {}).map((name) => [name, new BucketMap()]),
    ),
  ) {}

  get(id: string): Row | undefined {
    return this.byId.get(id);
  }

  /** Those with this key in an index, in no particular order. */
  where(index: string, key: string): readonly Row[] {
    if (!this.part.indexes?.[index]) throw new Error(`The ${this.part.name} have no index ${index}`);
    return this.indexes.get(index)?.get(key) ?? NONE;
  }

  /** Adds those that it lacks, without a copy. Only while the snapshot is being loaded, and so has no reader. */
  fill(records: readonly Row[]): void {
    const missing = records.filter(({ id }) => !this.get(id));
    for (const record of missing) this.byId.setInPlace(record.id, record);
    for (const [name, { keyOf }] of Object.entries(this.part.indexes ?? {})) {
      const index = this.indexes.get(name)!;
      for (const record of missing) {
        const key = keyOf(record);
        if (key !== null && !index.get(key)?.push(record)) index.setInPlace(key, [record]);
      }
    }
  }

  /** A copy without the records that have these ids, and with the given ones. */
  with(ids: readonly string[], added: readonly Row[]): Records<Row> {
    const changed = new Map<string, Row | undefined>(ids.map((id) => [id, undefined]));
    for (const record of added) changed.set(record.id, record);
    const removed = new Set([...changed.keys()].flatMap((id) => this.get(id) ?? []));

    const indexes = Object.entries(this.part.indexes ?? {}).map(([name, { keyOf }]) => {
      const additions = new Map<string | null, Row[]>();
      for (const record of removed) additions.set(keyOf(record), []);
      for (const record of added) {
        const key = keyOf(record);
        if (!additions.get(key)?.push(record)) additions.set(key, [record]);
      }
      const entries: [string, Row[] | undefined][] = [];
      for (const [key, records] of additions) {
        if (key === null) continue;
        const before = this.where(name, key);
        const kept = removed.size === 0 ? before : before.filter((record) => !removed.has(record));
        entries.push([key, kept.length + records.length > 0 ? kept.concat(records) : undefined]);
      }
      return [name, this.indexes.get(name)!.with(entries)] as const;
    });
    return new Records(this.part, this.byId.with(changed), new Map(indexes));
  }
}
