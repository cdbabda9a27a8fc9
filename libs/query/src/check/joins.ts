import { WeirError } from '#lib/errors';
import {
  and,
  call,
  compare,
  conjunctsOf,
  formatName,
  simplifyPredicate,
  TRUE,
  unifyCompared,
  type Expr,
  type JoinSyntax,
} from '#lib/expr';
import { idsOf } from '../tree/expressions.js';
import type { Relation } from '../tree/relation.js';
import { filtered, keepsRight, outerIdsOf, outputOf } from '../tree/traversal.js';
import { Clause } from './clause.js';
import { namesOf, type Context, type Input } from './context.js';
import { ambiguous, byLowerName, visible, type Named } from './names.js';
import { idsOfStep, idsReadBy, withSteps, type Step } from './steps.js';

export function checkJoin(
  syntax: JoinSyntax,
  left: Input,
  right: Input,
  lateral: boolean,
  context: Context,
): Input {
  const { type, on, using } = syntax;
  context.compilation.count('joins');
  if (lateral && type !== 'inner' && type !== 'left')
    throw new WeirError('NOT_SUPPORTED', 'LATERAL can follow only an inner, a cross or a left join');
  const reading = { ...context, isWritten: false };
  const both = [...left.columns, ...right.columns];
  const clause = new Clause('ON', namesOf(both, context), reading);
  const matched = using
    ? matchByName(syntax, left, right)
    : { columns: both, condition: on ? clause.condition(on) : TRUE };
  const condition = simplifyPredicate(matched.condition);
  // The right side's columns come last.
  const columns = keepsRight(syntax)
    ? matched.columns
    : matched.columns.slice(0, matched.columns.length - right.columns.length);

  const join = { kind: 'join', type, left: left.relation, right: right.relation, lateral } as const;
  const withCondition = (relation: Relation): Relation =>
    filtered(withSteps(relation, clause.steps, reading), conjunctsOf(condition));
  // The right side of a lateral join sees every column, so the condition can be its own.
  if (lateral)
    return { columns, relation: { ...join, right: withCondition(right.relation), condition: TRUE } };
  if (type === 'inner') return { columns, relation: withCondition({ ...join, condition: TRUE }) };
  const [ofLeft, ofRight] = bySide(clause.steps, left.relation, right.relation);
  const sides = {
    left: withSteps(left.relation, ofLeft, reading),
    right: withSteps(right.relation, ofRight, reading),
  };
  return { columns, relation: { ...join, ...sides, condition } };
}

/** A subquery in the condition of an outer join is computed beforehand, on the side whose columns it uses. */
function bySide(steps: readonly Step[], left: Relation, right: Relation): [Step[], Step[]] {
  const sides = [left, right].map((relation) => ({ ids: idsOf(outputOf(relation)), steps: [] as Step[] }));
  for (const step of steps) {
    const read = [...idsReadBy(step), ...(step.kind === 'subquery' ? outerIdsOf(step.query.relation) : [])];
    const [side = sides[1]!, other] = sides.filter(({ ids }) => read.some((id) => ids.has(id)));
    if (other)
      throw new WeirError(
        'NOT_SUPPORTED',
        'A subquery in the ON of an outer, semi or anti join can use only one side',
      );
    side.steps.push(step);
    for (const id of idsOfStep(step)) side.ids.add(id);
  }
  return [sides[0]!.steps, sides[1]!.steps];
}

/** USING and NATURAL. The keys come first, once each. */
function matchByName(
  { type, using }: JoinSyntax,
  left: Input,
  right: Input,
): { columns: Named[]; condition: Expr } {
  const [ofLeft, ofRight] = [left, right].map(({ columns }) =>
    byLowerName(columns.filter((column) => !column.needsQualifier)),
  );
  const named = (side: Input, name: string): Named[] =>
    (side === left ? ofLeft : ofRight)!.get(name.toLowerCase()) ?? [];
  const keyOf = (side: Input, name: string): Named => {
    const [column, second] = named(side, name);
    if (second) throw ambiguous([name]);
    if (column) return column;
    const problem = `The ${side === left ? 'left' : 'right'} side of the join has no column ${formatName([name])}`;
    throw new WeirError('UNKNOWN_COLUMN', problem);
  };
  const shared = (): string[] =>
    left.columns.flatMap(({ name, needsQualifier }) =>
      !needsQualifier && named(right, name).length > 0 ? name : [],
    );
  const keys = (typeof using === 'object' ? using : shared()).map((name) => {
    const sides = [keyOf(left, name), keyOf(right, name)] as const;
    const compared = unifyCompared(
      sides.map(({ expr }) => visible(expr)),
      'USING',
    );
    const kept = sides[type === 'right' ? 1 : 0];
    const column = { name: kept.name, expr: type === 'full' ? call('coalesce', compared) : kept.expr };
    return { sides, column, equality: compare('=', compared[0]!, compared[1]!) };
  });
  const merged = new Set(keys.flatMap(({ sides }) => sides));
  const rest = [...left.columns, ...right.columns].map((column) =>
    merged.has(column) ? { ...column, needsQualifier: true } : column,
  );
  return {
    columns: [...keys.map(({ column }) => column), ...rest],
    condition: and(...keys.map(({ equality }) => equality)),
  };
}
