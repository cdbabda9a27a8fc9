import { compareScalars, digest, isFalse, isTrue, type Expr, type Scalar } from '#lib/expr';
import type { Direction } from '../plan/plan.js';
import { remembered } from '../state/grouped.js';

/** The search for a proof gives up after this many steps. */
const MAX_STEPS = 20_000;

const MIRRORED = { '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;
type Operator = keyof typeof MIRRORED;

/** A test of one operand against constants: TRUE where the operator holds for any of them. */
interface Bound {
  readonly operand: Expr;
  readonly operator: Operator;
  readonly values: readonly NonNullable<Scalar>[];
}

const digests = new WeakMap<Expr, string>();
const same = (a: Expr, b: Expr): boolean =>
  a.kind === b.kind && remembered(digests, a, () => digest(a)) === remembered(digests, b, () => digest(b));

/** How the rows that `after` lets through stand to those of `before`, for any contents of the table. */
export function compareRows(before: Expr, after: Expr): Direction {
  const [keepsAll, addsNone] = [implies(before, after), implies(after, before)];
  if (keepsAll) return addsNone ? 'SAME' : 'WIDER';
  return addsNone ? 'NARROWER' : 'CHANGED';
}

/** True only where `conclusion` is proved TRUE on every row on which `premise` is. */
function implies(premise: Expr, conclusion: Expr): boolean {
  let steps = 0;
  const follows = (a: Expr, b: Expr): boolean => {
    if (++steps > MAX_STEPS) return false;
    if (isFalse(a) || isTrue(b) || same(a, b)) return true;
    if (a.kind === 'or') return a.operands.every((part) => follows(part, b));
    if (b.kind === 'and') return b.operands.every((part) => follows(a, part));
    if (a.kind === 'and' && a.operands.some((part) => follows(part, b))) return true;
    if (b.kind === 'or' && b.operands.some((part) => follows(a, part))) return true;
    const bound = boundOf(a);
    return bound !== undefined && boundImplies(bound, b);
  };
  return follows(premise, conclusion);
}

function boundOf(expr: Expr): Bound | undefined {
  const constants = (operand: Expr, operator: Operator, list: readonly Expr[]): Bound | undefined => {
    const values = list.flatMap((item) =>
      item.kind === 'literal' && item.value !== null ? [item.value] : [],
    );
    return values.length === list.length ? { operand, operator, values } : undefined;
  };
  if (expr.kind === 'in') return constants(expr.operand, '=', expr.list);
  if (expr.kind !== 'compare' || expr.operator === '<=>') return undefined;
  return (
    constants(expr.left, expr.operator, [expr.right]) ??
    constants(expr.right, MIRRORED[expr.operator], [expr.left])
  );
}

function boundImplies({ operand, operator, values }: Bound, conclusion: Expr): boolean {
  if (conclusion.kind === 'not' && conclusion.operand.kind === 'isNull')
    return same(operand, conclusion.operand.operand);
  const others = (conclusion.kind === 'or' ? conclusion.operands : [conclusion])
    .flatMap((part) => boundOf(part) ?? [])
    .filter((other) => same(other.operand, operand));
  return values.every((value) =>
    others.some((other) =>
      other.values.some((limit) =>
        fits(operator, other.operator, compareScalars(operand.type, value, limit)),
      ),
    ),
  );
}

/** Whether `x premise a` gives `x conclusion b`, where `order` compares a with b. */
function fits(premise: Operator, conclusion: Operator, order: number): boolean {
  const below = premise === '<' ? order <= 0 : (premise === '<=' || premise === '=') && order < 0;
  const above = premise === '>' ? order >= 0 : (premise === '>=' || premise === '=') && order > 0;
  const atLimit = order === 0 && (premise === conclusion || (premise === '=' && conclusion.endsWith('=')));
  if (conclusion === '=') return atLimit;
  if (conclusion === '<>') return below || above || atLimit;
  return atLimit || (conclusion.startsWith('<') ? below : above);
}
