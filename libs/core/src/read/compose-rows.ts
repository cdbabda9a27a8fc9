import type { WeirError } from '#lib/errors';
import type { Column } from '../engine/layer.js';
import { gather } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import type { Lakehouse } from '../lakehouse.js';
import { EngineRows } from '../rows/engine-rows.js';
import type { Rows } from '../rows/rows.js';

/** A statement over other rows, such as a join of scans. */
export interface Composition {
  readonly columns: readonly Column[];
  /** Rows that the engine computes. They run in the statement's own session, so it can optimize across them. */
  readonly inputs: readonly Rows[];
  /** Given a SELECT for each input. `sql` gives columns c0, c1, …, once the `barriers` have been made in order. */
  print(
    inputs: readonly string[],
    raise: (error: WeirError) => string,
  ): { readonly barriers: readonly { readonly table: string; readonly sql: string }[]; readonly sql: string };
  readonly signal?: AbortSignal | undefined;
}

/** Pass the rows to `limitedRows`, whose engine can choose the order of their joins. */
export function composeRows(lakehouse: Lakehouse, { columns, inputs, print, signal }: Composition): Rows {
  const parts: EngineRows['parts'] = async function* (session) {
    const selects: string[] = [];
    const diagnoses: Session['diagnose'][] = [];
    for (const input of inputs) {
      if (!(input instanceof EngineRows)) throw new Error('The rows are not computed by the engine');
      session.diagnose = undefined;
      selects.push(await gather(session, input.parts(session)));
      diagnoses.push(session.diagnose);
    }
    session.diagnose = async (failure) => {
      for (const diagnose of diagnoses) {
        const cause = await diagnose?.(failure);
        if (cause) return cause;
      }
      return undefined;
    };
    const { barriers, sql } = print(selects, (error) => session.raise(error));
    for (const barrier of barriers) await session.run(`CREATE TEMP TABLE ${barrier.table} AS ${barrier.sql}`);
    yield { sql, isLast: true };
  };
  return new EngineRows(lakehouse.engine, columns, parts, signal);
}
