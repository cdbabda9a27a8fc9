import { setImmediate as nextTurn } from 'node:timers/promises';
import { WeirError } from '#lib/errors';
import { DecodePool } from './decode-pool.js';
import { DECODE, type Decoded, type DecodeTask, type LogFile } from './decode.js';
import type { LogChanges } from './log-changes.js';

/** Tens of milliseconds of work at most. Less than this is not worth a thread. */
const MOST_INLINE_BYTES = 512 * 1024;
const COPIED_PER_TURN = 4 * 1024 * 1024;

/** Decodes log files, the big ones off the event loop. */
export class Decoders {
  private readonly pool = new DecodePool();

  /** Lets the threads start while a checkpoint of this size is still being fetched. */
  expect(bytes: number): void {
    if (bytes > MOST_INLINE_BYTES) this.pool.warm(2);
  }

  async json(files: readonly LogFile[], tableUrl: string): Promise<LogChanges> {
    return this.run('json', await shareable(files), tableUrl);
  }

  async parquet(file: LogFile, tableUrl: string): Promise<LogChanges> {
    const files = await shareable([file]);
    const [statistics, changes] = await Promise.all([
      this.run('parquetStatistics', files, tableUrl),
      this.run('parquetActions', files, tableUrl),
    ]);
    return { ...changes, adds: changes.adds.map((batch, index) => ({ ...batch, ...statistics[index] })) };
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async run<Task extends DecodeTask>(
    task: Task,
    files: readonly LogFile[],
    tableUrl: string,
  ): Promise<Decoded<Task>> {
    if (sizeOf(files) <= MOST_INLINE_BYTES) return DECODE[task](files, tableUrl) as Decoded<Task>;
    const reply = await this.pool.ask({ task, files, tableUrl });
    if ('code' in reply) throw new WeirError(reply.code, reply.problem);
    return reply.result as Decoded<Task>;
  }
}

function sizeOf(files: readonly LogFile[]): number {
  return files.reduce((sum, file) => sum + file.bytes.length, 0);
}

/** Moves files that are bound for other threads into memory that those can read. */
async function shareable(files: readonly LogFile[]): Promise<readonly LogFile[]> {
  const areShared = files.every(({ bytes }) => bytes.buffer instanceof SharedArrayBuffer);
  if (areShared || sizeOf(files) <= MOST_INLINE_BYTES) return files;
  const memory = new SharedArrayBuffer(sizeOf(files));
  const shared: LogFile[] = [];
  let used = 0;
  for (const { url, bytes } of files) {
    const copy = new Uint8Array(memory, used, bytes.length);
    for (let at = 0; at < bytes.length; at += COPIED_PER_TURN) {
      if (at > 0) await nextTurn();
      copy.set(bytes.subarray(at, at + COPIED_PER_TURN), at);
    }
    shared.push({ url, bytes: copy });
    used += bytes.length;
  }
  return shared;
}
