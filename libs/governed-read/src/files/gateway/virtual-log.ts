// The objects of a served Delta log. Their bytes are the same on every replica, and their keys start at the table's folder.
import { hash } from 'node:crypto';
import { encodeCheckpoint, serializeSchema } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { ByteRange } from '#lib/storage';
import type { ServedFile } from '../served-file.js';
import type { ServedCommit } from '../served-history.js';
import type { PartitionValues } from '../served-schema.js';
import type { ServedTable } from '../served-table.js';
import {
  checkpointKey,
  commitKey,
  DATA_FOLDER,
  dataKey,
  emptyKey,
  feedKey,
  folderOf,
  HINT,
  lastingKey,
  paddedKey,
} from './keys.js';

/** What a listing states for a checkpoint or a commit that may not have been made yet. It follows from nothing hidden. */
export const PADDED_BYTES = 256 * 2 ** 20;
export const HINT_BYTES = 128;
const ZEROS = new Uint8Array(2 ** 18);
const FEED = 'delta.enableChangeDataFeed';

export interface ObjectInfo {
  readonly key: string;
  readonly size: number;
  readonly modifiedAt: Date;
  readonly etag: string;
}

export interface LogObject extends ObjectInfo {
  chunks(range: ByteRange): Iterable<Uint8Array>;
}

export interface LogCommit extends LogObject {
  /** Those of the files that it adds or removes, by folder. */
  readonly partitions: ReadonlyMap<string, PartitionValues>;
  /** The most columns that a removed file covers, or 0. */
  readonly removedWidth: number;
}

/** One version of a table for one principal. */
export interface VirtualLog {
  readonly checkpoint: LogObject;
  /** The same with zeros before its footer. It throws where the checkpoint is too large for that. */
  padded(): LogObject;
  readonly hint: LogObject;
  /** In order. */
  readonly data: readonly ObjectInfo[];
}

/** `id` is the table's in the log, as 32 hexadecimal digits. */
export async function virtualLogOf(
  table: ServedTable,
  id: string,
  files: readonly ServedFile[],
): Promise<VirtualLog> {
  const { version, timestamp } = table;
  const data = files.map((file) => loggedInfoOf(table, file));
  const actions = [
    { metaData: snapshotMetadataOf(table, id) },
    ...files.map((file, index) => ({ add: addOf(data[index]!, file, true) })),
    // Last, so that Spark fails if it reads only as far as a size that it knew under another policy.
    { protocol: protocolOf(table) },
  ];
  const bytes = await encodeCheckpoint(actions);
  const hint = { version, size: actions.length, numOfAddFiles: files.length, sizeInBytes: bytes.length };
  const checkpoint = logObject(checkpointKey(version), timestamp, bytes);
  return {
    checkpoint,
    padded: () => paddedOf(checkpoint, version, bytes),
    hint: logObject(HINT, timestamp, Buffer.from(JSON.stringify(hint).padEnd(HINT_BYTES))),
    data: data.toSorted((a, b) => (a.key < b.key ? -1 : 1)),
  };
}

let noActions: Promise<Uint8Array> | undefined;

/** The second part of a padded checkpoint. delta-kernel-rs refuses one of a single part. */
export async function emptyPartOf(version: number, modifiedAt: Date): Promise<LogObject> {
  return logObject(emptyKey(version), modifiedAt, await (noActions ??= encodeCheckpoint([])));
}

/**
 * A file that no engine can read, count or skip by statistics. Spark fails to list a snapshot's files, since it
 * parses every path before it skips any. Streams and change feeds pass over it.
 */
const unreadableIn = (folder = '', partitionValues: PartitionValues = {}): object => ({
  add: {
    path: `${encodeURI(folder)}What the reader may see of the table has changed. Run the query again.`,
    partitionValues,
    size: 1,
    modificationTime: 0,
    dataChange: false,
  },
});

