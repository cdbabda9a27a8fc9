import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, WeirError } from '#lib/errors';
import { displayUrl } from '#lib/storage';
import type { DeltaTable } from '../../delta-table.js';
import type { TransactionAction } from '../../log/actions.js';
import { assertWritable } from '../../protocol/features.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { isCheckpointDue, writeCheckpoint } from '../checkpoint/write-checkpoint.js';
import { actionsOf, changesAnything } from './commit-actions.js';
import { tryCommit, UnknownOutcome } from './commit.js';
import { assertNoConflict, conflict } from './conflicts.js';
import { assertNoExternalLogStore } from './external-log-store.js';
import { Transaction } from './transaction.js';
import type { CommitOptions, Summary, WriteOptions, WriteResult } from './write-options.js';

const MOST_ATTEMPTS = 200;
const LONGEST_PAUSE_MS = 250;

/**
 * Runs an operation on one version and commits what it changed: all of it, or nothing.
 * `newRows` says whether it inserts or updates rows, which some table features forbid Weir to do.
 */
export async function transact(
  table: DeltaTable,
  options: WriteOptions & { readonly newRows: boolean },
  work: (tx: Transaction) => Promise<Summary>,
): Promise<WriteResult> {
  const snapshot = options.snapshot ?? (await table.snapshot());
  if (snapshot.table.location !== table.location) {
    throw new WeirError('INVALID_ARGUMENT', 'The snapshot belongs to another table');
  }
  assertWritable(snapshot, options);
  const unchanged = { version: snapshot.version, committed: false, rowCount: 0, metrics: {}, warnings: [] };
  const tx = new Transaction(table, snapshot, options);
  if (options.txn) {
    const txn = checkedTxn(options.txn);
    const recorded = snapshot.transactions.get(txn.appId)?.version;
    if (recorded !== undefined && recorded >= txn.version) return unchanged;
    tx.applications.push(txn);
  }

  const { summary, version } = await discardingOnFailure(tx, async () => {
    const summary = await work(tx);
    return { summary, version: changesAnything(tx) ? await commit(tx, summary) : undefined };
  });
  const { rowCount = 0, metrics = {}, warnings = [] } = summary;
  if (version === undefined) return { ...unchanged, metrics, warnings };
  const troubles = isCheckpointDue(tx.definition, version) ? await checkpointAt(table, version, options) : [];
  return { version, committed: true, rowCount, metrics, warnings: [...warnings, ...troubles] };
}

/** Commits version 0. */
export async function transactCreation(
  table: DeltaTable,
  options: CommitOptions,
  work: (tx: Transaction<undefined>) => Promise<Summary>,
): Promise<void> {
  const tx = new Transaction(table, undefined, options);
  await discardingOnFailure(tx, async () => {
    if (!(await attempt(tx, await work(tx), undefined))) throw alreadyExists(table);
  });
}

export function cancelled(): WeirError {
  return new WeirError('CANCELLED', 'The write was cancelled');
}

export function alreadyExists({ location }: DeltaTable): WeirError {
  return new WeirError('ALREADY_EXISTS', `There is already a Delta table at ${displayUrl(location)}`);
}

async function discardingOnFailure<T>(
  tx: Transaction<Snapshot | undefined>,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UnknownOutcome)) await tx.discardFiles();
    throw error;
  }
}

async function commit(tx: Transaction, summary: Summary): Promise<number> {
  await assertNoExternalLogStore(tx.table);
  let checked = tx.snapshot;
  for (let attempts = 1; attempts <= MOST_ATTEMPTS; attempts++) {
    // Also before the first attempt: the next version could be free only because the log was cleaned up.
    const latest = await tx.table.snapshot();
    await assertNoConflict(tx, checked, latest);
    if (await attempt(tx, summary, latest)) return latest.version + 1;
    checked = latest;
    await sleep(Math.random() * Math.min(2 ** attempts, LONGEST_PAUSE_MS));
  }
  throw conflict('ConcurrentWrite', `other writers took the next version ${MOST_ATTEMPTS} times in a row`);
}

async function attempt(
  tx: Transaction<Snapshot | undefined>,
  summary: Summary,
  latest: Snapshot | undefined,
): Promise<boolean> {
  const { fields, properties, metadata } = tx.definition;
  await tx.options.beforeCommit?.({ fields, properties });
  if (tx.options.signal?.aborted) throw cancelled();
  const { journal } = tx.table.lakehouse;
  const version = (latest?.version ?? -1) + 1;
  const { requestId } = tx.options;
  await journal?.committing(tx, { version, tableId: metadata.id, operation: summary.operation, requestId });
  if (!(await tryCommit(tx.table, version, actionsOf(tx, summary, latest)))) return false;
  // The commit stands, and the journal can learn of it from the log.
  await journal?.committed(tx).catch(() => undefined);
  return true;
}

/** The commit stands whatever happens here, so a failure is only a warning. */
async function checkpointAt(
  table: DeltaTable,
  version: number,
  { describeFailure = messageOf }: WriteOptions,
): Promise<string[]> {
  try {
    await writeCheckpoint(await table.snapshot({ version }));
    return [];
  } catch (error) {
    return [`Version ${version} is committed, but its checkpoint failed: ${describeFailure(error)}`];
  }
}

function checkedTxn({ appId, version }: NonNullable<WriteOptions['txn']>): TransactionAction {
  const isWhole =
    typeof version === 'bigint' ? BigInt.asIntN(64, version) === version : Number.isSafeInteger(version);
  if (typeof appId === 'string' && appId !== '' && isWhole) return { appId, version: BigInt(version) };
  throw new WeirError(
    'INVALID_ARGUMENT',
    'A txn needs an appId, and a version that is a whole number of 64 bits',
  );
}
