import { renameSync, writeFileSync } from 'node:fs';
import { mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Lake } from '#lib/catalog/internal';
import { readBuilt, type Rows, writeResult } from '#lib/core';
import { WeirError } from '#lib/errors';
import { type ByteRange, diskFailure } from '#lib/storage';
import { whileAllowed } from '../../running/while-allowed.js';
import { BuiltFile, sealBuiltFile } from '../built-file.js';
import { FairQueue } from '../fair-queue.js';
import type { FileNames } from '../file-names.js';
import { RewriteCache } from '../rewrite-cache.js';
import { forgetUnder, holdingOfView, RewriteFolder, REWRITES_AT_ONCE } from '../rewrite-folder.js';
import type { Holding } from '../rewrite-holders.js';
import { SharedWork, type Waiter } from '../shared-work.js';
import { resultFileId, type ResultPlace } from './result-ids.js';
import { type ViewVersion, ViewVersions } from './view-versions.js';

/** Before compression. */
export const FILE_BYTES = 128 * 2 ** 20;
const LISTED_IN_MEMORY = 20_000;
const RECHECK_MS = 3_600_000;

export interface ResultJob {
  readonly viewId: string;
  readonly version: ViewVersion;
  /** A digest of everything that determines the rows. */
  readonly name: string;
  readonly names: FileNames;
  readonly tables: readonly Holding[];
  rows(signal: AbortSignal): Rows;
  /** Throws once the reader's access has ended. The gateway has none here, since it confirms all its own work. */
  readonly confirm: (() => Promise<void>) | undefined;
}

export interface ResultEntry extends ResultPlace {
  readonly id: string;
  readonly stats: string;
}

type Result = readonly ResultEntry[];

interface Draft {
  readonly entry: ResultEntry;
  readonly file: string;
  readonly bytes: number;
}

const differs = (): WeirError =>
  new WeirError(
    'PERMISSION_DENIED',
    "The view's files did not come out as they did before, so it has a new version",
    {
      public: true,
      suggestion: 'Refresh the table in your engine, and query it again.',
    },
  );

/** The results of views, as files in this replica's rewrite cache. Each is computed whole, once for all who ask. */
@Injectable()
export class ViewResults {
  /** By the path of the result's list of files. */
  private readonly known = new LRUCache<string, Result>({
    maxSize: LISTED_IN_MEMORY,
    sizeCalculation: ({ length }) => Math.min(length + 1, LISTED_IN_MEMORY),
    ttl: RECHECK_MS,
  });
  /** An engine retries, and the result would differ again. */
  private readonly differing = new LRUCache<string, true>({ max: 1000 });
  private readonly computing: SharedWork<Result>;

  constructor(
    private readonly folder: RewriteFolder,
    private readonly cache: RewriteCache,
    private readonly versions: ViewVersions,
    private readonly lake: Lake,
  ) {
    // Not the folder's queue, where a few long queries would hold up every table's files.
    this.computing = new SharedWork(new FairQueue(REWRITES_AT_ONCE));
    folder.onDrop(async (prefix, reason) => {
      await this.computing.cancel(prefix, reason);
      forgetUnder(this.known, prefix);
    });
  }

  async list(job: ResultJob, waiter: Waiter): Promise<Result> {
    return this.known.get(this.listOf(job)) ?? (await this.load(job)) ?? this.compute(job, waiter);
  }

  async build(job: ResultJob, id: string, waiter: Waiter): Promise<void> {
    (await this.open(job, id, waiter)).close();
  }

  async *read(job: ResultJob, id: string, range: ByteRange, waiter: Waiter): AsyncIterable<Uint8Array> {
    const built = await this.open(job, id, waiter);
    const read = (part: ByteRange): AsyncIterable<Uint8Array> => built.read(part);
    try {
      yield* readBuilt(built.layout, built.layout.size, range, { source: read, built: read });
    } finally {
      built.close();
    }
  }

  private async open(job: ResultJob, id: string, waiter: Waiter): Promise<BuiltFile> {
    const file = this.fileOf(job, id);
    for (let isHit = true; ; isHit = false) {
      const built = BuiltFile.open(file);
      if (built) {
        if (isHit) this.cache.counts.hits++;
        this.folder.keep(file, built.size);
        this.folder.touch(this.listOf(job));
        return built;
      }
      if (!(await this.compute(job, waiter)).some((entry) => entry.id === id)) throw differs();
    }
  }

