import { Types, type Expr, type Value } from '#lib/expr';
import { Layer, type Column } from '../engine/layer.js';
import { columnAt } from '../engine/sql-text.js';
import type { Lakehouse } from '../lakehouse.js';
import { EngineRows } from '../rows/engine-rows.js';
import { selectListOf } from './select-list.js';

/** The expressions' values on each of a few rows from memory, in the rows' order. */
export async function selectOver(
  lakehouse: Lakehouse,
  columns: readonly Column[],
  rows: readonly (readonly Value[])[],
  select: readonly Expr[],
): Promise<Value[][]> {
  const results = select.map(({ type }, index) => ({ name: `c${index}`, type }));
  const selected = new EngineRows(lakehouse.engine, results, async function* (session) {
    const layer = new Layer(columns);
    const list = selectListOf(
      layer,
      select.map((expr) => ({ expr })),
    )(session);
    const types = [...columns.map(({ type }) => type), Types.long];
    const table = await session.load(types, [rows.map((row, index) => [...row, BigInt(index)])]);
    const numbered = `SELECT *, ${columnAt(columns.length)} AS place FROM ${table}`;
    yield {
      sql: `SELECT ${list.join(', ')} FROM ${await layer.from(session, numbered)} ORDER BY place`,
      isLast: true,
    };
  });
  const values: Value[][] = [];
  for await (const batch of selected.values()) values.push(...batch);
  return values;
}
