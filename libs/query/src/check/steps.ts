import { simplify, type Expr } from '#lib/expr';
import { idsIn, idsOf } from '../tree/expressions.js';
import type { Relation, RelationOf } from '../tree/relation.js';
import { idsInCall, mapCall, Operands, type WrittenCall } from './calls.js';
import type { Context } from './context.js';

/** A column that must be added to the rows before an expression can be computed. */
export type Step =
  | Omit<RelationOf<'subquery'>, 'input'>
  | Omit<RelationOf<'explode'>, 'input'>
  | { readonly kind: 'window'; readonly call: WrittenCall };

/** The columns that a step adds. */
export function idsOfStep(step: Step): string[] {
  if (step.kind === 'explode')
    return [...step.columns, ...(step.position ? [step.position] : [])].map(({ id }) => id);
  return [(step.kind === 'window' ? step.call : step).column.id];
}

/** The columns that its own expressions read. */
export function idsReadBy(step: Step): string[] {
  if (step.kind === 'window') return idsInCall(step.call);
  return (step.kind === 'explode' ? [step.operand] : step.operands).flatMap(idsIn);
}

/** As in Spark, windows see the exploded rows. Only the steps that an explode needs come before it. */
export function withExplodes(steps: readonly Step[], explodes: readonly Step[]): Step[] {
  const needed = new Set(explodes.flatMap(idsReadBy));
  const [before, after]: [Step[], Step[]] = [[], []];
  for (const step of steps.toReversed()) {
    const isNeeded = idsOfStep(step).some((id) => needed.has(id));
    if (isNeeded) for (const id of idsReadBy(step)) needed.add(id);
    (isNeeded ? before : after).push(step);
  }
  return [...before.toReversed(), ...explodes, ...after.toReversed()];
}

/** `map` rewrites the steps' own expressions, where the rows have been grouped since they were checked. */
export function withSteps(
  relation: Relation,
  steps: readonly Step[],
  context: Context,
  map = (expr: Expr): Expr => expr,
): Relation {
  let input = relation;
  let waiting: WrittenCall[] = [];
  const addWindows = (): void => {
    if (waiting.length === 0) return;
    context.compilation.count('subqueries');
    const operands = new Operands(input, context);
    const calls = waiting.map((call) => operands.call(call));
    [input, waiting] = [{ kind: 'window', input: operands.relation, calls }, []];
  };
  for (const step of steps) {
    if (step.kind === 'window') {
      const pending = idsOf(waiting.map(({ column }) => column));
      if (idsInCall(step.call).some((id) => pending.has(id))) addWindows();
      waiting.push(mapCall(step.call, map));
      continue;
    }
    addWindows();
    input =
      step.kind === 'subquery'
        ? { ...step, input, operands: step.operands.map((operand) => simplify(map(operand))) }
        : { ...step, input, operand: simplify(map(step.operand)) };
  }
  addWindows();
  return input;
}
