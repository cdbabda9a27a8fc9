import { asPublic, hasCode, WeirError } from '#lib/errors';
import { type Field, type Scalar, Types } from '#lib/expr';
import { displayUrl, localPathOf, type Pin } from '#lib/storage';
import { literalPaths } from '../../engine/parquet-paths.js';
import type { Parts } from '../../engine/parts.js';
import type { Session } from '../../engine/session.js';
import { mapInParallel } from '../../engine/slots.js';
import { sqlString } from '../../engine/sql-text.js';
import type { Lakehouse } from '../../lakehouse.js';
import { type Layout, withLayouts } from '../../read/file-layout.js';
import { scanParts } from '../../read/scan-parts.js';
import type { Scan } from '../../read/scan.js';
import { TableFiles } from '../../read/table-files.js';
import { runsOf } from '../optimize/bins.js';
import type { SourceFile } from './source-folder.js';
import { fieldsOfLayout } from './parquet-types.js';

const FILES_AT_ONCE = 8;
const FOOTERS_AT_ONCE = 1000;

/** Files with the same columns. */
export interface Alike {
  readonly fields: readonly Field[];
  readonly files: SourceFile[];
}

/** Lets files outside any table be found as a table's are, so that no link leads out of the location. */
export function looseScan(lakehouse: Lakehouse, location: string): Scan {
  return {
    snapshot: { table: lakehouse.table(location), columnMapping: 'none' },
    fields: [],
    given: [],
    files: () => [],
    explainMissing: async (url) => new WeirError('PATH_NOT_FOUND', `${displayUrl(url)} does not exist`),
  };
}

/** Plain Parquet files under one location, read with the same care as a table's. */
export class ParquetSource {
  private readonly scan: Scan;

  constructor(
    private readonly lakehouse: Lakehouse,
    location: string,
  ) {
    this.scan = looseScan(lakehouse, location);
  }

  async bySchema(session: Session, files: readonly SourceFile[]): Promise<Alike[]> {
    const { fileCache } = this.lakehouse;
    const tableFiles = await TableFiles.open(this.scan, []);
    const isRemote = files.some(({ url }) => localPathOf(url) === undefined);
    if (isRemote) await fileCache.open();
    const groups = new Map<Layout, Alike>();
    const weightOf = ({ size }: SourceFile): number =>
      Math.max(isRemote ? size / fileCache.share : 0, 1 / FOOTERS_AT_ONCE);
    for (const batch of runsOf(files, weightOf, 1)) {
      const pins: Pin[] = [];
      try {
        const found = await mapInParallel(batch, FILES_AT_ONCE, async ({ url }) => {
          session.assertOpen();
          const data = await tableFiles.find(url);
          const path =
            localPathOf(data.entry.url) ??
            (await pins[pins.push(fileCache.pin(data.storage, data.entry)) - 1]!.path());
          return { data, path, given: [], except: undefined, only: undefined };
        });
        const paths = await literalPaths(
          session,
          found.map(({ path }) => path),
        );
        const laidOut = await withLayouts(
          session,
          tableFiles,
          found.map((file, i) => ({ ...file, path: paths[i]! })),
        );
        for (const [index, { layout, path }] of laidOut.entries()) {
          if (!groups.has(layout))
            groups.set(layout, { fields: fieldsOfLayout(layout, await hasInt96(session, path)), files: [] });
          groups.get(layout)!.files.push(batch[index]!);
        }
      } finally {
        for (const pin of pins) pin.release();
      }
    }
    return [...groups.values()];
  }

  /** Columns c0, c1, … for the stored fields and then the given ones. */
  parts(
    session: Session,
    files: readonly SourceFile[],
    fields: { readonly stored: readonly Field[]; readonly given: readonly Field[] },
    valuesOf: (file: SourceFile, index: number) => readonly Scalar[],
  ): Parts {
    const scan = { ...this.scan, fields: [...fields.stored, ...fields.given], given: fields.given };
    const scanned = files.map((file, index) => ({ url: file.url, given: valuesOf(file, index) }));
    return scanParts(session, scan, scanned, {
      used: new Set(scan.fields.keys()),
      outsideRoots: [],
      mayStopEarly: false,
    });
  }
}

/** A file that does not read is the caller's input: no damage to a table, and no secret. */
export function inputFailure(error: unknown): unknown {
  return hasCode(error, 'TABLE_DAMAGED') ? new WeirError('INVALID_ARGUMENT', error.problem) : asPublic(error);
}

export function blamingInput<T>(work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(inputFailure(error)));
}

async function hasInt96(session: Session, path: string): Promise<boolean> {
  const query = `SELECT true AS c0 FROM parquet_schema(${sqlString(path)}) WHERE type = 'INT96'`;
  return (await session.allRows(query, [Types.boolean])).length > 0;
}
