import { hash } from 'node:crypto';
import { encodeCheckpoint, serializeSchema } from '#lib/core';
import type { ServedFile } from '../served-file.js';
import type { ServedTable } from '../served-table.js';
import { checkpointKey, commitKey, dataKey, HINT } from './keys.js';

/** No engine has this feature, so one that would apply the commit to an older version stops instead. */
const NOT_A_DIFFERENCE = ['weirGatewayServesSnapshotsOnly'];

export interface ObjectInfo {
  readonly key: string;
  readonly size: number;
  readonly modifiedAt: Date;
  readonly etag: string;
}

export interface LogObject extends ObjectInfo {
  readonly bytes: Uint8Array;
}

/** One version of a table for one principal, as a plain Delta table. Keys start at the table's folder, and are in order. */
export interface VirtualLog {
  readonly checkpoint: LogObject;
  readonly commit: LogObject;
  readonly hint: LogObject;
  readonly data: readonly ObjectInfo[];
}

/** The same bytes on every replica. */
export async function virtualLogOf(table: ServedTable, files: readonly ServedFile[]): Promise<VirtualLog> {
  const { version } = table;
  const data = files.map((file) => dataInfoOf(table, file));
  const adds = files.map(({ partitionValues, size, time, stats }, index) => ({
    add: {
      path: encodeURI(data[index]!.key),
      partitionValues,
      size,
      modificationTime: time,
      dataChange: true,
      stats,
    },
  }));
  const actions = [{ protocol: protocolOf(table) }, { metaData: metadataOf(table) }, ...adds];
  const bytes = await encodeCheckpoint(actions);
  const hint = { version, size: actions.length, sizeInBytes: bytes.length, numOfAddFiles: adds.length };
  return {
    checkpoint: logObject(table, checkpointKey(version), bytes),
    commit: version === 0 ? commitOf(table, actions) : laterCommitOf(table),
    hint: logObject(table, HINT, Buffer.from(JSON.stringify(hint))),
    data: data.toSorted((a, b) => (a.key < b.key ? -1 : 1)),
  };
}

/** Engines want a commit beside a checkpoint. To say what it changed, the version before would have to be rewritten too. */
export function laterCommitOf(table: ServedTable): LogObject {
  return commitOf(table, [{ protocol: protocolWith(NOT_A_DIFFERENCE) }]);
}

export function dataInfoOf(
  { version, view }: ServedTable,
  { id, size, time, partitionValues }: ServedFile,
): ObjectInfo {
  return { key: dataKey({ version, view, id }, partitionValues), size, modifiedAt: new Date(time), etag: id };
}

function commitOf(table: ServedTable, actions: readonly object[]): LogObject {
  const commitInfo = {
    timestamp: table.timestamp.getTime(),
    operation: 'SNAPSHOT',
    operationParameters: {},
    engineInfo: 'Weir gateway',
  };
  // Not joined as text, which a large table's commit is too long for.
  const lines = [{ commitInfo }, ...actions].map((action) => Buffer.from(`${JSON.stringify(action)}\n`));
  return logObject(table, commitKey(table.version), Buffer.concat(lines));
}

function logObject({ timestamp, fingerprint }: ServedTable, key: string, bytes: Uint8Array): LogObject {
  // Spark keeps a snapshot while its commit's time stays the same, so the milliseconds follow the listing.
  const milliseconds = Number.parseInt(fingerprint.slice(0, 8), 16) % 1000;
  const modifiedAt = new Date(Math.floor(timestamp.getTime() / 1000) * 1000 + milliseconds);
  return { key, bytes, size: bytes.length, modifiedAt, etag: hash('sha256', bytes) };
}

function protocolWith(features: readonly string[]): object {
  return { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features };
}

function protocolOf({ schema: { features } }: ServedTable): object {
  return features.length > 0 ? protocolWith(features) : { minReaderVersion: 1, minWriterVersion: 1 };
}

function metadataOf({ tableId, schema }: ServedTable): object {
  return {
    id: tableId,
    format: { provider: 'parquet', options: {} },
    schemaString: serializeSchema(schema.fields),
    partitionColumns: schema.partitionFields.map(({ name }) => name),
    configuration: {},
    createdTime: 0,
  };
}
