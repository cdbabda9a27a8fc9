import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import type { ServedFile } from '../served-file.js';
import type { ServedRecord, ServedTable } from '../served-table.js';

const IDLE_MS = 2000;
const LONGEST_MS = 60_000;
const SWEEP_MS = 500;

interface Burst {
  readonly key: string;
  readonly record: Promise<ServedRecord>;
  readonly startedAt: number;
  readonly fileIds: Set<string>;
  readonly totals: { rows: number; bytes: number };
  running: number;
  usedAt: number;
}

/** An engine reads a table in many requests. Those that follow each other closely share one audit record. */
@Injectable()
export class ReadRecords {
  private readonly joinable = new Map<string, Burst>();
  private readonly unfinished = new Set<Burst>();

  constructor(database: Database, audit: AuditTrail) {
    const sweeping = new Periodic('Finishing the records of gateway reads', SWEEP_MS, () =>
      this.finish(IDLE_MS),
    );
    database.beforeClose(async () => {
      await sweeping.stop();
      await this.finish(0);
      await audit.flush();
    });
  }

  /** Lets no byte out before the record is durable. */
  async *audited(
    caller: Caller,
    table: ServedTable,
    chunks: () => AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    file?: ServedFile,
  ): AsyncIterable<Uint8Array> {
    const burst = this.burstOf(caller, table);
    burst.running++;
    let record: ServedRecord | undefined;
    try {
      record = await burst.record;
      for await (const chunk of chunks()) {
        if (file && !burst.fileIds.has(file.id)) burst.totals.rows += file.rowCount;
        if (file) burst.fileIds.add(file.id);
        burst.totals.bytes += chunk.length;
        yield chunk;
      }
    } catch (error) {
      record?.fail(error);
      throw error;
    } finally {
      burst.running--;
      burst.usedAt = performance.now();
    }
  }

  private burstOf(caller: Caller, table: ServedTable): Burst {
    const key = `${caller.tokenId} ${table.view} ${table.fingerprint} ${table.tagsKey}`;
    const now = performance.now();
    const known = this.joinable.get(key);
    if (known && now - known.startedAt < LONGEST_MS) return known;
    const burst: Burst = {
      key,
      record: table.startRead(caller),
      startedAt: now,
      fileIds: new Set(),
      totals: { rows: 0, bytes: 0 },
      running: 0,
      usedAt: now,
    };
    this.joinable.set(key, burst);
    this.unfinished.add(burst);
    burst.record.catch(() => this.forget(burst));
    return burst;
  }

  private async finish(idleMs: number): Promise<void> {
    const idle = [...this.unfinished].filter(
      ({ running, usedAt }) => running === 0 && performance.now() - usedAt >= idleMs,
    );
    for (const burst of idle) this.forget(burst);
    await Promise.all(idle.map(async ({ record, totals }) => (await record).finish(totals)));
  }

  private forget(burst: Burst): void {
    this.unfinished.delete(burst);
    if (this.joinable.get(burst.key) === burst) this.joinable.delete(burst.key);
  }
}
