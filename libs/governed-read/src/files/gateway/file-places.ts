import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { KeyCaller } from '#lib/identity';
import type { Servable } from '../servable.js';
import type { CommitIndex, Place, ServedCommit } from '../served-history.js';
import type { ServedTable } from '../served-table.js';
import { BucketTables } from './bucket-tables.js';
import type { LastingKey, TableRoot } from './keys.js';
import { ignoreUnavailable, viewEnded } from './snapshots.js';
import { VirtualLogs } from './virtual-logs.js';

const LOCATOR_DIGITS = 32;
const COMMITS_AT_ONCE = 16;
const VERSIONS_KEPT = 4;
const INDEXED_FILES = 500_000;
const IDLE = { ttl: 600_000, updateAgeOnGet: true };

type Naming = Pick<LastingKey, 'view'>;

const keyOf = ({ view }: Naming, id = ''): string => view + id.slice(0, LOCATOR_DIGITS);

/** Finds a version that holds a file, whose name says none. What it remembers only saves searching the log. */
@Injectable()
export class FilePlaces {
  private readonly files = new LRUCache<string, Place>({ max: 100_000, ...IDLE });
  /** The versions that were last served whole. */
  private readonly versions = new LRUCache<string, readonly number[]>({ max: 10_000, ...IDLE });
  private readonly indexes = new LRUCache<string, CommitIndex, () => Promise<CommitIndex>>({
    maxSize: INDEXED_FILES,
    sizeCalculation: ({ files }) => Math.min(files.size + 10, INDEXED_FILES),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: load }) => load(),
    ...IDLE,
  });

  constructor(
    private readonly tables: BucketTables,
    logs: VirtualLogs,
  ) {
    logs.onServe((table) => this.noteVersion(table));
  }

  noteCommit(
    table: ServedTable,
    before: ServedTable | undefined,
    { added, removed, isReshaped }: ServedCommit,
  ): void {
    const commit = table.version;
    if (before && isReshaped) {
      for (const whole of [before, table]) this.noteVersion(whole);
      return;
    }
    for (const { id } of added) this.files.set(keyOf(table.history!, id), { version: commit, commit });
    for (const { id } of removed) this.files.set(keyOf(table.history!, id), { version: commit - 1, commit });
  }

  /** Never "not found", which some engines take for a file to skip. */
  async tableOf(
    caller: KeyCaller,
    root: TableRoot,
    servable: Servable,
    key: LastingKey,
  ): Promise<ServedTable> {
    const locator = key.id.slice(0, LOCATOR_DIGITS);
    for await (const place of servable.kind === 'table' ? this.placesOf(caller, root, servable, key) : []) {
      const table = await this.tables.openNaming(caller, servable, place.version, key);
      const holder = await table?.history!.holding(locator, place.commit).catch(ignoreUnavailable);
      if (!holder) continue;
      if (place.commit === undefined) this.noteVersion(holder);
      else this.files.set(keyOf(key, key.id), place);
      return holder;
    }
    throw viewEnded(servable, `The file is not part of the table as ${caller.principalName} may see it now`);
  }

  private noteVersion({ history, version }: ServedTable): void {
    const known = history && (this.versions.get(keyOf(history)) ?? []);
    if (!known || known[0] === version) return;
    const others = known.filter((other) => other !== version);
    this.versions.set(keyOf(history), [version, ...others].slice(0, VERSIONS_KEPT));
  }

  /** The cheapest first. A file that is not in the latest version was removed, or renamed with the schema. */
  private async *placesOf(
    caller: KeyCaller,
    root: TableRoot,
    servable: Servable,
    key: LastingKey,
  ): AsyncIterable<Place> {
    if (root.version !== undefined) yield { version: root.version };
    const known = this.files.get(keyOf(key, key.id));
    const [last, ...others] = this.versions.get(keyOf(key)) ?? [];
    // Otherwise a query would open, and be audited at, every version that added one of its files.
    const prefersLast = last !== undefined && last >= (known?.version ?? 0);
    if (prefersLast) yield { version: last };
    if (known) yield known;
    if (last !== undefined && !prefersLast) yield { version: last };
    for (const version of others) yield { version };

    const latest = await this.tables.open(caller, servable);
    // This refuses the name of an earlier policy before any search.
    await this.tables.openNaming(caller, servable, latest.version, key);
    const history = latest.history!;
    const oldest = await history.oldestVersion();
    for (let to = latest.version; to > oldest;) {
      const from = Math.max(oldest + 1, to - (to % COMMITS_AT_ONCE));
      const { files, schemaEnds } = await this.indexes.forceFetch(`${history.id} ${from} ${to}`, {
        context: () => history.index(from, to),
      });
      yield* files.get(key.id.slice(0, LOCATOR_DIGITS)) ?? [];
      if (to === latest.version) yield { version: to };
      yield* schemaEnds;
      to = from - 1;
    }
    yield { version: oldest };
  }
}
