import type duckdb from '@duckdb/node-bindings';
import * as arrow from 'apache-arrow';
import type { DataType } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import { columnAt } from '../engine/sql-text.js';
import { Arena } from './arena.js';
import { arrowColumns } from './arrow-data.js';
import { arrowField } from './arrow-type.js';

/** The messages of an Arrow IPC stream, one at a time. */
export class ArrowEncoder {
  readonly schema: Uint8Array;
  readonly end = Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 0);

  private readonly arena = new Arena();
  private readonly types: readonly DataType[];
  /** Named by position, because the library merges columns of one name. A batch's message holds no names. */
  private readonly positional: arrow.Schema;

  constructor(columns: readonly Column[]) {
    this.types = columns.map(({ type }) => type);
    this.positional = new arrow.Schema(this.types.map((type, i) => arrowField({ name: columnAt(i), type })));
    this.schema = new MessageWriter().schemaMessage(new arrow.Schema(columns.map(arrowField)));
  }

  batch(chunk: duckdb.DataChunk): Uint8Array {
    const { fields } = this.positional;
    this.arena.reset();
    const children = arrowColumns(this.arena, chunk, this.types, fields);
    const data = arrow.makeData({ type: new arrow.Struct(fields), length: children[0]!.length, children });
    return new MessageWriter().batchMessage(new arrow.RecordBatch(this.positional, data));
  }
}

class MessageWriter extends arrow.RecordBatchStreamWriter {
  private readonly parts: Uint8Array[] = [];

  schemaMessage(schema: arrow.Schema): Uint8Array {
    return Buffer.concat(this['_writeSchema'](schema).parts);
  }

  batchMessage(batch: arrow.RecordBatch): Uint8Array {
    return Buffer.concat(this['_writeRecordBatch'](batch).parts);
  }

  /** Nothing is copied before the message is joined. */
  protected override _write({ buffer, byteOffset, byteLength }: ArrayBufferView): this {
    this.parts.push(new Uint8Array(buffer, byteOffset, byteLength));
    return this;
  }
}
