import { appendFileSync, createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Lake } from '#lib/catalog/internal';
import type { CountedFile } from '#lib/core';
import { forgetUnder, RewriteFolder } from './rewrite-folder.js';
import type { Holding } from './rewrite-holders.js';
import { SharedWork, type Waiter } from './shared-work.js';

const MEMORY_BYTES = 256 * 2 ** 20;
const EMPTY_LOG_BYTES = 1000;

/** What a listing needs to know of one file. */
export interface Count extends CountedFile {
  /** Names the columns for which statistics were taken. */
  readonly statsColumns: string;
}

/** By the name of the file's recipe. */
export type Counts = ReadonlyMap<string, Count>;

/** One view of one table. All its counts are in one file, with a line for each batch. */
export interface CountedView extends Holding {
  readonly name: string;
}

interface CountLog {
  readonly counts: Map<string, Count>;
  loading?: Promise<void>;
  bytes: number;
}

/** The counts of visible rows, in memory and on disk. They can be made again, so nothing is synced. */
@Injectable()
export class CountStore {
  private readonly logs = new LRUCache<string, { readonly log: CountLog }>({
    maxSize: MEMORY_BYTES,
    sizeCalculation: ({ log }) => Math.min(MEMORY_BYTES, EMPTY_LOG_BYTES + 2 * log.bytes),
  });
  private readonly counting: SharedWork<Counts>;

  constructor(
    private readonly folder: RewriteFolder,
    private readonly lake: Lake,
  ) {
    this.counting = new SharedWork(folder.queue);
    folder.onDrop(async (prefix, reason) => {
      await this.counting.cancel(prefix, reason);
      forgetUnder(this.logs, prefix);
    });
  }

  async known(view: CountedView): Promise<Counts> {
    const file = this.fileOf(view);
    const log: CountLog = this.logs.get(file)?.log ?? { counts: new Map(), bytes: 0 };
    if (!log.loading) this.logs.set(file, { log });
    await (log.loading ??= this.load(file, log));
    this.folder.touch(file);
    return log.counts;
  }

  /** Runs `work` in the waiter's turn, once for all who ask for the same `batch`, and keeps what it gives. */
  count(
    view: CountedView,
    batch: string,
    waiter: Waiter,
    work: (signal: AbortSignal) => Promise<Counts>,
  ): Promise<Counts> {
    return this.counting.join(`${this.fileOf(view)} ${batch}`, waiter, async (signal) => {
      await this.folder.enrol(view, signal);
      const counts = await work(signal);
      await this.add(view, counts);
      return counts;
    });
  }

  private async add(view: CountedView, counts: Counts): Promise<void> {
    const file = this.fileOf(view);
    await this.known(view);
    const log = this.logs.get(file)?.log;
    if (!log || counts.size === 0 || !this.folder.isEnrolled(view)) return;
    // Otherwise the counts of files that have long left the table would pile up for good.
    if (log.bytes > MEMORY_BYTES) {
      this.logs.delete(file);
      return this.folder.remove(file);
    }
    // The line break comes first, to end a line that a crash cut short.
    const line = Buffer.from(`\n${JSON.stringify([...counts])}`);
    for (const [name, count] of counts) log.counts.set(name, count);
    log.bytes += line.length;
    this.logs.set(file, { log });
    if (!this.lake.house.disk.makeRoom(line.length)) return;
    try {
      // Synchronous, so that it cannot land in a folder that is being purged.
      appendFileSync(file, line, { mode: 0o600 });
      this.folder.keep(file, log.bytes);
    } catch {
      // The listing is right all the same, and the next process counts again.
    }
  }

  private fileOf(view: CountedView): string {
    return this.folder.pathOf(view, `${view.name}.counts`);
  }

  private async load(file: string, log: CountLog): Promise<void> {
    try {
      for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
        log.bytes += Buffer.byteLength(line) + 1;
        for (const [name, count] of entriesIn(line)) log.counts.set(name, count);
      }
    } catch {
      // Whatever is missing or cannot be read is counted again.
    }
    if (this.logs.peek(file)?.log === log) this.logs.set(file, { log });
  }
}

function entriesIn(line: string): [string, Count][] {
  try {
    return JSON.parse(line) as [string, Count][];
  } catch {
    return [];
  }
}
