import { isTrue, TRUE } from '#lib/expr';
import { mapInParallel } from '../engine/slots.js';
import { SMALL_FILE_BYTES } from '../read/footer.js';
import type { NamedExpr } from '../read/query.js';
import { type Counting, countRows } from './count-rows.js';
import { declaredSize, groupCountOf } from './declared-size.js';
import { extraFieldsOf } from './file-slice.js';
import type { FileSpec, VisibleRows } from './file-spec.js';
import { columnsToMeasure, plainBytesOf } from './plain-bytes.js';
import { planSplice } from './splice-plan.js';

const FOOTERS_AT_ONCE = 16;

export type UncountedFile = Omit<FileSpec, 'visible'>;

export interface CountedFile {
  /** The statistics of a whole file have only its number of rows: the log has the rest. */
  readonly visible: VisibleRows;
  /** 0 where no row is visible. */
  readonly size: number;
  /** The most row groups that it will have. */
  readonly groupCount: number;
}

export interface Sizing extends Omit<Counting, 'measured'> {
  /** Estimates nothing, so that every size holds. It reads all built columns of variable width. */
  readonly measuresAll: boolean;
}

interface Need {
  readonly measured: readonly NamedExpr[];
  /** Where the footer says enough. */
  readonly known?: VisibleRows;
}

/** Whether every row of the file is known to be visible without reading any. */
export const isWhole = ({ slice, shape }: Pick<FileSpec, 'slice' | 'shape'>): boolean =>
  isTrue(shape.rowFilter) && !slice.except && !slice.only;

/**
 * Counts the visible rows of files of one snapshot, and declares their sizes. `rowFilter` is the table's, of which
 * each file's own is what its partition values and statistics leave.
 */
export async function sizeFiles(files: readonly UncountedFile[], sizing: Sizing): Promise<CountedFile[]> {
  const needs = await mapInParallel(files, FOOTERS_AT_ONCE, (file) => needOf(file, sizing));
  const alike = new Map<string, number[]>();
  for (const [index, { known, measured }] of needs.entries()) {
    if (known) continue;
    const file = files[index]!;
    const key = JSON.stringify([
      isTrue(file.shape.rowFilter),
      isWhole(file),
      extraFieldsOf(file.slice).length,
      file.slice.change?.label,
      measured.map(({ name }) => name),
    ]);
    if (!alike.get(key)?.push(index)) alike.set(key, [index]);
  }

  const visible = needs.map(({ known }) => known);
  for (const indexes of alike.values()) {
    const first = files[indexes[0]!]!;
    const slices = indexes.map((index) => ({ ...files[index]!.slice, found: files[index]!.source.found }));
    const counted = await countRows(first.snapshot, slices, {
      ...sizing,
      rowFilter: isTrue(first.shape.rowFilter) ? TRUE : sizing.rowFilter,
      statsColumns: isWhole(first) ? [] : sizing.statsColumns,
      measured: needs[indexes[0]!]!.measured,
    });
    for (const [at, index] of indexes.entries()) visible[index] = counted[at];
  }

  return mapInParallel(files, FOOTERS_AT_ONCE, async (file, index) => {
    sizing.signal?.throwIfAborted();
    const rows = visible[index]!;
    if (rows.rowCount === 0) return { visible: rows, size: 0, groupCount: 0 };
    const spec = { ...file, visible: rows };
    const plan = await planSplice(spec);
    const size = await declaredSize(spec, plan);
    if (size === undefined) throw new Error('A column that allows no estimate was not measured');
    return { visible: rows, size, groupCount: groupCountOf(spec, plan) };
  });
}

async function needOf(file: UncountedFile, { measuresAll, signal }: Sizing): Promise<Need> {
  signal?.throwIfAborted();
  const { source, slice, shape } = file;
  const toMeasure = (built: readonly NamedExpr[]): NamedExpr[] =>
    measuresAll || source.size <= SMALL_FILE_BYTES ? columnsToMeasure(built) : built.filter(allowsNoEstimate);
  // A file that is not the one in the log is read, and so refused.
  if (!isWhole(file) || source.size !== (slice.logged?.size ?? source.size))
    return { measured: toMeasure(shape.view) };

  const rowCount = Number((await source.footer()).num_rows);
  const known = { rowCount, stats: JSON.stringify({ numRecords: rowCount }) };
  const { spliced } = await planSplice({ ...file, visible: known });
  const measured = toMeasure(shape.view.filter((_, index) => !spliced[index]));
  return measured.length === 0 ? { measured, known } : { measured };
}

const allowsNoEstimate = ({ expr }: NamedExpr): boolean => plainBytesOf(expr, () => 1) === undefined;