/** The commit, for those who read its changes and do not replay it. Other engines than Spark skip partitions first. */
export function fencedOf({ key, modifiedAt, size, chunks, partitions }: LogCommit): LogObject {
  const bytes = Buffer.concat([...chunks({ start: 0, end: size })]);
  const at = bytes.indexOf('\n') + 1;
  const lines = [unreadableIn(), ...[...partitions].map((each) => unreadableIn(...each))].map(lineOf);
  return logObject(key, modifiedAt, Buffer.concat([bytes.subarray(0, at), ...lines, bytes.subarray(at)]));
}

/** A checkpoint after the latest version, with a schema only. A stream that began at it would miss a commit. */
export async function detourOf(latest: ServedTable, id: string): Promise<LogObject> {
  const [version, { timestamp }] = [latest.version + 1, latest];
  const bytes = await encodeCheckpoint([
    { metaData: snapshotMetadataOf(latest, id) },
    unreadableIn(),
    { protocol: protocolOf(latest) },
  ]);
  return paddedOf(logObject(checkpointKey(version), timestamp, bytes), version, bytes);
}

export function servedCommitOf(
  table: ServedTable,
  id: string,
  before: ServedTable | undefined,
  { timestamp, added, removed, feed, hasFeed }: ServedCommit,
): LogCommit {
  const [inserts, deletes] = [added, removed].map((files) => files.some(({ dataChange }) => dataChange));
  const operation = deletes ? (inserts ? 'UPDATE' : 'DELETE') : inserts ? 'WRITE' : undefined;
  const protocol = protocolOf(table);
  const keepsProtocol = before && JSON.stringify(protocolOf(before)) === JSON.stringify(protocol);
  const commit = commitOf(table.version, { timestamp, operation }, [
    ...(keepsProtocol ? [] : [{ protocol }]),
    // In every commit, since a running stream learns only so that the id has changed.
    { metaData: metadataOf(table, id, { [FEED]: String(hasFeed) }) },
    ...removed.map((file) => ({
      remove: {
        path: encodeURI(loggedInfoOf(before!, file).key),
        deletionTimestamp: timestamp.getTime(),
        dataChange: file.dataChange,
        extendedFileMetadata: true,
        partitionValues: file.partitionValues,
        size: file.size,
      },
    })),
    ...added.map((file) => ({ add: addOf(loggedInfoOf(table, file), file, file.dataChange) })),
    ...feed.map((file) => ({
      cdc: {
        path: encodeURI(feedInfoOf(table, file).key),
        partitionValues: file.partitionValues,
        size: file.size,
        dataChange: false,
      },
    })),
  ]);
  const partitions = [...removed, ...added]
    .map(({ partitionValues }) => [folderOf(partitionValues), partitionValues] as const)
    .filter(([folder]) => folder !== DATA_FOLDER);
  const removedWidth = removed.reduce((most, { lasting }) => Math.max(most, lasting!.width), 0);
  return { ...commit, partitions: new Map(partitions), removedWidth };
}

/**
 * Stands for a commit whose files cannot be described, as after a vacuum. An HTTP error would not do: delta-rs
 * passes over such commits when it looks for changes by time. No engine has the feature.
 */
export function unavailableCommitOf(
  latest: ServedTable,
  id: string,
  version: number,
  timestamp: Date,
): LogObject {
  return commitOf(version, { timestamp, operation: 'UNAVAILABLE' }, [
    { protocol: protocolWith(['weirVersionIsUnavailable']) },
    { metaData: metadataOf(latest, id, { [FEED]: 'false' }) },
  ]);
}

/** Under a name that holds for this version. */
export function dataInfoOf(
  { version, view }: ServedTable,
  { id, size, time, partitionValues }: ServedFile,
): ObjectInfo {
  return { key: dataKey({ version, view, id }, partitionValues), size, modifiedAt: new Date(time), etag: id };
}