  private async load(job: ResultJob): Promise<Result | undefined> {
    const list = this.listOf(job);
    // Whatever is missing or cut short is computed again.
    const result = await readFile(list, 'utf8')
      .then((text) => JSON.parse(text) as Result)
      .catch(() => undefined);
    if (!result || !(await this.isAgreed(job, result))) return undefined;
    if (this.folder.isEnrolled(holdingOfView(job.viewId))) this.known.set(list, result);
    return result;
  }

  /** A reader whose access ends stops waiting, and the query ends with the last who waits. */
  private compute(job: ResultJob, waiter: Waiter): Promise<Result> {
    if (!job.confirm) return this.join(job, waiter);
    const { principalId, signal = new AbortController().signal } = waiter;
    return whileAllowed(job.confirm, signal, (ending) => this.join(job, { principalId, signal: ending }));
  }

  private async join(job: ResultJob, waiter: Waiter): Promise<Result> {
    const list = this.listOf(job);
    if (this.differing.has(list)) throw differs();
    return this.computing.join(list, waiter, async (signal) => {
      await this.folder.enrolView(job.viewId, job.tables, signal);
      const staging = await mkdtemp(path.join(await this.lake.house.scratchFolder(), 'view-')).catch(failed);
      try {
        const drafts = await this.write(job, staging, signal);
        const result = drafts.map(({ entry }) => entry);
        if (!(await this.isAgreed(job, result))) {
          await this.versions.supersede(job.viewId, job.version);
          this.differing.set(list, true);
          throw differs();
        }
        signal.throwIfAborted();
        this.folder.requireMarks(job.viewId, job.tables);
        this.store(job, drafts, result);
        return result;
      } finally {
        await rm(staging, { recursive: true, force: true });
      }
    });
  }

  private async write(
    { name, names, rows }: ResultJob,
    staging: string,
    signal: AbortSignal,
  ): Promise<Draft[]> {
    const drafts: Draft[] = [];
    let room = this.folder.capacity;
    await writeResult(rows(signal), FILE_BYTES, async ({ draft, layout, rowCount, stats, checksum }) => {
      const place = { index: drafts.length, size: layout.size, rowCount };
      const id = resultFileId(names, name, place, checksum);
      const file = path.join(staging, id);
      await rename(draft, file).catch(failed);
      const bytes = await sealBuiltFile(file, layout).catch(failed);
      drafts.push({ entry: { ...place, id, stats }, file, bytes });
      room -= bytes;
      // Its own files would evict each other, and every read would compute it again.
      if (room < 0) {
        throw new WeirError('LIMIT_EXCEEDED', "The view's result is larger than the server's rewrite cache", {
          public: true,
          suggestion: 'Narrow the view, store it as a table, or raise --rewrite-cache.',
        });
      }
    });
    return drafts;
  }

  /** Synchronous, so that nothing lands in a folder that is being purged. */
  private store(job: ResultJob, drafts: readonly Draft[], result: Result): void {
    const list = this.listOf(job);
    const text = Buffer.from(JSON.stringify(result));
    try {
      writeFileSync(list, text, { mode: 0o600 });
      this.folder.keep(list, text.length);
      for (const { entry, file, bytes } of drafts) {
        renameSync(file, this.fileOf(job, entry.id));
        this.folder.keep(this.fileOf(job, entry.id), bytes);
      }
    } catch (error) {
      failed(error);
    }
    this.cache.counts.rewrites += drafts.length;
    this.known.set(list, result);
  }

  private isAgreed({ viewId, version, name, names }: ResultJob, result: Result): Promise<boolean> {
    return this.versions.agreesOn(viewId, version.version, name, names.recipe(['result', result]));
  }

  /** It has the room of a table's counts, so that files do not evict it. */
  private listOf({ viewId, name }: ResultJob): string {
    return this.folder.pathOf(holdingOfView(viewId), `${name}.counts`);
  }

  private fileOf({ viewId }: ResultJob, id: string): string {
    return this.folder.pathOf(holdingOfView(viewId), `${id}.parquet`);
  }
}

function failed(error: unknown): never {
  throw diskFailure(error);
}
