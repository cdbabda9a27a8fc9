import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { CATALOG_OPTIONS, type CatalogOptions } from '#lib/catalog';
import { Lake } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { diskFailure } from '#lib/storage';
import { CACHE_FOLDER, Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import { FairQueue } from './fair-queue.js';
import { RewriteHolders, type Holder, type Holding } from './rewrite-holders.js';

const DEFAULT_CAPACITY = 10 * 2 ** 30;
/** Counts have room of their own, so that one pass over a big table does not evict them. */
const COUNTS_SHARE = 1 / 8;
const SWEEP_INTERVAL_MS = 2000;
const REPORT_INTERVAL_MS = 3_600_000;
const PURGE_WAIT_MS = 15_000;
const PURGE_POLL_MS = 100;
const HOLDING_FOLDER = /^rewritten-([\da-f-]{36})-(\d+)$/;
/** An empty file in a table's folder, named for a view whose folder must go when this one does. */
const VIEW_MARK = '.view';
/** Each takes a thread of libuv's pool, half of which is left to queries. */
export const REWRITES_AT_ONCE = Math.max(
  1,
  Math.min(availableParallelism(), (Number(process.env['UV_THREADPOOL_SIZE']) || 4) >> 1),
);

/** A view has no epochs of its own: its files go when those of any table that it reads do. */
export const holdingOfView = (viewId: string): Holding => ({ tableId: viewId, epoch: 0 });

type Files = LRUCache<string, { readonly size: number }>;

/** Ends the work on the paths that begin so, and forgets what it knows of them. */
type Dropper = (prefix: string, reason: Error) => Promise<void>;

const purged = (): WeirError =>
  new WeirError('STORAGE_UNAVAILABLE', "The table's cached files were purged meanwhile", {
    public: true,
    suggestion: 'Try again.',
  });

/**
 * The folder of this replica's counts and built files, with a subfolder for each table and epoch. It outlasts the
 * process, stays within its size, and loses what belongs to purged and dropped tables.
 */
@Injectable()
export class RewriteFolder implements OnApplicationBootstrap {
  /** For all work that fills the folder. */
  readonly queue = new FairQueue(REWRITES_AT_ONCE);
  private readonly root: string;
  private readonly built: Files;
  private readonly counts: Files;
  /** By their folder. The database knows of these. */
  private readonly enrolled = new Map<string, Holding>();
  private readonly droppers: Dropper[] = [];

  constructor(
    @Inject(CATALOG_OPTIONS) { dataDirectory, rewriteCacheBytes = DEFAULT_CAPACITY }: CatalogOptions,
    database: Database,
    private readonly lake: Lake,
    private readonly holders: RewriteHolders,
  ) {
    this.root = path.resolve(dataDirectory, CACHE_FOLDER, 'rewrites');
    this.built = filesWithin(rewriteCacheBytes * (1 - COUNTS_SHARE));
    this.counts = filesWithin(rewriteCacheBytes * COUNTS_SHARE);
    lake.house.disk.addCache(() => (this.built.pop() ?? this.counts.pop()) !== undefined);
    const timers = [
      new Periodic('Removing purged rewrites', SWEEP_INTERVAL_MS, () => this.sweep()),
      new Periodic('Reporting cached rewrites', REPORT_INTERVAL_MS, () => holders.report(this.root, true)),
    ];
    database.beforeClose(async () => {
      await Promise.all(timers.map((timer) => timer.stop()));
      await this.drop('', new WeirError('STORAGE_UNAVAILABLE', 'The server is stopping', { public: true }));
      // A record that stays as it is only makes a purge wait.
      await holders.report(this.root, false).catch(() => undefined);
    });
  }

  /** Before the first request, so that what was purged while this replica was down is never served. */
  async onApplicationBootstrap(): Promise<void> {
    // Opening the scratch folder removes those of crashed servers, with their unfinished files.
    if (existsSync(path.dirname(this.root))) await this.lake.house.scratchFolder().catch(() => undefined);
    await this.holders.releaseVanished();
    for (const name of existsSync(this.root) ? await readdir(this.root) : []) {
      const [, tableId, epoch] = HOLDING_FOLDER.exec(name) ?? [];
      if (tableId) this.enrolled.set(path.join(this.root, name, path.sep), { tableId, epoch: Number(epoch) });
    }
    await this.holders.record(this.root, [...this.enrolled.values()]);
    await this.holders.report(this.root, true);
    await this.sweep();
    await this.adoptFiles();
  }

  get bytes(): number {
    return [...this.built.values(), ...this.counts.values()].reduce((sum, { size }) => sum + size, 0);
  }

  /** For built files. */
  get capacity(): number {
    return this.built.maxSize;
  }

  onDrop(dropper: Dropper): void {
    this.droppers.push(dropper);
  }

  pathOf({ tableId, epoch }: Holding, name = ''): string {
    return path.join(this.root, `rewritten-${tableId}-${epoch}`, path.sep, name);
  }

  /** Comes before anything of the table is kept. Nothing else makes its folder, so a late write fails. */
  async enrol(holding: Holding, signal: AbortSignal): Promise<void> {
    const folder = this.pathOf(holding);
    if (this.enrolled.has(folder) && existsSync(folder)) return;
    makeFolder(this.root);
    if (!(await this.holders.enrol(holding, this.root))) throw purged();
    signal.throwIfAborted();
    this.enrolled.set(folder, { tableId: holding.tableId, epoch: holding.epoch });
    makeFolder(folder);
  }

  /** Comes before anything that a view has computed from these tables is kept. */
  async enrolView(viewId: string, tables: readonly Holding[], signal: AbortSignal): Promise<void> {
    for (const table of tables) {
      await this.enrol(table, signal);
      // Synchronous, so that a purge either finds the mark or is noticed here.
      if (!this.isEnrolled(table)) throw purged();
      try {
        writeFileSync(this.pathOf(table, viewId + VIEW_MARK), '', { mode: 0o600, flush: true });
      } catch (error) {
        throw diskFailure(error);
      }
    }
    await this.enrol(holdingOfView(viewId), signal);
  }

  /** Throws where a table's folder has been cleared since `enrolView`, also by a replica that shares it. */
  requireMarks(viewId: string, tables: readonly Holding[]): void {
    if (!tables.every((table) => existsSync(this.pathOf(table, viewId + VIEW_MARK)))) throw purged();
  }

  isEnrolled(holding: Holding): boolean {
    return this.enrolled.has(this.pathOf(holding));
  }

  /** Notes a file's size and use. One that is larger than the cache stays until the next one comes. */
  keep(file: string, size: number): void {
    this.filesLike(file).set(file, { size });
  }

  touch(file: string): void {
    this.filesLike(file).get(file);
  }

  remove(file: string): void {
    if (!this.filesLike(file).delete(file)) rmSync(file, { force: true });
  }

  async purge(tableId: string, waitMs = PURGE_WAIT_MS): Promise<Holder[]> {
    await this.holders.beginEpoch(tableId);
    for (const deadline = Date.now() + waitMs; ; await sleep(PURGE_POLL_MS)) {
      await this.sweep();
      await this.holders.releaseVanished();
      const left = await this.holders.outdatedHoldersOf(tableId);
      if (!left.some(({ running }) => running) || Date.now() >= deadline)
        return left.map(({ host, folder }) => ({ host, folder }));
    }
  }

  private filesLike(file: string): Files {
    return file.endsWith('.counts') ? this.counts : this.built;
  }

  private async adoptFiles(): Promise<void> {
    const found: { file: string; size: number; time: number }[] = [];
    for (const folder of this.enrolled.keys()) {
      const names = (await namesIn(folder)).filter((name) => !name.endsWith(VIEW_MARK));
      const adopt = async (file: string): Promise<void> => {
        const stats = await stat(file).catch(() => undefined);
        if (stats) found.push({ file, size: stats.size, time: stats.mtimeMs });
      };
      await Promise.all(names.map((name) => adopt(folder + name)));
    }
    for (const { file, size } of found.sort((a, b) => a.time - b.time)) this.keep(file, size);
  }

  private async sweep(): Promise<void> {
    if (this.enrolled.size === 0 && !existsSync(this.root)) return;
    for (const holding of await this.holders.outdatedIn(this.root, [...this.enrolled.values()]))
      await this.clear(holding);
  }

  private async clear(holding: Holding): Promise<void> {
    const folder = this.pathOf(holding);
    await this.drop(folder, purged());
    for (const name of await namesIn(folder))
      if (name.endsWith(VIEW_MARK)) await this.clear(holdingOfView(path.basename(name, VIEW_MARK)));
    await rm(folder, { recursive: true, force: true });
    for (const files of [this.built, this.counts]) forgetUnder(files, folder);
    await this.holders.release(this.root, holding);
  }

  private async drop(prefix: string, reason: Error): Promise<void> {
    forgetUnder(this.enrolled, prefix);
    await Promise.all(this.droppers.map((dropper) => dropper(prefix, reason)));
  }
}

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

export function forgetUnder(
  cache: { keys(): Iterable<string>; delete(key: string): unknown },
  prefix: string,
): void {
  for (const key of Array.from(cache.keys())) if (key.startsWith(prefix)) cache.delete(key);
}

/** Removal is synchronous, so that it cannot overtake a rebuild. A reader keeps the file that it has opened. */
function filesWithin(bytes: number): Files {
  const maxSize = Math.max(1, Math.floor(bytes));
  return new LRUCache({
    maxSize,
    sizeCalculation: ({ size }) => Math.min(Math.max(1, size), maxSize),
    noDisposeOnSet: true,
    dispose: (_, file) => rmSync(file, { force: true }),
  });
}

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw diskFailure(error);
  }
}
