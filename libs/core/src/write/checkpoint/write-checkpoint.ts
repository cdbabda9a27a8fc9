import { WeirError } from '#lib/errors';
import { intervalMillis } from '#lib/expr';
import { PARQUET_MAGIC } from '../../engine/parquet-magic.js';
import { versionPrefix } from '../../log/log-files.js';
import { assertWritable, supports } from '../../protocol/features.js';
import { partitionValueOf } from '../../schema/partition-value.js';
import { physicalNameOf } from '../../schema/schema-json.js';
import { deltaProperty, type TableSchema } from '../../schema/table-schema.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { isOn } from '../definition/table-properties.js';
import { type CheckpointShape, checkpointType, physicalStruct } from './checkpoint-schema.js';
import { encodeRows } from './encode.js';
import { parsedStatsType, parseStats } from './parsed-statistics.js';

const DEFAULT_INTERVAL = 10;

export interface CheckpointResult {
  readonly version: number;
  /** False where the version had one already. */
  readonly written: boolean;
}

export function isCheckpointDue({ properties }: TableSchema, version: number): boolean {
  const interval = Number(deltaProperty(properties, 'delta.checkpointInterval'));
  return version % (Number.isInteger(interval) && interval > 0 ? interval : DEFAULT_INTERVAL) === 0;
}

/** One file under the classic name, which every reader finds. It follows the V2 spec where the table has that feature. */
export async function writeCheckpoint(snapshot: Snapshot): Promise<CheckpointResult> {
  const { table, version } = snapshot;
  assertWritable(snapshot, { newRows: false });
  const log = await table.log();
  if ((await log.list(version, version)).checkpoints.length > 0) return { version, written: false };

  const shape = shapeOf(snapshot);
  const { bytes, rowCount } = await encodeRows(checkpointType(shape), rowsOf(snapshot, shape));
  // A stream that broke off would otherwise become a checkpoint without its footer.
  if (Buffer.from(bytes.subarray(-PARQUET_MAGIC.length)).toString() !== PARQUET_MAGIC) {
    throw new WeirError('INTERNAL', 'The checkpoint could not be encoded');
  }
  const written = await log.storage.putIfAbsent(
    `${versionPrefix(table.location, version)}.checkpoint.parquet`,
    bytes,
  );
  if (written && ((await log.hintedVersion()) ?? -1) < version) {
    const hint = { version, size: rowCount, sizeInBytes: bytes.length, numOfAddFiles: snapshot.numFiles };
    await log.storage.put(`${log.url}/_last_checkpoint`, Buffer.from(JSON.stringify(hint)));
  }
  return { version, written };
}

function shapeOf(snapshot: Snapshot): CheckpointShape {
  const { protocol, properties, partitionFields } = snapshot;
  return {
    isV2: supports(protocol, 'v2Checkpoint'),
    hasJsonStats: deltaProperty(properties, 'delta.checkpoint.writeStatsAsJson')?.toLowerCase() !== 'false',
    ...(isOn(properties, 'delta.checkpoint.writeStatsAsStruct') && {
      parsedStats: parsedStatsType(snapshot),
      parsedPartitions: physicalStruct(partitionFields, (type) => type),
    }),
  };
}

function* rowsOf(
  snapshot: Snapshot,
  { isV2, parsedStats, parsedPartitions }: CheckpointShape,
): Generator<object> {
  if (isV2) yield { checkpointMetadata: { version: snapshot.version } };
  yield { protocol: snapshot.protocol };
  yield { metaData: snapshot.metadata };
  for (const domainMetadata of snapshot.domains.values()) yield { domainMetadata };

  const txnsFrom = cutOff(snapshot, 'delta.setTransactionRetentionDuration', 'never');
  for (const txn of snapshot.transactions.values()) {
    if ((txn.lastUpdated ?? Infinity) >= txnsFrom) yield { txn };
  }
  for (const { url: _url, ...file } of snapshot.files()) {
    const partitions = (): object =>
      Object.fromEntries(
        snapshot.partitionFields.map((field) => [
          physicalNameOf(field),
          partitionValueOf(file.partitionValues, field),
        ]),
      );
    const parsed = parsedStats && {
      stats_parsed: parseStats(parsedStats, file.stats),
      partitionValues_parsed: parsedPartitions && partitions(),
    };
    yield { add: { ...file, ...parsed, dataChange: false } };
  }
  const tombstonesFrom = cutOff(snapshot, 'delta.deletedFileRetentionDuration', '1 week');
  for (const { url: _url, ...remove } of snapshot.tombstones()) {
    if ((remove.deletionTimestamp ?? Infinity) >= tombstonesFrom) yield { remove };
  }
}

/** Nothing expires under an interval that cannot be read. */
function cutOff({ properties }: TableSchema, property: string, byDefault: string): number {
  return Date.now() - (intervalMillis(deltaProperty(properties, property) ?? byDefault) ?? Infinity);
}
