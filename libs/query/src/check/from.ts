import { WeirError } from '#lib/errors';
import {
  at,
  commonNameOf,
  formatName,
  TRUE,
  type Aliased,
  type FromSyntax,
  type JoinSyntax,
  type TableSyntax,
} from '#lib/expr';
import { refTo } from '../tree/expressions.js';
import type { Relation } from '../tree/relation.js';
import { Clause } from './clause.js';
import { namesOf, type Checked, type Context, type Definition, type Input } from './context.js';
import { checkExplode, isExplode, renamed } from './explode.js';
import { checkJoin } from './joins.js';
import { withSteps } from './steps.js';
import { checkView } from './views.js';

/** What a SELECT without FROM reads. */
export const oneRow = (): Input => ({ relation: { kind: 'values', columns: [], rows: [[]] }, columns: [] });

export function inputOf(
  { relation, outputs }: Checked,
  { alias, columns }: Aliased = {},
  name?: readonly string[],
): Input {
  const table = alias === undefined ? name : [alias];
  return {
    relation,
    columns: renamed(outputs, columns).map((output) => ({
      name: output.name,
      table,
      expr: output.column && refTo(output.column),
    })),
  };
}

export function checkFrom(from: FromSyntax, context: Context): Input {
  return at(from, () => {
    switch (from.kind) {
      case 'join':
        return joined(from, context);
      case 'subquery':
        return inputOf(context.compilation.checkQuery(from.query, context), from);
      case 'function':
        return exploded(from, oneRow(), context);
      default:
        return named(from, context);
    }
  });
}

function joined(syntax: JoinSyntax, context: Context): Input {
  const left = checkFrom(syntax.left, context);
  const { right, type, on, using } = syntax;
  if (right.kind === 'function' && type === 'inner' && !on && !using)
    return at(right, () => exploded(right, left, context));
  const lateral = right.kind === 'function' || (right.kind === 'subquery' && right.lateral === true);
  const inner = lateral ? { ...context, outer: namesOf(left.columns, context) } : context;
  return checkJoin(syntax, left, checkFrom(right, inner), lateral, context);
}

function exploded(from: FromSyntax & { kind: 'function' }, left: Input, context: Context): Input {
  const { call } = from;
  if (call.kind !== 'call' || !isExplode(call))
    throw new WeirError(
      'UNKNOWN_FUNCTION',
      'The only functions in FROM are table_changes, explode, posexplode and their outer forms',
    );
  const clause = new Clause('FROM', namesOf(left.columns, context), context);
  const { step, outputs } = checkExplode(call, (operand) => clause.value(operand), context);
  const relation = withSteps(
    left.relation,
    [...clause.steps, { ...step, outer: step.outer || from.outer === true }],
    context,
  );
  return { relation, columns: [...left.columns, ...inputOf({ relation, outputs }, from).columns] };
}

function named(from: TableSyntax, context: Context): Input {
  const definition = context.definitions.get(commonNameOf(from) ?? '');
  if (definition) {
    if ('asOf' in from && from.asOf)
      throw new WeirError(
        'NOT_SUPPORTED',
        `${formatName(from.name)} is defined by WITH, and has no versions`,
      );
    return inputOf(checkDefinition(definition, context), from, from.name);
  }
  const source = context.sources.get(from);
  if (!source) throw new Error('A table of the query was not bound');
  const checked = source.kind === 'view' ? checkView(source.view, context) : scanOf(source.table, context);
  return inputOf(
    source.columns ? withColumns(checked, source.columns) : checked,
    from,
    source.name ?? from.name,
  );
}

/** One that is gone keeps its place as a hidden one does, so that its name finds no other table's column. */
function withColumns({ relation, outputs }: Checked, names: readonly string[]): Checked {
  const byName = new Map(outputs.map((output) => [output.name.toLowerCase(), output]));
  return {
    relation,
    outputs: names.map((name) => byName.get(name.toLowerCase()) ?? { name, column: undefined }),
  };
}

/** Its names mean what they meant where it was defined. */
export function checkDefinition(definition: Definition, { compilation, depth, isWritten }: Context): Checked {
  const { table, context } = definition;
  definition.isUsed = true;
  const { relation, outputs } = compilation.checkQuery(table.query, { ...context, depth, isWritten });
  return { relation, outputs: at(table, () => renamed(outputs, table.columns)) };
}

function scanOf(table: number, { compilation, isInView }: Context): Checked {
  compilation.count('scans');
  const { fields, restricted, allColumns } = compilation.tables[table]!;
  const columns = new Map(
    fields.map(({ name, type }) => [name, { ...compilation.newColumn(type), field: name }]),
  );
  const relation: Relation = { kind: 'scan', table, restricted, columns: [...columns.values()], where: TRUE };
  const names = (isInView && allColumns) || [...columns.keys()];
  return { relation, outputs: names.map((name) => ({ name, column: columns.get(name) })) };
}
