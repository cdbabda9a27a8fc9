import { LRUCache } from 'lru-cache';
import { CrawlFilter } from './crawl-filter.js';
import type { Records } from './records.js';
import type { SnapshotPart, SnapshotRecord } from './snapshot-part.js';
import type { Snapshot } from './snapshot.js';

export type RecordLookup<Row extends SnapshotRecord> = Pick<Records<Row>, 'get' | 'where'>;

interface Lookup {
  readonly part: SnapshotPart;
  /** Undefined for a lookup by id. */
  readonly index: string | undefined;
  readonly key: string;
  readonly found: unknown;
}

/** All that one computation has looked up in the snapshot, with what it did not find. */
export class Dependencies {
  private readonly lookups: Lookup[] = [];
  /** The time from which the result may differ although no record has changed. */
  until = Infinity;

  watch<Row extends SnapshotRecord>(part: SnapshotPart<Row>, records: Records<Row>): RecordLookup<Row> {
    const note = <Found>(index: string | undefined, key: string, found: Found): Found => {
      this.lookups.push({ part, index, key, found });
      return found;
    };
    return {
      get: (id) => note(undefined, id, records.get(id)),
      where: (index, key) => note(index, key, records.where(index, key)),
    };
  }

  get count(): number {
    return this.lookups.length;
  }

  /** Records are immutable, so the same objects mean the same result. */
  areUnchangedIn(snapshot: Snapshot): boolean {
    return this.lookups.every(({ part, index, key, found }) => {
      const records = snapshot.recordsOf(part);
      return found === (index === undefined ? records?.get(key) : records?.where(index, key));
    });
  }
}

interface Entry<Value> {
  readonly value: Value;
  readonly argument: unknown;
  readonly dependencies: Dependencies;
  /** The revision at which the dependencies were last compared. */
  revisionId: string;
}

const LOOKUP_BYTES = 100;

/** Results of `Database.memoized`. Each lasts until a record that it was computed from changes. */
export class Memo<Value extends object> {
  private readonly usedOnce: LRUCache<string, Entry<Value>>;
  /** Kept apart, so that a crawl over the whole catalog does not push out what is in steady use. */
  private readonly reused: LRUCache<string, Entry<Value>>;
  private readonly newcomers: CrawlFilter<string>;

  /** `maxBytes` holds for each of the two kinds. `bytesOf` is an estimate. */
  constructor({ maxBytes, bytesOf }: { maxBytes: number; bytesOf: (value: Value) => number }) {
    const limits = {
      maxSize: maxBytes,
      sizeCalculation: ({ value, dependencies }: Entry<Value>) =>
        bytesOf(value) + dependencies.count * LOOKUP_BYTES,
    };
    this.usedOnce = new LRUCache(limits);
    this.reused = new LRUCache(limits);
    this.newcomers = new CrawlFilter(this.usedOnce);
  }

  get(snapshot: Snapshot, key: string, argument: unknown): Value | undefined {
    const entry = this.reused.get(key) ?? this.promote(key);
    if (!entry || entry.argument !== argument || Date.now() >= entry.dependencies.until) return undefined;
    if (entry.revisionId !== snapshot.revision.id) {
      if (!entry.dependencies.areUnchangedIn(snapshot)) return undefined;
      entry.revisionId = snapshot.revision.id;
    }
    return entry.value;
  }

  /** To be asked once, before a result is computed. */
  admits(key: string): boolean {
    return this.reused.has(key) || this.newcomers.admits(key);
  }

  set(snapshot: Snapshot, key: string, entry: Omit<Entry<Value>, 'revisionId'>): void {
    const { value, argument, dependencies } = entry;
    if (Date.now() >= dependencies.until) return;
    const entries = this.reused.has(key) ? this.reused : this.usedOnce;
    entries.set(key, { value, argument, dependencies, revisionId: snapshot.revision.id });
  }

  private promote(key: string): Entry<Value> | undefined {
    const entry = this.usedOnce.peek(key);
    if (!entry) return undefined;
    this.usedOnce.delete(key);
    this.reused.set(key, entry);
    return entry;
  }
}
