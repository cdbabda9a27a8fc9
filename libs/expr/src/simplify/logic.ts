import type { Expr, ExprOf } from '../expr.js';
import { structuralKey } from '../json.js';
import { caseWhen, compare, FALSE, isFalse, isTrue, junction, literal, not, TRUE } from '../tree/builders.js';
import { NEGATED } from './comparisons.js';

/** Flattens, and drops repeated and neutral operands. */
export function simplifyJunction(kind: 'and' | 'or', operands: readonly Expr[]): Expr {
  const [decides, isNeutral] = kind === 'and' ? [isFalse, isTrue] : [isTrue, isFalse];
  const flat = operands.flatMap((operand) => (operand.kind === kind ? operand.operands : [operand]));
  if (flat.some(decides)) return kind === 'and' ? FALSE : TRUE;
  const kept = flat.filter((operand) => !isNeutral(operand));
  return junction(
    kind,
    kept.length < 2 ? kept : [...new Map(kept.map((operand) => [structuralKey(operand), operand])).values()],
  );
}

export function negation(operand: Expr): Expr {
  if (operand.kind === 'literal')
    return operand.value === null ? operand : literal(operand.type, !operand.value);
  if (operand.kind === 'not') return operand.operand;
  if (operand.kind !== 'compare') return not(operand);
  // Sound for floating point too, because NaN has a place in the order.
  const opposite = NEGATED[operand.operator];
  return opposite ? compare(opposite, operand.left, operand.right) : not(operand);
}

export function simplifyCase({ branches, otherwise }: ExprOf<'case'>): Expr {
  const certain = branches.findIndex(({ when }) => isTrue(when));
  const open = (certain < 0 ? branches : branches.slice(0, certain)).filter(
    ({ when }) => when.kind !== 'literal',
  );
  return caseWhen(open, certain < 0 ? otherwise : branches[certain]!.result);
}
