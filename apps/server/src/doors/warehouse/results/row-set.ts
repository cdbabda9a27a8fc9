import type { DataType, Scalar } from '#lib/expr';
import { type Response, RESULT_FORMAT, SUCCESS, type ThriftColumn } from '../thrift/cli-types.js';
import type { Page } from './pages.js';
import type { Result } from './result.js';
import { SQL_TYPES } from './sql-types.js';

export function metadataOf({ columns, arrowSchema }: Result): Response<'GetResultSetMetadata'> {
  const described = columns.map(({ name, type }, i) => {
    const sizes = type.kind === 'decimal' && Object.entries({ precision: type.precision, scale: type.scale });
    const typeQualifiers = sizes
      ? { qualifiers: new Map(sizes.map(([key, i32Value]) => [key, { i32Value }])) }
      : undefined;
    const primitiveEntry = { type: SQL_TYPES[type.kind].hive, typeQualifiers };
    return { columnName: name, typeDesc: { types: [{ primitiveEntry }] }, position: i + 1 };
  });
  return {
    status: SUCCESS,
    schema: { columns: described },
    resultFormat: arrowSchema ? RESULT_FORMAT.arrow : RESULT_FORMAT.columns,
    arrowSchema: arrowSchema?.(),
    lz4Compressed: false,
    isStagingOperation: false,
  };
}

export function fetched(
  { columns, arrowSchema }: Pick<Result, 'columns' | 'arrowSchema'>,
  { batches, offset, hasMore }: Page,
): Response<'FetchResults'> {
  const rows = batches.flatMap(({ content }) => (content instanceof Uint8Array ? [] : content));
  const content = arrowSchema
    ? {
        arrowBatches: batches.map((each) => ({ batch: each.content as Uint8Array, rowCount: each.rowCount })),
      }
    : {
        columns: columns.map(({ type }, i) =>
          columnOf(
            type,
            rows.map((row) => row[i] ?? null),
          ),
        ),
      };
  return { status: SUCCESS, hasMoreRows: hasMore, results: { startRowOffset: offset, rows: [], ...content } };
}

function columnOf({ kind }: DataType, cells: readonly Scalar[]): ThriftColumn {
  const nulls = new Uint8Array(Math.ceil(cells.length / 8));
  for (const [i, cell] of cells.entries()) if (cell === null) nulls[i >>> 3]! |= 1 << (i & 7);
  const filled = <T extends Scalar>(blank: T): { values: T[]; nulls: Uint8Array } => ({
    values: cells.map((cell) => (cell ?? blank) as T),
    nulls,
  });
  const numbers = (): { values: number[]; nulls: Uint8Array } => ({ values: cells.map(Number), nulls });
  switch (kind) {
    case 'boolean':
      return { boolVal: filled(false) };
    case 'byte':
      return { byteVal: numbers() };
    case 'short':
      return { i16Val: numbers() };
    case 'integer':
      return { i32Val: numbers() };
    case 'long':
      return { i64Val: filled(0n) };
    case 'float':
    case 'double':
      return { doubleVal: numbers() };
    case 'binary':
      return { binaryVal: filled(new Uint8Array()) };
    default:
      return { stringVal: filled('') };
  }
}
