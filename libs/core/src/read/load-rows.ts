import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Field, Types, type Value } from '#lib/expr';
import type { Parts } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import { columnAt } from '../engine/sql-text.js';
import type { Lakehouse } from '../lakehouse.js';
import { EngineRows } from '../rows/engine-rows.js';
import type { Rows } from '../rows/rows.js';
import { CompiledQuery } from './compiled-query.js';
import type { Query } from './query.js';

const ROWS_IN_PART = 4096;

/** Gives the values of the columns at these positions. */
type RowSource = (columns: readonly number[]) => AsyncIterable<Iterable<readonly Value[]>>;

/** `readRows` over rows that a program makes. They enter the engine a part at a time, and only as far as they are needed. */
export function loadRows(
  lakehouse: Lakehouse,
  fields: readonly Field[],
  source: RowSource,
  query: Query,
): Rows {
  const { columns } = new CompiledQuery(fields, query);
  const parts: EngineRows['parts'] = (session) => {
    const compiled = new CompiledQuery(fields, query);
    return compiled.parts(session, loadedParts(session, fields, source, [...compiled.rawColumns]));
  };
  return new EngineRows(lakehouse.engine, columns, parts, query.signal);
}

async function* loadedParts(
  session: Session,
  fields: readonly Field[],
  source: RowSource,
  used: readonly number[],
): Parts {
  // The first column keeps the rows where no other is used.
  const types = [Types.boolean, ...used.map((index) => fields[index]!.type)];
  const list = [
    'c0 AS present',
    ...used.map((index, place) => `${columnAt(place + 1)} AS ${columnAt(index)}`),
  ];
  const selectFrom = (table: string): string => `SELECT ${list.join(', ')} FROM ${table}`;
  let waiting: Value[][] = [];
  for await (const batch of source(used)) {
    for (const row of batch) {
      if (waiting.push([true, ...row]) < ROWS_IN_PART) continue;
      const table = await session.load(types, [waiting]);
      waiting = [];
      yield { sql: selectFrom(table), isLast: false };
      await session.run(`DROP TABLE ${table}`);
    }
    await nextTurn();
    session.assertOpen();
  }
  yield { sql: selectFrom(await session.load(types, [waiting])), isLast: true };
}
