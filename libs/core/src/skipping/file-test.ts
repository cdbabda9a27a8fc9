import {
  canEvaluate,
  columnsOf,
  type ComparisonOperator,
  evaluate,
  type Expr,
  type ExprOf,
  FALSE,
  inSet,
  isNull,
  nullOf,
  type Scalar,
  Types,
} from '#lib/expr';
import type { TableSchema } from '../schema/table-schema.js';
import { conjunction } from './conjunction.js';
import { Operand } from './operand.js';
import * as outcomes from './outcomes.js';
import { type FileTest, partitionTest } from './partition-test.js';
import { comparisonTest, likeTest, membershipTest, prefixTest, type ValueTest } from './value-tests.js';

type Rows = ExprOf<'inSet'>['rows'];

const MIRRORED = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '=': '=', '<>': '<>', '<=>': '<=>' } as const;

// Sets can hold a million rows, and the same one is planned again for every read under its policy.
const setTests = new WeakMap<Rows, ValueTest>();
const setColumns = new WeakMap<Rows, Rows[]>();

const fixed =
  (set: number): FileTest =>
  (batch) =>
    new Uint8Array(batch.count).fill(set);

const converted =
  (table: outcomes.TruthTable, test: FileTest): FileTest =>
  (batch) =>
    outcomes.convert(table, test(batch));

const combined =
  (table: outcomes.TruthTable, [first = UNKNOWN, ...rest]: readonly FileTest[]): FileTest =>
  (batch) =>
    rest.reduce((sum, test) => outcomes.combine(table, sum, test(batch)), first(batch));

const UNKNOWN = fixed(outcomes.ANYTHING);

function constantOf(expr: Expr): Scalar | undefined {
  if (expr.kind === 'literal') return expr.value;
  return columnsOf(expr).length === 0 && canEvaluate(expr)
    ? (evaluate(expr, () => null) as Scalar)
    : undefined;
}

/** Compiles predicates into tests of whole files. What it does not understand may be anything. */
export class FileTests {
  constructor(private readonly schema: TableSchema) {}

  of(predicate: Expr): FileTest {
    return partitionTest(predicate, this.schema.partitionFields) ?? this.fromParts(predicate);
  }

  private fromParts(expr: Expr): FileTest {
    const all = (parts: readonly Expr[]): FileTest[] => parts.map((part) => this.of(part));
    switch (expr.kind) {
      case 'and':
        return this.allOf(expr.operands);
      case 'or':
        return combined(outcomes.OR, all(expr.operands));
      case 'not':
        return converted(outcomes.NOT, this.of(expr.operand));
      case 'isNull':
        return this.isNull(expr.operand);
      case 'column':
        return this.onValue(expr, comparisonTest('=', true));
      case 'compare':
        return this.comparison(expr);
      case 'in':
        return this.inList(expr);
      case 'inSet':
        return this.inSet(expr);
      case 'like':
        return this.onValue(expr.operand, likeTest(expr.pattern));
      case 'case':
        return this.choice(expr);
      case 'call': {
        if (expr.name === 'coalesce') return combined(outcomes.COALESCE, all(expr.args));
        const prefix = expr.name === 'startswith' ? constantOf(expr.args[1]!) : undefined;
        return typeof prefix === 'string' ? this.onValue(expr.args[0]!, prefixTest(prefix, true)) : UNKNOWN;
      }
      default:
        return UNKNOWN;
    }
  }

  /** Partition values go first, since testing them decodes nothing. */
  private allOf(operands: readonly Expr[]): FileTest {
    const onPartitions = operands.map((operand) => partitionTest(operand, this.schema.partitionFields));
    const others = operands.filter((_, index) => !onPartitions[index]).map((part) => this.fromParts(part));
    return conjunction([...onPartitions.filter((test) => test !== undefined), ...others]);
  }

  private onValue(expr: Expr, test: ValueTest): FileTest {
    const operand = Operand.of(expr, this.schema);
    return operand ? (batch) => operand.test(batch, test) : UNKNOWN;
  }

  private isNull(expr: Expr): FileTest {
    const operand = Operand.of(expr, this.schema);
    if (operand) return (batch) => operand.isNull(batch);
    return converted(outcomes.IS_NULL, expr.type.kind === 'boolean' ? this.of(expr) : UNKNOWN);
  }

  private comparison({ operator, left, right }: ExprOf<'compare'>): FileTest {
    const [onLeft, onRight] = [constantOf(left), constantOf(right)];
    if (onRight !== undefined) return this.comparedWith(left, operator, onRight);
    return onLeft === undefined ? UNKNOWN : this.comparedWith(right, MIRRORED[operator], onLeft);
  }

  private comparedWith(expr: Expr, operator: ComparisonOperator, constant: Scalar): FileTest {
    if (constant === null) return this.of(operator === '<=>' ? isNull(expr) : nullOf(Types.boolean));
    if (operator === '<=>') return converted(outcomes.IS_TRUE, this.comparedWith(expr, '=', constant));
    if (operator === '<>') return converted(outcomes.NOT, this.comparedWith(expr, '=', constant));
    if (operator === '=' && typeof constant === 'boolean' && expr.kind !== 'column') {
      return constant ? this.of(expr) : converted(outcomes.NOT, this.of(expr));
    }
    return this.onValue(expr, comparisonTest(operator, constant));
  }

  private inList({ operand, list }: ExprOf<'in'>): FileTest {
    const constants = list.map(constantOf);
    const members = constants.filter((value) => value !== undefined && value !== null);
    return combined(outcomes.OR, [
      this.onValue(operand, membershipTest(members)),
      ...(constants.includes(null) ? [fixed(outcomes.MAY_BE_NULL)] : []),
      ...(constants.includes(undefined) ? [UNKNOWN] : []),
    ]);
  }

  private inSet({ operands, rows }: ExprOf<'inSet'>): FileTest {
    if (rows.length === 0) return this.of(FALSE);
    if (operands.length === 1) {
      const test = setTests.get(rows) ?? membershipTest(rows.map((row) => row[0]!));
      setTests.set(rows, test);
      return converted(outcomes.IS_TRUE, this.onValue(operands[0]!, test));
    }
    // A row can match only if each of its values does, which is not yet to say that they match together.
    const columns = setColumns.get(rows) ?? operands.map((_, index) => distinctColumn(rows, index));
    setColumns.set(rows, columns);
    const each = operands.map((operand, index) => this.of(inSet([operand], columns[index]!)));
    return combined(outcomes.AND, rows.length === 1 ? each : [...each, fixed(outcomes.TRUE_OR_FALSE)]);
  }

  private choice({ branches, otherwise }: ExprOf<'case'>): FileTest {
    const tests = branches.map(({ when, result }) => [this.of(when), this.of(result)] as const);
    const last = this.of(otherwise);
    return (batch) =>
      tests.reduceRight((later, [when, result]) => {
        const [taken, results] = [when(batch), result(batch)];
        return later.map((set, row) => {
          const mayPass = taken[row] !== outcomes.MAY_BE_TRUE;
          return (taken[row]! & outcomes.MAY_BE_TRUE ? results[row]! : 0) | (mayPass ? set : 0);
        });
      }, last(batch));
  }
}

function distinctColumn(rows: Rows, index: number): Rows {
  return Array.from(new Set(rows.map((row) => row[index]!)), (value) => [value]);
}
