// The differences between engines that docs/expressions.md lists. Any other fails the tests.
import { columnsOf, walk, type Expr, type Value } from '#lib/expr';

type Row = (path: readonly string[]) => Value;

const constant = (expr: Expr | undefined): Value => (expr?.kind === 'literal' ? expr.value : null);

/** The constants and the column values that an expression reads. */
function inputsOf(expr: Expr, row: Row): string[] {
  const inputs = columnsOf(expr).map(row);
  walk(expr, (node) => void inputs.push(constant(node)));
  return inputs.filter((value) => value !== null).map(String);
}

function differs(node: Expr, row: Row, engine: 'spark' | 'trino'): boolean {
  if (node.kind === 'arithmetic' && node.type.kind === 'decimal') {
    const digits = [node.left, node.right].map((side) => inputsOf(side, row).join('').length);
    return node.type.precision === 38 && digits[0]! + digits[1]! >= 38;
  }
  if (node.kind === 'cast')
    return node.type.kind === 'string' && ['float', 'double'].includes(node.operand.type.kind);
  if (node.kind !== 'call') return false;
  switch (node.name) {
    case 'regexp_replace':
      return new RegExp(String(constant(node.args[1]))).test('');
    case 'add_interval':
      return engine === 'trino' && (constant(node.args[2]) as bigint) % 1000n !== 0n;
    case 'lower':
    case 'upper':
      return inputsOf(node, row).some((text) => /[ßİ]/.test(text));
    default:
      return false;
  }
}

export function mayDiffer(expr: Expr, row: Row, engine: 'spark' | 'trino'): boolean {
  let found = false;
  walk(expr, (node) => void (found ||= differs(node, row, engine)));
  return found;
}
