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

function parquetFormat(cursor: Cursor): void {
  cursor.skip('=');
  if (!cursor.atEnd && cursor.peek().value.toUpperCase() !== 'PARQUET')
    throw unbuilt(cursor, 'A file format other than PARQUET');
  if (cursor.peek().kind === 'string') cursor.next();
  else cursor.expect('PARQUET');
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
  cursor.expect('FROM');
  const from = storedString(cursor, 'a file or a folder');
  const { options = [] } = clauses(cursor, {
    format: { FILEFORMAT: parquetFormat },
    options: { COPY_OPTIONS: copyOptions },
  });
  return {
    kind: 'copyInto',
    table,
    from,
    evolve: options.includes('mergeSchema'),
    force: options.includes('force'),
  };
}

export const INSERTS: Grammar = { statements: { INSERT: insert, 'COPY INTO': copyInto } };
