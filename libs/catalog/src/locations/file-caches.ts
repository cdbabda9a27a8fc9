import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThan, Not, type Repository } from 'typeorm';
import { CACHE_FOLDER, olderThan, Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import { CATALOG_OPTIONS, type CatalogOptions } from '../catalog-options.js';
import { FileCacheEntity, type FileCacheEpochEntity } from './file-cache.entities.js';
import { Lake } from './lake.js';

const SWEEP_INTERVAL_MS = 2000;
const WAIT_MS = 15_000;
const POLL_MS = 100;
const STOPPED = { running: false, seenAt: () => 'now()' };

/**
 * Empties every replica's cache of remote files. Each clearing begins an epoch, and each cache records the one
 * that it has reached, so a server that was down catches up when it starts. It checks no access.
 */
@Injectable()
export class FileCaches implements OnApplicationBootstrap {
  /** The host and folder of this replica's cache. */
  private readonly place: [string, string];
  /** The epoch at which the cache was last cleared, and the one that the database knows of. */
  private cleared: number | undefined;
  private confirmed: number | undefined;
  private sweeping: Promise<unknown> = Promise.resolve();

  constructor(
    @Inject(CATALOG_OPTIONS) { dataDirectory }: CatalogOptions,
    private readonly database: Database,
    private readonly lake: Lake,
  ) {
    this.place = [hostname(), path.resolve(dataDirectory, CACHE_FOLDER, 'files')];
    const timer = new Periodic('Clearing the file cache', SWEEP_INTERVAL_MS, () => this.sweepInTurn());
    database.beforeClose(async () => {
      await timer.stop();
      await this.leave();
    });
  }

  /** Before the first request, so that no clearing overlooks this replica. */
  async onApplicationBootstrap(): Promise<void> {
    const [host, folder] = this.place;
    // An earlier server's copies can give way only once they are known. The first read reports a failure.
    if (existsSync(folder)) await this.lake.house.fileCache.open().catch(() => undefined);
    // An embedded store has one server, whose host's name may change, as a container's does.
    if (this.database.isEmbedded) await this.caches.delete([{ host: Not(host) }, { folder: Not(folder) }]);
    await this.sweepInTurn();
  }

  /** Resolves to the hosts that may still hold copies, such as one that is down. */
  async clear(waitMs = WAIT_MS): Promise<string[]> {
    const [{ epoch } = { epoch: 0 }] = await this.database.query<Pick<FileCacheEpochEntity, 'epoch'>>(
      'UPDATE file_cache_epoch SET epoch = epoch + 1 RETURNING epoch',
    );
    for (const deadline = Date.now() + waitMs; ; await sleep(POLL_MS)) {
      await this.sweepInTurn();
      const behind = await this.caches.findBy([
        { epoch: LessThan(epoch), running: true },
        { epoch: LessThan(epoch), seenAt: Not(olderThan('30 days')) },
      ]);
      if (behind.some(({ running }) => running) && Date.now() < deadline) continue;
      // The next clearing need not wait for a server that has died.
      if (waitMs > 0) await this.caches.update({ epoch: LessThan(epoch), running: true }, STOPPED);
      return [...new Set(behind.map(({ host }) => host))];
    }
  }

  private sweepInTurn(): Promise<void> {
    const turn = this.sweeping.then(() => this.sweep());
    this.sweeping = turn.catch(() => undefined);
    return turn;
  }

  private async sweep(): Promise<void> {
    const [{ epoch, own } = { epoch: 0, own: 0 }] = await this.database.query<{ epoch: number; own: number }>(
      `SELECT epoch, coalesce((SELECT c.epoch FROM file_caches c WHERE host = $1 AND folder = $2), 0) AS own
       FROM file_cache_epoch`,
      this.place,
    );
    const { fileCache } = this.lake.house;
    if ((this.cleared ?? own) !== epoch) await fileCache.clear();
    this.cleared = epoch;
    if (this.confirmed === epoch || fileCache.isClearing) return;
    const [host, folder] = this.place;
    await this.caches.upsert({ host, folder, epoch, running: true, seenAt: () => 'now()' }, [
      'host',
      'folder',
    ]);
    this.confirmed = epoch;
  }

  private async leave(): Promise<void> {
    const isEmpty = (await readdir(this.place[1]).catch(() => [])).length === 0;
    const [host, folder] = this.place;
    const leaving = isEmpty
      ? this.caches.delete({ host, folder })
      : this.caches.update({ host, folder }, STOPPED);
    // A row that stays behind only makes one clearing wait.
    await leaving.catch(() => undefined);
  }

  private get caches(): Repository<FileCacheEntity> {
    return this.database.repository(FileCacheEntity);
  }
}
