// The layout of the gateway's bucket.
import type { Name } from '#lib/sql';
import type { PartitionValues } from '../served-schema.js';

export const BUCKET = 'weir';
export const LOG_FOLDER = '_delta_log/';
export const DATA_FOLDER = 'data/';
export const HINT = `${LOG_FOLDER}_last_checkpoint`;

const IN_TABLE = /^([^/]+)\/([^/]+)\/([^/]+)\/(?:_versions\/(0|[1-9]\d{0,14})\/)?/;
const LOG_FILE = /^_delta_log\/(0{5}\d{15})\.(json|checkpoint(?:\.0{9}([12])\.0{9}2)?\.parquet)$/;
const DATA_FILE = /^data\/(?:[^/]+\/)*(cdc)?(0|[1-9]\d{0,14})-([\da-f]{32})-([\da-f]{80})\.parquet$/;
const LASTING_FILE = /^data\/(?:[^/]+\/)*([\da-f]{8})-([\da-f]{32})-([\da-f]{64})\.parquet$/;

/** A table's folder, or that of one of its versions. */
export interface TableRoot {
  readonly name: Name;
  readonly version?: number | undefined;
}

export interface DataKey {
  readonly version: number;
  /** Identifies the principal and what its policies let it see. */
  readonly view: string;
  readonly id: string;
}

/** The name of a table's file in its log, which outlasts versions. */
export interface LastingKey {
  readonly shape: string;
  readonly view: string;
  readonly id: string;
}

export interface LogKey {
  readonly kind: 'commit' | 'checkpoint' | 'padded' | 'empty';
  readonly version: number;
}

export type TableKey = { readonly kind: 'hint' } | LogKey | FileKey;

export type FileKey =
  ({ readonly kind: 'data' | 'feed' } & DataKey) | ({ readonly kind: 'lasting' } & LastingKey);

/** Undefined above the tables. */
export function splitKey(key: string): { root: TableRoot; rest: string } | undefined {
  const match = IN_TABLE.exec(key);
  if (!match) return undefined;
  const version = match[4] === undefined ? undefined : Number(match[4]);
  return { root: { name: match.slice(1, 4), version }, rest: key.slice(match[0].length) };
}

export function parseTableKey(rest: string): TableKey | undefined {
  if (rest === HINT) return { kind: 'hint' };
  const [, logged, ending, part] = LOG_FILE.exec(rest) ?? [];
  const checkpoint = part === undefined ? 'checkpoint' : part === '1' ? 'padded' : 'empty';
  if (logged) return { kind: ending === 'json' ? 'commit' : checkpoint, version: Number(logged) };
  const lasting = LASTING_FILE.exec(rest);
  if (lasting) return { kind: 'lasting', shape: lasting[1]!, view: lasting[2]!, id: lasting[3]! };
  const [, isFeed, version, view, id] = DATA_FILE.exec(rest) ?? [];
  return view && id ? { kind: isFeed ? 'feed' : 'data', version: Number(version), view, id } : undefined;
}

const logKey = (version: number): string => LOG_FOLDER + String(version).padStart(20, '0');
export const commitKey = (version: number): string => `${logKey(version)}.json`;
export const checkpointKey = (version: number): string => `${logKey(version)}.checkpoint.parquet`;
/** The padded checkpoint needs names of its own, so that no name changes its size. Only one in parts has them. */
export const paddedKey = (version: number): string =>
  `${logKey(version)}.checkpoint.0000000001.0000000002.parquet`;
export const emptyKey = (version: number): string =>
  `${logKey(version)}.checkpoint.0000000002.0000000002.parquet`;

export const dataKey = ({ version, view, id }: DataKey, values: PartitionValues = {}): string =>
  fileKey(`${version}-${view}-${id}`, values);
export const feedKey = ({ version, view, id }: DataKey, values: PartitionValues): string =>
  fileKey(`cdc${version}-${view}-${id}`, values);
export const lastingKey = ({ shape, view, id }: LastingKey, values: PartitionValues): string =>
  fileKey(`${shape}-${view}-${id}`, values);

const fileKey = (name: string, values: PartitionValues): string => `${folderOf(values)}${name}.parquet`;

/** Polars takes partition values from the folders, as Hive names them, and not from the log. */
export function folderOf(partitionValues: PartitionValues): string {
  const folders = Object.entries(partitionValues).map(
    ([name, value]) => `${escaped(name)}=${value ? escaped(value) : '__HIVE_DEFAULT_PARTITION__'}/`,
  );
  return DATA_FOLDER + folders.join('');
}

function escaped(text: string): string {
  return text.replaceAll(/[^\w.-]/gu, (mark) =>
    Buffer.from(mark).toString('hex').toUpperCase().replaceAll(/../g, '%$&'),
  );
}

/** S3's order, by UTF-8 bytes. */
export const compareKeys = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));
