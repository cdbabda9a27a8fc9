import type { FileSlice } from '#lib/core';
import type { Expr } from '#lib/expr';
import type { ByteRange } from '#lib/storage';
import type { PartitionValues } from './served-schema.js';

declare const LISTED: unique symbol;

/** The id of a file that an audited listing has named. */
export type ListedId = string & { readonly [LISTED]: true };

/** Describes a Parquet file that holds only what its reader may see. It gives no bytes. */
export interface ServedFile {
  /** 80 hexadecimal digits, the same on every replica. They change with the content, and tell nothing of it. */
  readonly id: string;
  /** For a table's file: 64 digits that stay the same whatever a version's log says of it, and how many columns it covers. */
  readonly lasting?: { readonly id: string; readonly width: number };
  readonly size: number;
  readonly rowCount: number;
  /** Of the rows in this file, as a Delta log spells them. Only a listing gives more than their number. */
  readonly stats: string;
  readonly partitionValues: PartitionValues;
  /** Milliseconds since 1970: when its source was added, or its change committed. */
  readonly time: number;
  readonly change: FileSlice['change'];
  /** It is built for the reader, and `size` includes padding. */
  readonly rewritten: boolean;
  /** A listing can go on after this. */
  readonly position: string;
}

export interface ReadableFile extends ServedFile {
  read(range: ByteRange): AsyncIterable<Uint8Array>;
}

export interface ListedFile extends ServedFile {
  readonly id: ListedId;
  /** Only for an untouched file of an unrestricted reader, in a storage that signs URLs. */
  storageUrl(seconds: number): Promise<{ url: string; expiresAt: Date } | undefined>;
}

export interface FileRequest {
  /** Over the served columns. It only skips files. */
  readonly where?: Expr | undefined;
  /** The listing ends once it certainly holds so many rows that satisfy `where`. */
  readonly rowLimit?: number | undefined;
  readonly maxFiles?: number | undefined;
  /** A file's position. */
  readonly after?: string | undefined;
}

/** Of all the files that a listing would hold. */
export interface TableSize {
  readonly files: number;
  readonly bytes: number;
}

export interface FileListing {
  readonly files: readonly ListedFile[];
  /** `maxFiles` cut it short. */
  readonly hasMore: boolean;
}
