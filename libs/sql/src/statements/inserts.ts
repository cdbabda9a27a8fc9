import { didYouMean } from '#lib/errors';
import { expression, writtenExpression } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, pairs, storedString } from '../reading/terms.js';
import type { Assignment } from '../write-statement.js';
import type { Grammar, Parsed } from './grammar.js';
import { assignments, columnList, rowSource, seesColumnList } from './row-sources.js';
import { nameOf, tableName } from './targets.js';
import { unbuilt } from './unbuilt.js';

const FILE_FORMATS = ['PARQUET', 'CSV', 'JSON'] as const;
const COPY_OPTIONS = ['mergeSchema', 'force'];

function insert(cursor: Cursor): Parsed {
  const evolve = cursor.accept('WITH SCHEMA EVOLUTION');
  const overwrite = cursor.choose({ INTO: false, OVERWRITE: true }) ?? cursor.fail();
  cursor.skipForeign('INTO');
  const table = tableName(cursor);
  const partition = cursor.accept('PARTITION')
    ? cursor.parenthesized(() => partitionValues(cursor))
    : undefined;
  const columns = seesColumnList(cursor) ? columnList(cursor) : undefined;
  const byName = (!columns || cursor.foreign) && cursor.accept('BY NAME');
  const replaceWhere =
    (cursor.foreign || (!overwrite && !partition)) && cursor.accept('REPLACE WHERE')
      ? writtenExpression(cursor)
      : undefined;
  const { position } = cursor;
  const source = rowSource(cursor);
  if (byName && source.kind === 'values')
    throw cursor.error(
      'SYNTAX_ERROR',
      'VALUES has no names for BY NAME',
      'List the columns instead.',
      position,
    );
  return {
    kind: 'insert',
    table,
    overwrite: overwrite || replaceWhere !== undefined,
    evolve,
    partition,
    columns,
    byName,
    replaceWhere,
    source,
  };
}

/** Elsewhere a partition column may have no value, and then takes it from the rows. */
function partitionValues(cursor: Cursor): Assignment[] {
  if (!cursor.foreign) return assignments(cursor);
  const item = (): Assignment[] => {
    const column = dottedName(cursor);
    return cursor.skip('=') ? [{ column, value: expression(cursor) }] : [];
  };
  return cursor.list(item).flat();
}

function fileFormat(cursor: Cursor): (typeof FILE_FORMATS)[number] {
  cursor.skip('=');
  if (cursor.atEnd) cursor.fail('PARQUET, CSV or JSON');
  const format = FILE_FORMATS.find((known) => known === cursor.peek().value.toUpperCase());
  if (!format)
    throw unbuilt(
      cursor,
      'A file format other than PARQUET, CSV and JSON',
      'Convert the files to one of these first.',
    );
  cursor.next();
  return format;
}

/** Those that are turned on. */
function copyOptions(cursor: Cursor): string[] {
  const { position } = cursor;
  return [...pairs(cursor)].flatMap(([key, value]) => {
    const option = COPY_OPTIONS.find((known) => known.toLowerCase() === key.toLowerCase());
    if (option && /^(true|false)$/i.test(value)) return /^true$/i.test(value) ? [option] : [];
    const problem = option ? `The option ${option} must be true or false` : `COPY INTO has no option ${key}`;
    throw cursor.error(
      'INVALID_ARGUMENT',
      problem,
      option ? undefined : didYouMean(key, COPY_OPTIONS),
      position,
    );
  });
}

function copyInto(cursor: Cursor): Parsed {
  const table = nameOf(cursor, 'TABLE');
  const { position } = cursor;
  const byPosition = cursor.accept('BY POSITION');
  const columns = !byPosition && cursor.sees('(') ? columnList(cursor) : undefined;
  cursor.expect('FROM');
  if (cursor.sees('('))
    throw unbuilt(
      cursor,
      'COPY INTO from a SELECT',
      'Copy into a table of its own, then use INSERT … SELECT.',
    );
  const from = storedString(cursor, 'a file or a folder');
  const {
    format = 'PARQUET',
    formatOptions = new Map<string, string>(),
    options = [],
  } = clauses(cursor, {
    format: { FILEFORMAT: fileFormat },
    formatOptions: { FORMAT_OPTIONS: () => pairs(cursor) },
    options: { COPY_OPTIONS: copyOptions },
  });
  const header = [...formatOptions].find(([key]) => key.toLowerCase() === 'header')?.[1];
  if (byPosition && (format !== 'CSV' || header?.toLowerCase() === 'true'))
    throw cursor.error(
      'INVALID_ARGUMENT',
      'BY POSITION is only for CSV files without a header',
      undefined,
      position,
    );
  // As in Databricks, both forms are positional unless the statement says that there is a header.
  const isPositional = format === 'CSV' && header === undefined && (byPosition || columns !== undefined);
  return {
    kind: 'copyInto',
    table,
    from,
    columns,
    format,
    formatOptions: isPositional ? new Map([...formatOptions, ['header', 'false']]) : formatOptions,
    evolve: options.includes('mergeSchema'),
    force: options.includes('force'),
  };
}

export const INSERTS: Grammar = { statements: { INSERT: insert, 'COPY INTO': copyInto } };
