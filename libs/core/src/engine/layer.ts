import { randomUUID } from 'node:crypto';
import { WeirError } from '#lib/errors';
import { type DataType, type Expr, type ExprOf, column, formatName, print, rewrite, walk } from '#lib/expr';
import type { Session } from './session.js';
import { columnAt, sqlCast, sqlField } from './sql-text.js';

const MOST_SET_ROWS_AS_TEXT = 64;
/** Stands for the outcome of a test against a set. No table's column can have this name. */
const SET_TEST = randomUUID();

export interface Column {
  readonly name: string;
  readonly type: DataType;
}

interface SetTest {
  readonly set: ExprOf<'inSet'>;
  readonly operands: readonly string[];
  table?: string;
}

/** Prints expressions over one relation. They can name its columns and nothing else. */
export class Layer {
  /** The positions of the columns that the printed expressions read. */
  readonly used = new Set<number>();
  private readonly tests: SetTest[] = [];

  constructor(
    private readonly columns: readonly Column[],
    private readonly hashKey?: (keyId: string) => string,
  ) {}

  sql(expr: Expr): string {
    walk(expr, ({ kind }) => {
      if (kind === 'lookup') throw new WeirError('NOT_SUPPORTED', 'A subquery cannot be used in this place');
    });
    const withoutBigSets = rewrite(expr, (node) => (node.kind === 'inSet' ? this.asColumn(node) : undefined));
    return print(withoutBigSets, 'duckdb', {
      column: (path) => this.columnSql(path),
      hashKey: (keyId) => this.keyOf(keyId),
    });
  }

  /** What to put after FROM: the relation, and beside it the outcome of each test against a big set. */
  async from(session: Session, relation: string): Promise<string> {
    let source = `(${relation})`;
    for (const [index, test] of this.tests.entries()) {
      const types = test.set.operands.map((operand) => operand.type);
      test.table ??= await session.load(types, [test.set.rows]);
      const probe = keySql(test.operands.map((operand, i) => sqlCast(operand, types[i]!)));
      const members = `SELECT ${keySql(types.map((_, i) => `members.${columnAt(i)}`))} FROM ${test.table} members`;
      source = `(SELECT *, coalesce(${probe} IN (${members}), false) AS in_set${index} FROM ${source})`;
    }
    return source;
  }

  private columnSql([name = '', ...nested]: readonly string[]): string {
    if (name === SET_TEST) return `in_set${nested[0]}`;
    const index = indexOfColumn(this.columns, name);
    if (index < 0) throw new WeirError('UNKNOWN_COLUMN', `There is no column ${formatName([name])}`);
    this.used.add(index);
    return nested.reduce(sqlField, columnAt(index));
  }

  /** The test becomes a column because DuckDB allows no subquery inside TRY or a lambda. */
  private asColumn(set: ExprOf<'inSet'>): Expr | undefined {
    let readsVariable = false;
    walk(set, ({ kind }) => (readsVariable ||= kind === 'variable'));
    if (set.rows.length <= MOST_SET_ROWS_AS_TEXT || readsVariable) return undefined;
    let index = this.tests.findIndex((test) => test.set === set);
    if (index < 0) {
      // Printed first, so that a test within an operand comes before this one.
      const operands = set.operands.map((operand) => this.sql(operand));
      index = this.tests.push({ set, operands }) - 1;
    }
    return column([SET_TEST, String(index)], set.type);
  }

  private keyOf(keyId: string): string {
    const key = this.hashKey?.(keyId);
    if (!key) throw new WeirError('INVALID_ARGUMENT', 'The query hashes a column but gives no hash key');
    return key;
  }
}

/** An exact match wins over one in another case. */
export function indexOfColumn(columns: readonly { readonly name: string }[], name: string): number {
  const exact = columns.findIndex((candidate) => candidate.name === name);
  const folded = name.toLowerCase();
  return exact >= 0 ? exact : columns.findIndex((candidate) => candidate.name.toLowerCase() === folded);
}

function keySql(parts: readonly string[]): string {
  return parts.length === 1
    ? parts[0]!
    : `struct_pack(${parts.map((part, i) => `k${i} := ${part}`).join(', ')})`;
}
