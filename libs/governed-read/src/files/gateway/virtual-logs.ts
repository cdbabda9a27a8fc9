import { setMaxListeners } from 'node:events';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Database } from '#lib/store/internal';
import { FileServer, type Servable } from '../file-server.js';
import type { ServedTable } from '../served-table.js';
import { virtualLogOf, type VirtualLog } from './virtual-log.js';

const CACHE_BYTES = 256 * 2 ** 20;
const LISTED_FILE_BYTES = 500;
const IDLE_MS = 600_000;
const FAILURE_KEPT_MS = 120_000;
const BUILDS_PER_PRINCIPAL = 8;
/** A read is many requests, which must agree on the time that a policy sees. */
const CLOCK_STEP_MS = 300_000;

/** Makes virtual logs in the background, so that the work outlasts the request that asked for it. */
@Injectable()
export class VirtualLogs {
  private readonly ready = new LRUCache<string, VirtualLog>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ checkpoint, commit, data }) =>
      Math.min(CACHE_BYTES, checkpoint.size + commit.size + (data.length + 4) * LISTED_FILE_BYTES),
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  private readonly building = new Map<string, { principalId: string; log: Promise<VirtualLog> }>();
  /** Kept for a client that was told to come back, which would otherwise only ever start the work again. */
  private readonly unreportedFailures = new LRUCache<string, { error: unknown }>({
    max: 1000,
    ttl: FAILURE_KEPT_MS,
  });
  private readonly closing = new AbortController();

  constructor(
    database: Database,
    private readonly files: FileServer,
  ) {
    setMaxListeners(0, this.closing.signal);
    database.beforeClose(async () => {
      this.closing.abort(new WeirError('STORAGE_UNAVAILABLE', 'The server is stopping', { public: true }));
      await Promise.allSettled([...this.building.values()].map(({ log }) => log));
      this.ready.clear();
    });
  }

  /** Its rewrites stop with the server, and not with the request. */
  open(caller: Caller, servable: Servable, version: number | undefined, stepsAgo = 0): Promise<ServedTable> {
    const now = new Date((Math.floor(Date.now() / CLOCK_STEP_MS) - stepsAgo) * CLOCK_STEP_MS);
    const at = version === undefined ? undefined : { version };
    return this.files.open(
      { ...caller, signal: this.closing.signal },
      { action: 'SELECT', target: servable },
      { at, now },
      (table) => table,
    );
  }

  /** `wait` may give up on the work, which then goes on. */
  async of(
    { principalId }: Caller,
    table: ServedTable,
    wait: (work: Promise<VirtualLog>) => Promise<VirtualLog> = (work) => work,
  ): Promise<VirtualLog> {
    const key = `${table.view} ${table.fingerprint}`;
    const known = this.ready.get(key);
    if (known) return known;
    try {
      const failure = this.unreportedFailures.get(key);
      if (failure) throw failure.error;
      return await wait(this.building.get(key)?.log ?? this.build(key, principalId, table));
    } catch (error) {
      if (this.unreportedFailures.get(key)?.error === error) this.unreportedFailures.delete(key);
      throw error;
    }
  }

  private build(key: string, principalId: string, table: ServedTable): Promise<VirtualLog> {
    const running = [...this.building.values()].filter((build) => build.principalId === principalId);
    if (running.length >= BUILDS_PER_PRINCIPAL) {
      const problem = `Weir prepares at most ${BUILDS_PER_PRINCIPAL} tables at once for a principal`;
      throw new WeirError('TOO_MANY_REQUESTS', problem, { suggestion: 'Try again shortly.' });
    }
    const log = table.prepare().then((files) => virtualLogOf(table, files));
    this.building.set(key, { principalId, log });
    void log
      .then(
        (made) => this.ready.set(key, made),
        (error: unknown) => this.unreportedFailures.set(key, { error }),
      )
      .finally(() => this.building.delete(key));
    return log;
  }
}
