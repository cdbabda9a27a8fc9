import { hash, randomUUID } from 'node:crypto';
import { renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Lake } from '#lib/catalog/internal';
import {
  buildFile,
  labelledLayoutOf,
  readBuilt,
  readLabelled,
  type BuildOptions,
  type FileLabels,
  type FileSpec,
  type LabelledLayout,
} from '#lib/core';
import { WeirError } from '#lib/errors';
import { collect, diskFailure, returnChunk, type ByteRange } from '#lib/storage';
import { BuiltFile, sealBuiltFile, type Sealed } from './built-file.js';
import { FairQueue } from './fair-queue.js';
import { forgetUnder, RewriteFolder, REWRITES_AT_ONCE } from './rewrite-folder.js';
import { RewriteHolders, type Holder, type Holding } from './rewrite-holders.js';
import { SharedWork, type Waiter } from './shared-work.js';

const LAYOUTS_BYTES = 32 * 2 ** 20;
/** The pieces of a range up to this size go out in one write, since each write costs more than copying them. */
const JOINED_BYTES = 256 * 2 ** 10;

export interface BuildJob extends Holding {
  /** A digest of everything that determines the file's content. */
  readonly name: string;
  /** As declared. */
  readonly size: number;
  readonly spec: FileSpec;
  readonly options: Pick<BuildOptions, 'hashKey' | 'outsideRoots'>;
  /** Where it is served with labels, and then at this size. They are added to the same built file. */
  readonly labelled?: { readonly labels: FileLabels; readonly size: number } | undefined;
}

/** The visible rows do not fit the size that was estimated for them. The table's next listing measures them. */
export class Overflow extends WeirError {
  constructor() {
    super(
      'PERMISSION_DENIED',
      'The file is larger than it was listed, and has been given a new name and size',
      {
        suggestion: 'Refresh the table in your engine, and query it again.',
      },
    );
  }
}

/** This replica's built files. Each is built when it is first read, and the least recently used go first. */
@Injectable()
export class RewriteCache {
  /** How many files this replica has built, and how many requests found theirs built. */
  readonly counts = { rewrites: 0, hits: 0 };
  private readonly building: SharedWork<void>;
  /** An engine retries, and the same build would overflow again. */
  private readonly overflowed = new LRUCache<string, true>({ max: 10_000 });
  private readonly layouts = new LRUCache<string, Sealed>({
    maxSize: LAYOUTS_BYTES,
    sizeCalculation: ({ layout, size }, file) => file.length + size - layout.builtBytes,
  });
  private readonly labelled = new LRUCache<string, LabelledLayout>({
    maxSize: LAYOUTS_BYTES,
    sizeCalculation: ({ footer, constants }, key) => key.length + footer.length + constants.length,
  });

  constructor(
    private readonly folder: RewriteFolder,
    private readonly holders: RewriteHolders,
    private readonly lake: Lake,
  ) {
    // While some builds compute in the folder's queue, as many again wait for storage or the disk.
    this.building = new SharedWork(new FairQueue(2 * REWRITES_AT_ONCE));
    folder.onDrop(async (prefix, reason) => {
      await this.building.cancel(prefix, reason);
      for (const kept of [this.layouts, this.labelled]) forgetUnder(kept, prefix);
    });
  }

  /** On disk, with the counts. */
  get bytes(): number {
    return this.folder.bytes;
  }

  async build(job: BuildJob, waiter: Waiter): Promise<void> {
    (await this.open(job, waiter)).close();
  }

  async *read(job: BuildJob, range: ByteRange, waiter: Waiter): AsyncIterable<Uint8Array> {
    const built = await this.open(job, waiter);
    const read = (wanted: ByteRange): AsyncIterable<Uint8Array> =>
      readBuilt(built.layout, job.size, wanted, {
        source: (part) => job.spec.source.read(part, waiter.signal),
        built: (part) => built.read(part),
      });
    try {
      const { labelled } = job;
      const chunks = labelled
        ? readLabelled(this.labelledLayout(job, labelled.labels, built), labelled.size, range, read)
        : read(range);
      if (range.start < range.end && range.end - range.start <= JOINED_BYTES) yield await joined(chunks);
      else yield* chunks;
    } finally {
      built.close();
    }
  }

  /**
   * Ends every file id that was given out for the table, and removes its counts and built files on every replica.
   * Gives the holders that did not confirm in time, such as a replica that is down. It checks no access.
   */
  purge(tableId: string, waitMs?: number): Promise<Holder[]> {
    return this.folder.purge(tableId, waitMs);
  }

  private async open(job: BuildJob, waiter: Waiter): Promise<BuiltFile> {
    const file = this.folder.pathOf(job, `${job.name}.parquet`);
    for (let isHit = true; ; isHit = false) {
      const built = BuiltFile.open(file, this.layouts.get(file));
      if (built) {
        if (isHit) this.counts.hits++;
        this.folder.keep(file, built.size);
        if (this.folder.isEnrolled(job)) this.layouts.set(file, { layout: built.layout, size: built.size });
        return built;
      }
      if (this.overflowed.has(file)) throw new Overflow();
      await this.building.join(file, waiter, (signal) => this.write(job, file, waiter.principalId, signal));
    }
  }

  /** The job's name decides the values of the constants. */
  private labelledLayout(job: BuildJob, labels: FileLabels, built: BuiltFile): LabelledLayout {
    const key = `${this.folder.pathOf(job, job.name)} ${hash('sha256', JSON.stringify([...labels.fieldIds]))}`;
    const layout = this.labelled.get(key) ?? labelledLayoutOf(built.layout, labels);
    if (this.folder.isEnrolled(job)) this.labelled.set(key, layout);
    return layout;
  }

  private async write(job: BuildJob, file: string, principalId: string, signal: AbortSignal): Promise<void> {
    await this.folder.enrol(job, signal);
    const draft = path.join(await this.lake.house.scratchFolder(), randomUUID());
    try {
      const outcome = await buildFile(job.spec, draft, {
        ...job.options,
        maxSize: job.size,
        signal,
        onCore: (work) => this.folder.queue.use(principalId, signal, work),
      });
      if (outcome.kind === 'overflow') {
        await this.holders.measureFromNowOn(job.tableId);
        this.overflowed.set(file, true);
        return;
      }
      await this.store(draft, file, outcome.layout);
      this.counts.rewrites++;
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }

  private async store(draft: string, file: string, layout: BuiltFile['layout']): Promise<void> {
    try {
      const size = await sealBuiltFile(draft, layout);
      renameSync(draft, file);
      this.layouts.set(file, { layout, size });
      this.folder.keep(file, size);
    } catch (error) {
      throw diskFailure(error);
    }
  }
}

async function joined(chunks: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const all = await collect(chunks);
  if (all.length === 1) return all[0]!;
  const bytes = Buffer.concat(all);
  for (const chunk of all) returnChunk(chunk);
  return bytes;
}
