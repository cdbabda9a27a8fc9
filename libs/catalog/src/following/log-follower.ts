import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import PQueue from 'p-queue';
import { compareLog } from '#lib/core';
import { messageOf } from '#lib/errors';
import { Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import { CATALOG_OPTIONS, type CatalogOptions } from '../catalog-options.js';
import { Lake } from '../locations/lake.js';
import { redactPaths } from '../tables/redaction.js';
import { TableStore } from '../tables/table-store.js';
import { FollowSchedule, LANES, type DueTable, type Lane } from './follow-schedule.js';
import type { LogListener } from './log-listener.js';
import { LogReading } from './log-reading.js';

const DEFAULT_LONGEST_WAIT_SECONDS = 30;
const TICK_MS = 1000;
/** For each lane and replica. */
const MOST_TAKEN_PER_TICK = 100;
const MOST_UNDER_WAY = 1000;
const READS_AT_ONCE = 4;
const SLOW_READ_MS = 2000;
const STOP_GRACE_MS = 3000;
const BUSY_RETRY_MS = 50;

/** Watches every table's log in the background, for the catalog's copy and for whoever listens. It checks no access. */
@Injectable()
export class LogFollower implements OnApplicationBootstrap {
  private readonly stopping = new AbortController();
  private readonly lanes = LANES.map((name) => ({
    name,
    underWay: new Map<string, Promise<void>>(),
    reads: new PQueue({ concurrency: READS_AT_ONCE, timeout: SLOW_READ_MS }),
  }));

  constructor(
    @Inject(CATALOG_OPTIONS) private readonly options: CatalogOptions,
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly lake: Lake,
    private readonly schedule: FollowSchedule,
    private readonly reading: LogReading,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  /** Following starts once every service is built, so a listener added by a constructor misses nothing. */
  async onApplicationBootstrap(): Promise<void> {
    if (this.database.isEmbedded) await this.schedule.releaseAll();
    const { followSeconds = DEFAULT_LONGEST_WAIT_SECONDS } = this.options;
    if (followSeconds === 0) return;
    const ticks = new Periodic('Following table logs', TICK_MS, () => this.startDue(followSeconds));
    this.database.beforeClose(async () => {
      this.stopping.abort();
      await ticks.stop();
      const underWay = this.lanes.flatMap((lane) => [...lane.underWay.values()]);
      // Storage that does not answer must not hold up the shutdown.
      await Promise.race([Promise.all(underWay), sleep(STOP_GRACE_MS, undefined, { ref: false })]);
    });
  }

  /** Gives the function that removes the listener. */
  listen(listener: LogListener): () => void {
    this.reading.listeners.add(listener);
    return () => this.reading.listeners.delete(listener);
  }

  /** For a table that is being written, or is about to be: looks at it soon and often. */
  expectCommits(tableId: string): Promise<void> {
    return this.schedule.wake(tableId);
  }

  /** Resolves to the latest version once the listeners know of it; undefined if the table is gone. */
  async catchUp(tableId: string, signal: AbortSignal = this.stopping.signal): Promise<number | undefined> {
    for (;;) {
      const outcome = await this.reading.catchUp(tableId, signal);
      if (outcome !== 'busy') return outcome === 'dropped' ? undefined : outcome;
      await sleep(BUSY_RETRY_MS);
    }
  }

  private async startDue(longestWaitSeconds: number): Promise<void> {
    for (const { name, underWay, reads } of this.lanes) {
      const room = Math.min(MOST_TAKEN_PER_TICK, MOST_UNDER_WAY - underWay.size);
      for (const table of await this.schedule.takeDue(name, room, longestWaitSeconds)) {
        if (underWay.has(table.id) || this.stopping.signal.aborted) continue;
        const turn = this.follow(table, name, reads).catch((error: unknown) => this.fail(table, name, error));
        underWay.set(
          table.id,
          turn.finally(() => underWay.delete(table.id)),
        );
      }
    }
  }

  private async follow(table: DueTable, lane: Lane, reads: PQueue): Promise<void> {
    const { id, location, seen, metadataDigest } = table;
    // A slow reader can overwrite the copy with an older one, which the digests then show.
    const isCurrent =
      seen?.metadataDigest === metadataDigest &&
      (await compareLog(this.lake.table(location), seen)) === 'unchanged';
    if (!isCurrent) await this.readInQueue(id, reads);
    else if (lane === 'failing') await this.schedule.moveTo(id, 'active');
  }

  /** A read that outlasts the queue's timeout gives up its place, but goes on and is still awaited. */
  private async readInQueue(tableId: string, reads: PQueue): Promise<void> {
    let read: Promise<unknown> | undefined;
    await reads.add(() => (read = this.reading.catchUp(tableId, this.stopping.signal))).catch(() => read);
  }

  private async fail({ id }: DueTable, lane: Lane, error: unknown): Promise<void> {
    if (lane === 'failing' || this.stopping.signal.aborted) return;
    try {
      await this.schedule.moveTo(id, 'failing');
      const [table] = await this.database.read(() => this.tables.byIds([id]));
      if (!table) return;
      const reason = messageOf(redactPaths(error, table));
      new Logger('Catalog').warn(
        `Following ${table.securable.fullName} failed and will be retried: ${reason}`,
      );
    } catch {
      // The database is away, which the next tick reports. The table keeps its turn.
    }
  }
}
