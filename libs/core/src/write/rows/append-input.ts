import { WeirError } from '#lib/errors';
import type { Field, Value } from '#lib/expr';
import type { Engine } from '../../engine/engine.js';
import { literalPaths } from '../../engine/parquet-paths.js';
import { columnAt, sqlCast, sqlString } from '../../engine/sql-text.js';
import { EngineRows } from '../../rows/engine-rows.js';
import { valuesOfObject } from '../../rows/from-objects.js';
import { loadedParts, rowsOf } from '../../rows/memory-rows.js';
import type { Rows } from '../../rows/rows.js';

const BATCH_ROWS = 2048;

/** Columns are matched by name. One that is left out is NULL, or computed if it is a generated column. */
export type AppendInput = Rows | Iterable<object> | AsyncIterable<object>;

/** The same rows under other column names, for matching columns by position. */
export function renamed(rows: Rows, names: readonly string[]): Rows {
  if (names.length !== rows.columns.length) {
    const problem = `The rows have ${rows.columns.length} columns, and ${names.length} are expected`;
    throw new WeirError('INVALID_ARGUMENT', problem);
  }
  const columns = rows.columns.map(({ type }, i) => ({ name: names[i]!, type }));
  if (rows instanceof EngineRows) return new EngineRows(rows.engine, columns, rows.parts, rows.signal);
  return rowsOf(columns, { [Symbol.asyncIterator]: () => rows.values()[Symbol.asyncIterator]() });
}

/** Plain objects take the types of `fields`. */
export function inputOf(engine: Engine, fields: readonly Field[], input: AppendInput): EngineRows {
  if (input instanceof EngineRows) return input.engine === engine ? input : handedOver(input, engine);
  const isObject = typeof input === 'object' && input !== null;
  const isList = isObject && (Symbol.iterator in input || Symbol.asyncIterator in input);
  if (!isList && !(isObject && 'writeParquet' in input)) {
    throw new WeirError('INVALID_ARGUMENT', 'The rows to write must be Rows or a list of objects');
  }
  const rows = isList ? rowsOf(fields, batchesOf(fields, input)) : input;
  return new EngineRows(engine, rows.columns, (session) => loadedParts(session, rows));
}

/** Another engine's rows go through a Parquet file, which is much faster than passing each value. */
function handedOver(rows: EngineRows, engine: Engine): EngineRows {
  const { columns, signal } = rows;
  const parts: EngineRows['parts'] = async function* (session) {
    const file = await session.newFilePath();
    const leaving = new AbortController();
    session.onClose(() => leaving.abort());
    const ends = AbortSignal.any([leaving.signal, ...(signal ? [signal] : [])]);
    const numbered = columns.map(({ type }, i) => ({ name: columnAt(i), type }));
    await new EngineRows(rows.engine, numbered, rows.parts, ends).writeParquet(file);
    const list = numbered.map(({ name, type }) => `${sqlCast(name, type)} AS ${name}`);
    const [path] = await literalPaths(session, [file]);
    const source = `read_parquet(${sqlString(path!)}, hive_partitioning = false)`;
    yield { sql: `SELECT ${list.join(', ')} FROM ${source}`, isLast: true };
  };
  return new EngineRows(engine, columns, parts, signal);
}

async function* batchesOf(
  fields: readonly Field[],
  objects: Exclude<AppendInput, Rows>,
): AsyncGenerator<Value[][]> {
  const batch: Value[][] = [];
  let row = 0;
  for await (const object of objects) {
    if (batch.push(valuesOfObject(fields, object, ++row)) === BATCH_ROWS) yield batch.splice(0);
  }
  yield batch;
}
