import type { Parts } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import { EngineRows } from './engine-rows.js';
import type { Rows } from './rows.js';

/**
 * The same rows, whose failures to read their files pass through `map`. One engine statement can read them and write
 * a table, and this tells the two sides' errors apart.
 */
export function withMappedErrors(rows: Rows, map: (error: unknown) => unknown): EngineRows {
  if (!(rows instanceof EngineRows)) throw new Error('The rows are not computed by the engine');
  const read = rows.parts;
  async function* parts(session: Session): Parts {
    try {
      for await (const part of read(session)) {
        // The part's statement runs outside this generator, which hears of its failure only as a diagnosis.
        const { diagnose } = session;
        session.diagnose = async (failure) => {
          const cause = await diagnose?.(failure).catch((error: unknown) => error);
          if (cause !== undefined) throw map(cause);
          return undefined;
        };
        yield part;
      }
    } catch (error) {
      throw map(error);
    }
  }
  return new EngineRows(rows.engine, rows.columns, parts, rows.signal);
}
