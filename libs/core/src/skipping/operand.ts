import { type Expr, sameType } from '#lib/expr';
import type { TableSchema } from '../schema/table-schema.js';
import type { TestedBatch } from '../snapshot/columns/file-batch.js';
import { type OrderedCast, orderedCast } from './cast-bounds.js';
import {
  HAS_NULLS,
  HAS_VALUES,
  presenceOf,
  type StatisticsColumn,
  statisticsColumn,
} from './column-statistics.js';
import { type NumberBounds, numberBounds } from './number-bounds.js';
import { ANYTHING, MAY_BE_FALSE, MAY_BE_NULL, MAY_BE_TRUE, type Outcomes } from './outcomes.js';
import { numberRanks, type Ranks } from './ranks.js';
import { prefixLengthOf, stringRanks } from './string-bounds.js';
import type { ValueTest } from './value-tests.js';

/** A value that statistics say something about: a data column, perhaps under casts that keep its order. */
export class Operand {
  private constructor(
    private readonly column: StatisticsColumn,
    private readonly casts: readonly OrderedCast[],
    private readonly prefixLength: number,
  ) {}

  static of(expr: Expr, schema: TableSchema): Operand | undefined {
    if (expr.kind === 'cast') {
      const inner = Operand.of(expr.operand, schema);
      const cast = orderedCast(expr.operand.type, expr.type);
      return inner && cast && new Operand(inner.column, [...inner.casts, cast], inner.prefixLength);
    }
    if (expr.kind !== 'column' || schema.partitionFields.some(({ name }) => name === expr.path[0]))
      return undefined;
    const column = statisticsColumn(schema.fields, expr.path);
    // An expression that was checked against another version may expect another type.
    if (!column || !sameType(column.type, expr.type)) return undefined;
    return new Operand(column, [], prefixLengthOf(schema.properties));
  }

  isNull(batch: TestedBatch): Outcomes {
    const presence = this.casts.length > 0 ? this.numbers(batch).presence : presenceOf(batch, this.column);
    const outcomes = new Uint8Array(batch.count);
    for (let row = 0; row < outcomes.length; row++) {
      const has = presence[row]!;
      outcomes[row] = (has & HAS_NULLS ? MAY_BE_TRUE : 0) | (has & HAS_VALUES ? MAY_BE_FALSE : 0);
    }
    return outcomes;
  }

  /** The test is NULL where the operand is. */
  test(batch: TestedBatch, test: ValueTest): Outcomes {
    const { kind } = this.column.type;
    const { ranks, presence } = this.ranks(batch, test);
    const onNaN = kind === 'float' || kind === 'double' ? test.onNaN : 0;
    const outcomes = new Uint8Array(batch.count);
    for (let row = 0; row < outcomes.length; row++) {
      const has = presence[row]!;
      const onValues = has & HAS_VALUES ? test.outcomes(ranks.low[row]!, ranks.high[row]!) | onNaN : 0;
      outcomes[row] = has < 0 ? ANYTHING : onValues | (has & HAS_NULLS ? MAY_BE_NULL : 0);
    }
    return outcomes;
  }

  private ranks(batch: TestedBatch, test: ValueTest): { ranks: Ranks; presence: Int8Array } {
    const { column } = this;
    if (column.type.kind === 'string') {
      const ranks = stringRanks(batch, column, test.strings(), this.prefixLength);
      return { ranks, presence: presenceOf(batch, column) };
    }
    if (column.type.kind === 'binary') {
      const ranks = { low: new Int32Array(batch.count), high: new Int32Array(batch.count).fill(2) };
      return { ranks, presence: presenceOf(batch, column) };
    }
    const { bounds, presence } = this.numbers(batch);
    return { ranks: numberRanks(bounds, test.numbers()), presence };
  }

  private numbers(batch: TestedBatch): { bounds: NumberBounds; presence: Int8Array } {
    let { low, high } = numberBounds(batch, this.column);
    let presence = presenceOf(batch, this.column);
    for (const { bound, safe } of this.casts) {
      low = low.map((value) => bound(value, -1));
      high = high.map((value) => bound(value, 1));
      if (safe[0] === -Infinity) continue;
      presence = presence.map((has, row) =>
        low[row]! > safe[0] && high[row]! < safe[1] ? has : has | HAS_NULLS,
      );
    }
    return { bounds: { low, high }, presence };
  }
}
