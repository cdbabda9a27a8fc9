import { type FileMetaData, parquetSchema } from 'hyparquet';
import type { Field } from '#lib/expr';
import { type ByteRange, isWithin, localPathOf } from '#lib/storage';
import type { ByteRanges } from '../read/byte-ranges.js';
import { footerOf } from '../read/footer.js';
import type { LoggedFile } from '../read/scan.js';
import { type FoundFile, TableFiles } from '../read/table-files.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { type FileSlice, scanOf } from './file-slice.js';
import { storesExactly } from './footer-match.js';

const LISTED_KEPT_MS = 60_000;
/** A listing's lookup also serves the first request for its file. Reads name the version, so none gets another. */
const listed = new WeakMap<FileSlice, { readonly found: FoundFile; readonly until: number }>();

function takeListed(slice: FileSlice): FoundFile | undefined {
  const known = listed.get(slice);
  listed.delete(slice);
  return known && performance.now() < known.until ? known.found : undefined;
}

/**
 * Finds the files of a snapshot's slices, and refuses those outside the table and these other folders.
 * Those that are `expected` are looked up together, which is cheaper.
 */
export async function sourceFinder(
  snapshot: Snapshot,
  outsideRoots: readonly string[],
  expected: readonly FileSlice[] = [],
  signal?: AbortSignal,
): Promise<(slice: FileSlice) => Promise<SourceFile>> {
  const files = await TableFiles.open(scanOf(snapshot), outsideRoots);
  await files.expect(
    expected.map(({ url }) => url),
    () => signal?.throwIfAborted(),
  );
  const isListing = expected.length > 0;
  const until = performance.now() + LISTED_KEPT_MS;
  return async (slice) => {
    const found = await files.findIfThere(slice.url, isListing ? undefined : takeListed(slice));
    if (!found) throw await scanOf(snapshot, slice).explainMissing(slice.url);
    if (isListing) listed.set(slice, { found, until });
    return new SourceFile(
      found,
      slice.logged,
      snapshot.table.lakehouse.byteRanges,
      !isWithin(found.entry.url, snapshot.table.location),
    );
  };
}

/** A data file as it lies in storage. */
export class SourceFile {
  /** Differs once the file has been replaced, and is the same from every machine. */
  readonly identity: string;
  readonly size: number;

  /** @internal */
  constructor(
    /** @internal */
    readonly found: FoundFile,
    private readonly logged: LoggedFile | undefined,
    private readonly ranges: ByteRanges,
    /** It lies, with every link followed, outside the table's own folder. */
    readonly isBorrowed: boolean,
  ) {
    const { url, size, modifiedAt, etag } = found.entry;
    // A local file's tag differs between machines, and an object's time can differ between a listing and `head`.
    const version = (localPathOf(url) === undefined && etag) || Math.floor(modifiedAt);
    this.size = size;
    this.identity = JSON.stringify([found.url, size, version]);
  }

  /** Its number of rows, if it is as the log says and stores exactly these fields, with or without the `optional` ones. */
  async rowsIfStoring(fields: readonly Field[], optional: readonly Field[]): Promise<number | undefined> {
    const footer = await this.footer();
    const rowCount = Number(footer.num_rows);
    const { size = this.size, numRecords = rowCount } = this.logged ?? {};
    const isAsLogged = size === this.size && numRecords === rowCount;
    return isAsLogged && storesExactly(parquetSchema(footer), fields, optional) ? rowCount : undefined;
  }

  /** The file's Parquet metadata. Callers share the object, and must not change it. */
  footer(): Promise<FileMetaData> {
    return footerOf(this.found, this.ranges);
  }

  read(range: ByteRange, signal?: AbortSignal): AsyncIterable<Uint8Array> {
    return this.ranges.read(this.found, range, signal);
  }

  /** Undefined where the storage signs no URLs. */
  async signedUrl(seconds: number): Promise<{ url: string; expiresAt: Date } | undefined> {
    return this.found.storage.signedUrl?.(this.found.entry.url, seconds);
  }
}
