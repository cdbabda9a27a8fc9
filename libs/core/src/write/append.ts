import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { WeirError } from '#lib/errors';
import type { DeltaTable } from '../delta-table.js';
import { gather } from '../engine/parts.js';
import { mapInParallel } from '../engine/slots.js';
import type { AddAction } from '../log/actions.js';
import { assertWritable } from '../protocol/features.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { childUrl, encodePath } from '../storage/location.js';
import { type AppendInput, checkedRowsSql, inputOf } from './append-input.js';
import { commitInfoOf, type CommitOptions, tryCommit, UnknownOutcome } from './commit.js';
import { type NewFile, writeDataFiles } from './data-files.js';

const UPLOADS_AT_ONCE = 8;
const MOST_ATTEMPTS = 200;
const LONGEST_PAUSE_MS = 250;

export interface AppendOptions extends CommitOptions {
  readonly signal?: AbortSignal | undefined;
}

export interface AppendResult {
  /** The new version. Appending no rows makes none, and gives the current one. */
  readonly version: number;
  readonly rowCount: number;
}

export async function append(
  table: DeltaTable,
  rows: AppendInput,
  options: AppendOptions,
): Promise<AppendResult> {
  const snapshot = await table.snapshot();
  assertWritable(snapshot);
  const storage = await table.storage();
  const input = inputOf(snapshot, rows);
  const uploaded: string[] = [];
  try {
    const files = await table.lakehouse.engine.withSession(
      options.signal ?? input.signal,
      async (session) => {
        const source = await gather(session, input.parts(session));
        const written = await writeDataFiles(
          session,
          snapshot,
          checkedRowsSql(session, snapshot, input.columns, source),
        );
        await mapInParallel(written, UPLOADS_AT_ONCE, async ({ localPath, name }) => {
          session.assertOpen();
          const url = childUrl(table.location, name);
          uploaded.push(url);
          await storage.upload(localPath, url);
        });
        return written;
      },
    );
    const rowCount = files.reduce((sum, file) => sum + file.rowCount, 0);
    const version = rowCount === 0 ? snapshot.version : await commitFiles(snapshot, files, rowCount, options);
    return { version, rowCount };
  } catch (error) {
    // What cannot be deleted now is named by no commit, so a vacuum removes it.
    if (!(error instanceof UnknownOutcome)) await storage.delete(uploaded).catch(() => undefined);
    throw error;
  }
}

/** An append reads no rows, so only a change of the schema, properties or protocol conflicts with it. */
async function commitFiles(
  read: Snapshot,
  files: readonly NewFile[],
  rowCount: number,
  options: AppendOptions,
): Promise<number> {
  const adds = files.map(({ name, partitionValues, size, stats }): { add: AddAction } => ({
    add: {
      path: encodePath(name),
      partitionValues,
      size,
      modificationTime: Date.now(),
      dataChange: true,
      stats,
    },
  }));
  const details = {
    operationParameters: { mode: 'Append', partitionBy: JSON.stringify(read.partitionColumns) },
    readVersion: read.version,
    isolationLevel: 'Serializable',
    isBlindAppend: true,
    operationMetrics: {
      numFiles: String(files.length),
      numOutputRows: String(rowCount),
      numOutputBytes: String(files.reduce((sum, file) => sum + file.size, 0)),
    },
  };
  for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
    // Also before the first attempt: the table may have been replaced while the files were written.
    const latest = await read.table.snapshot();
    if (!isDeepStrictEqual([latest.metadata, latest.protocol], [read.metadata, read.protocol])) {
      const problem = `Another writer changed the table's schema, properties or protocol after version ${read.version}`;
      throw new WeirError('COMMIT_CONFLICT', problem, { suggestion: 'Nothing was appended. Try again.' });
    }
    if (options.signal?.aborted) throw new WeirError('CANCELLED', 'The append was cancelled');
    const commitInfo = commitInfoOf('WRITE', details, options);
    if (await tryCommit(read.table, latest.version + 1, [{ commitInfo }, ...adds])) return latest.version + 1;
    await sleep(Math.random() * Math.min(2 ** attempt, LONGEST_PAUSE_MS));
  }
  throw new WeirError(
    'COMMIT_CONFLICT',
    `Other writers took the next version ${MOST_ATTEMPTS} times in a row`,
    {
      suggestion: 'Nothing was appended. Try again.',
    },
  );
}
