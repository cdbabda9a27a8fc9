import { WeirError } from '#lib/errors';
import type { Value } from '#lib/expr';
import { Workspace } from '#lib/storage';
import { Engine } from '../engine/engine.js';
import type { Column } from '../engine/layer.js';
import type { Parts } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import { EngineRows } from './engine-rows.js';
import { assertFormat, type Format, type Rows } from './rows.js';
import { framed, type TextFormat } from './text-format.js';
import { rowText } from './value-text.js';

const BATCH_ROWS = 2048;

type Batch = readonly (readonly Value[])[];

/** Rows from memory. Batches that come over time are passed on as they arrive, and can be read once. */
export function rowsOf(columns: readonly Column[], values: Batch | AsyncIterable<Batch>): Rows {
  return new MemoryRows(columns, Symbol.asyncIterator in values ? values : [values]);
}

/** Any rows as a relation of the session. */
export async function* loadedParts(session: Session, rows: Rows): Parts {
  const types = rows.columns.map((column) => column.type);
  yield { sql: `SELECT * FROM ${await session.load(types, rows.values())}`, isLast: true };
}

class MemoryRows implements Rows {
  rowCount = 0;

  constructor(
    readonly columns: readonly Column[],
    private readonly batches: Iterable<Batch> | AsyncIterable<Batch>,
  ) {}

  async *values(): AsyncGenerator<Value[][]> {
    this.rowCount = 0;
    for await (const rows of this.batches) {
      for (let start = 0; start < rows.length; start += BATCH_ROWS) {
        yield rows.slice(start, start + BATCH_ROWS).map((row) => this.counted(row));
      }
    }
  }

  encode(format: Format): AsyncIterable<Uint8Array> {
    assertFormat(format);
    if (format === 'parquet' || format === 'arrow') return this.engineBytes(format);
    return framed(format, this.columns, this.text(format));
  }

  async writeParquet(path: string): Promise<number> {
    const { rows, close } = this.inOwnEngine();
    return rows.writeParquet(path).finally(close);
  }

  private counted(row: readonly Value[]): Value[] {
    this.rowCount++;
    if (row.length === this.columns.length) return [...row];
    const problem = `Row ${this.rowCount} has ${row.length} values for ${this.columns.length} columns`;
    throw new WeirError('INVALID_ARGUMENT', problem);
  }

  private async *text(format: TextFormat): AsyncGenerator<Uint8Array> {
    const textOfRow = rowText(format, this.columns);
    for await (const batch of this.values()) yield Buffer.from(batch.map(textOfRow).join(''));
  }

  private async *engineBytes(format: Format): AsyncGenerator<Uint8Array> {
    const { rows, close } = this.inOwnEngine();
    try {
      yield* rows.encode(format);
    } finally {
      await close();
    }
  }

  /** Only Parquet and Arrow need an engine, and these rows belong to no lakehouse that could lend one. */
  private inOwnEngine(): { rows: Rows; close: () => Promise<void> } {
    if (this.columns.length === 0) {
      throw new WeirError(
        'INVALID_ARGUMENT',
        'A result without columns cannot be written as Parquet or Arrow',
      );
    }
    const workspace = new Workspace(undefined);
    const engine = new Engine(workspace, { allowedDirectories: [] });
    return {
      rows: new EngineRows(engine, this.columns, (session) => loadedParts(session, this)),
      close: () => engine.close().finally(() => workspace.close()),
    };
  }
}
