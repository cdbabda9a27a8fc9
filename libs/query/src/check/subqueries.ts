import { WeirError } from '#lib/errors';
import { Types, unifyCompared, type Expr, type Syntax, type SyntaxOf } from '#lib/expr';
import { refTo } from '../tree/expressions.js';
import type { Selection } from '../tree/relation.js';
import { outerIdsOf } from '../tree/traversal.js';
import { valueOf, type Checked, type Context } from './context.js';
import { visible } from './names.js';
import type { Step } from './steps.js';

type SubqueryStep = Step & { kind: 'subquery' };

/** The relation with these values as its columns. */
export function selecting(
  { relation }: Checked,
  selected: readonly { readonly name: string; readonly expr: Expr }[],
  context: Context,
): Selection {
  const values = selected.map(({ name, expr }) => ({
    column: context.compilation.newColumn(expr.type),
    ...valueOf(expr, name, context),
  }));
  return {
    relation: { kind: 'project', input: relation, values },
    columns: values.map(({ column }) => column),
  };
}

/** The context's `outer` are the names of the query around this one. */
export function checkSubquery(
  syntax: SyntaxOf<'subquery' | 'exists' | 'inSubquery'>,
  check: (syntax: Syntax) => Expr,
  context: Context,
): SubqueryStep {
  const { compilation } = context;
  compilation.count('subqueries');
  const isScalar = syntax.kind === 'subquery';
  const inner = { ...context, isWritten: context.isWritten && isScalar };
  const checked = compilation.checkQuery(syntax.query, inner);
  const step = (
    test: SubqueryStep['test'],
    query: Selection,
    operands: readonly Expr[] = [],
  ): SubqueryStep => {
    const column = compilation.newColumn(isScalar ? query.columns[0]!.type : Types.boolean);
    return {
      kind: 'subquery',
      test,
      column,
      query,
      operands,
      correlated: outerIdsOf(query.relation).length > 0,
    };
  };
  const { relation, outputs } = checked;
  if (syntax.kind === 'exists') return step('exists', { relation, columns: [] });

  const columns = outputs.map(({ column }) => visible(column));
  const written =
    'operand' in syntax ? (syntax.operand.kind === 'tuple' ? syntax.operand.operands : [syntax.operand]) : [];
  const wanted = Math.max(written.length, 1);
  if (columns.length !== wanted) {
    const problem = `This subquery must select ${wanted === 1 ? 'one column' : `${wanted} columns`}, not ${columns.length}`;
    throw new WeirError('INVALID_ARGUMENT', problem);
  }
  if (isScalar) return step('scalar', { relation, columns });
  const pairs = written.map((operand, i) => unifyCompared([check(operand), refTo(columns[i]!)], 'IN'));
  const members = pairs.map(([, member], i) => ({ name: outputs[i]!.name, expr: member! }));
  return step(
    'in',
    selecting(checked, members, inner),
    pairs.map(([operand]) => operand!),
  );
}
