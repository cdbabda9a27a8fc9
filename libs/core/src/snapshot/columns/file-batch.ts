import type { AddAction, RemoveAction, StringMap } from '../../log/actions.js';
import { PartitionDictionary } from './partition-dictionary.js';
import { indexPaths, type PathIndex } from './path-index.js';
import { indexStatistics, type StatisticsIndex } from './statistics-index.js';
import { type TextColumn, textColumnOf } from './text-column.js';

/** The fields of a file action that have no column of their own. */
export const DETAIL_FIELDS = [
  'deletionVector',
  'tags',
  'baseRowId',
  'defaultRowCommitVersion',
  'clusteringProvider',
  'extendedFileMetadata',
] as const;

export type FileDetails = Partial<Pick<AddAction & RemoveAction, (typeof DETAIL_FIELDS)[number]>>;

export interface FileColumns {
  readonly paths: TextColumn;
  /** NaN where a tombstone gives none. */
  readonly sizes: Float64Array;
  /** When a file was written, or a tombstone's file removed. NaN where unknown. */
  readonly times: Float64Array;
  readonly partitions: readonly StringMap[];
  /** Each row's place in `partitions`. */
  readonly partitionCodes: Uint32Array;
  readonly stats: TextColumn;
  /** FileDetails as JSON. */
  readonly details: TextColumn;
}

/** Immutable `add` or `remove` actions in columns. It is plain data, so threads can pass it without a copy. */
export interface FileBatch extends FileColumns {
  readonly count: number;
  readonly pathIndex: PathIndex;
  readonly statisticsIndex: StatisticsIndex;
  readonly totalSize: number;
}

export type BatchStatistics = Pick<FileBatch, 'stats' | 'statisticsIndex'>;

/** What file skipping looks at. */
export type TestedBatch = BatchStatistics & Pick<FileBatch, 'count' | 'partitions' | 'partitionCodes'>;

export type FileAction = Omit<AddAction, 'dataChange'> | RemoveAction;

export function indexColumns(columns: FileColumns, tableUrl: string): FileBatch {
  let totalSize = 0;
  for (let row = 0; row < columns.sizes.length; row++) totalSize += columns.sizes[row]!;
  return {
    ...columns,
    count: columns.sizes.length,
    pathIndex: indexPaths(columns.paths, tableUrl),
    statisticsIndex: indexStatistics(columns.stats),
    totalSize,
  };
}

export function batchOf(files: readonly FileAction[], tableUrl: string): FileBatch {
  const dictionary = new PartitionDictionary();
  const texts = (textOf: (file: FileAction) => string | undefined): TextColumn =>
    textColumnOf(files.length, (row) => textOf(files[row]!));
  const timeOf = (file: FileAction): number =>
    'modificationTime' in file ? file.modificationTime : (file.deletionTimestamp ?? NaN);
  const columns: FileColumns = {
    paths: texts((file) => file.path),
    sizes: new Float64Array(files.map((file) => file.size ?? NaN)),
    times: new Float64Array(files.map(timeOf)),
    partitions: dictionary.partitions,
    partitionCodes: new Uint32Array(files.map((file) => dictionary.codeOf(file.partitionValues ?? {}))),
    stats: texts((file) => ('modificationTime' in file ? file.stats : undefined)),
    details: texts(detailsJson),
  };
  return indexColumns(columns, tableUrl);
}

export function detailsJson(file: FileDetails): string | undefined {
  let details: Record<string, unknown> | undefined;
  for (const name of DETAIL_FIELDS) {
    if (file[name] !== undefined) (details ??= {})[name] = file[name];
  }
  return details && JSON.stringify(details);
}

export function buffersOf(batch: FileBatch): ArrayBuffer[] {
  const { paths, details, sizes, times, partitionCodes } = batch;
  const { hashes, slots, irregular } = batch.pathIndex;
  const arrays = [
    ...arraysOf(paths),
    ...arraysOf(details),
    sizes,
    times,
    partitionCodes,
    hashes,
    slots,
    irregular,
  ];
  return [...arrays.map((array) => array.buffer as ArrayBuffer), ...statisticsBuffersOf(batch)];
}

export function statisticsBuffersOf({ stats, statisticsIndex }: BatchStatistics): ArrayBuffer[] {
  return [...arraysOf(stats), ...statisticsIndex.values()].map((array) => array.buffer as ArrayBuffer);
}

function arraysOf({ bytes, starts, lengths }: TextColumn): ArrayBufferView[] {
  return [bytes, starts, lengths];
}