/** Under its name in the Delta log, which for a table is the same in every version. */
export function loggedInfoOf(table: ServedTable, file: ServedFile): ObjectInfo {
  const { history } = table;
  if (!history) return dataInfoOf(table, file);
  const { id, width } = file.lasting!;
  const key = lastingKey({ shape: history.fileShape(width), view: history.view, id }, file.partitionValues);
  return { key, size: file.size, modifiedAt: new Date(file.time), etag: file.id };
}

export function feedInfoOf(table: ServedTable, file: ServedFile): ObjectInfo {
  const key = feedKey({ version: table.version, view: table.view, id: file.id }, file.partitionValues);
  return { ...dataInfoOf(table, file), key };
}

function addOf(
  { key }: ObjectInfo,
  { partitionValues, size, time, stats }: ServedFile,
  dataChange: boolean,
): object {
  return { path: encodeURI(key), partitionValues, size, modificationTime: time, dataChange, stats };
}

function commitOf(
  version: number,
  { timestamp, operation }: { timestamp: Date; operation: string | undefined },
  actions: readonly object[],
): LogObject {
  const commitInfo = {
    timestamp: timestamp.getTime(),
    operation,
    operationParameters: {},
    engineInfo: 'Weir gateway',
  };
  // Not joined as text, which a large commit is too long for.
  const bytes = Buffer.concat([{ commitInfo }, ...actions].map(lineOf));
  requireListedSize(bytes, version);
  return logObject(commitKey(version), timestamp, bytes);
}

const lineOf = (action: object): Buffer => Buffer.from(`${JSON.stringify(action)}\n`);

function logObject(key: string, modifiedAt: Date, bytes: Uint8Array): LogObject {
  const chunks = ({ start, end }: ByteRange): Uint8Array[] => [bytes.subarray(start, end)];
  return { key, size: bytes.length, modifiedAt, etag: hash('sha256', bytes), chunks };
}

function paddedOf({ modifiedAt, etag }: LogObject, version: number, bytes: Uint8Array): LogObject {
  requireListedSize(bytes, version);
  const trailer = Buffer.from(bytes.subarray(-8));
  const footerAt = bytes.length - trailer.length - trailer.readUInt32LE();
  const gap = PADDED_BYTES - bytes.length;
  function* chunks({ start, end }: ByteRange): Iterable<Uint8Array> {
    if (start < footerAt) yield bytes.subarray(start, Math.min(end, footerAt));
    const zerosEnd = Math.min(end, footerAt + gap);
    for (let at = Math.max(start, footerAt); at < zerosEnd; at += ZEROS.length)
      yield ZEROS.subarray(0, zerosEnd - at);
    if (end > footerAt + gap) yield bytes.subarray(Math.max(footerAt, start - gap), end - gap);
  }
  return { key: paddedKey(version), size: PADDED_BYTES, modifiedAt, etag: `${etag}0`, chunks };
}

function requireListedSize({ length }: Uint8Array, version: number): void {
  if (length <= PADDED_BYTES) return;
  throw new WeirError(
    'NOT_SUPPORTED',
    `Version ${version} has more files than the gateway's history can hold`,
    {
      suggestion: `Open the table again for its latest version, or read _versions/${version} in its folder.`,
    },
  );
}

function protocolWith(features: readonly string[], forWriters: readonly string[] = []): object {
  const writerFeatures = [...features, ...forWriters];
  return { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures };
}

function protocolOf({ schema: { features }, hasChangeFeed }: ServedTable): object {
  if (features.length > 0) return protocolWith(features, hasChangeFeed ? ['changeDataFeed'] : []);
  return { minReaderVersion: 1, minWriterVersion: hasChangeFeed ? 4 : 1 };
}

const snapshotMetadataOf = (table: ServedTable, id: string): object =>
  metadataOf(table, id, table.hasChangeFeed ? { [FEED]: 'true' } : {});

function metadataOf({ schema }: ServedTable, id: string, configuration: object): object {
  return {
    id: id.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    format: { provider: 'parquet', options: {} },
    schemaString: serializeSchema(schema.fields),
    partitionColumns: schema.partitionFields.map(({ name }) => name),
    configuration,
    createdTime: 0,
  };
}
