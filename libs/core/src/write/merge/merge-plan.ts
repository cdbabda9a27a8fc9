import { WeirError } from '#lib/errors';
import {
  caseWhen,
  column,
  type Expr,
  formatName,
  literal,
  nullOf,
  rewrite,
  type Scope,
  TRUE,
  Types,
} from '#lib/expr';
import { type Column, indexOfColumn } from '../../engine/layer.js';
import { isGenerated } from '../definition/constraints.js';
import type { Definition } from '../definition/definition.js';
import { evolved } from '../definition/evolution.js';
import type { Edit } from '../rewriting/rewrite-files.js';
import { type Assignments, type CheckedAssignment, checkedAssignments, listOf } from '../rows/assignments.js';
import { conditionOf, type Expression } from '../rows/expressions.js';
import type { MergeOptions } from './merge-options.js';
import { mergeScope } from './merge-scope.js';

type Side = 'target' | 'source';

export interface PlannedClause<Action> {
  readonly when: Expr;
  readonly action: Action;
}

/** A MERGE over one flat list of columns: the target's, and then the source's. */
export interface MergePlan {
  readonly definition: Definition;
  readonly columns: readonly Column[];
  readonly on: Expr;
  readonly matched: readonly PlannedClause<Edit>[];
  readonly notMatched: readonly PlannedClause<readonly CheckedAssignment[]>[];
  readonly notMatchedBySource: readonly PlannedClause<Edit>[];
}

/** A source column's name in the flat list. The target's keep theirs. */
const sourceName = (name: string): string => `\0${name}`;
export const isOfSource = ([name = '']: readonly string[]): boolean => name.startsWith('\0');

/** The number, counted from `first`, of the clause that applies to a row, or NULL. */
export function chosenClause(clauses: readonly PlannedClause<unknown>[], first = 0): Expr {
  const branches = clauses.map(({ when }, i) => ({
    when,
    result: literal(Types.integer, BigInt(first + i)),
  }));
  return caseWhen(branches, nullOf(Types.integer));
}

export function planMerge(table: Definition, source: readonly Column[], options: MergeOptions): MergePlan {
  const { matched = [], notMatched = [], notMatchedBySource = [], evolveSchema } = options;
  assertWellFormed([matched, notMatched, notMatchedBySource], source);
  const definition = evolveSchema ? evolved(table, takenColumns(source, options)) : table;
  const { fields } = definition;
  const known = { target: table.fields, source };

  const scopeOf = (sides: readonly Side[]): Scope =>
    mergeScope(
      Object.fromEntries(sides.map((side) => [side, { columns: known[side], qualifiers: [[side]] }])),
    );
  const flat = (expr: Expr, sides: readonly Side[]): Expr =>
    rewrite(expr, (node) => {
      if (node.kind !== 'column') return undefined;
      const [side, name = '', ...nested] = node.path;
      if (!sides.includes(side as Side) || indexOfColumn(known[side as Side], name) < 0) {
        throw new WeirError(
          'UNKNOWN_COLUMN',
          `This clause of the merge has no column ${formatName(node.path)}`,
        );
      }
      return column([side === 'source' ? sourceName(name) : name, ...nested], node.type);
    });
  const condition = (given: Expression | undefined, sides: readonly Side[]): Expr =>
    flat(conditionOf(given ?? TRUE, scopeOf(sides)), sides);
  const assignments = (given: Assignments | '*', sides: readonly Side[]): CheckedAssignment[] =>
    checkedAssignments(
      given === '*' ? byName(definition, source, evolveSchema) : given,
      fields,
      scopeOf(sides),
    ).map(({ path, value, failure }) => ({ path, value: flat(value, sides), failure: flat(failure, sides) }));
  const changing = (clauses: typeof matched, sides: readonly Side[]): PlannedClause<Edit>[] =>
    clauses.map((clause) => ({
      when: condition(clause.when, sides),
      action: clause.action === 'delete' ? 'delete' : assignments(clause.set, sides),
    }));

  return {
    definition,
    columns: [...fields, ...source.map(({ name, type }) => ({ name: sourceName(name), type }))],
    on: condition(options.on, ['target', 'source']),
    matched: changing(matched, ['target', 'source']),
    notMatched: notMatched.map(({ when, values }) => ({
      when: condition(when, ['source']),
      action: assignments(values, ['source']),
    })),
    notMatchedBySource: changing(notMatchedBySource, ['target']),
  };
}

function assertWellFormed(
  lists: readonly (readonly { when?: unknown }[])[],
  source: readonly Column[],
): void {
  if (lists.flat().length === 0) throw new WeirError('INVALID_ARGUMENT', 'A merge needs at least one clause');
  if (lists.some((clauses) => clauses.slice(0, -1).some(({ when }) => when === undefined))) {
    throw new WeirError(
      'INVALID_ARGUMENT',
      'Of several clauses of one kind, only the last may have no condition',
    );
  }
  const names = source.map(({ name }) => name.toLowerCase());
  const repeated = source.find((_, i) => names.indexOf(names[i]!) < i);
  if (repeated)
    throw new WeirError(
      'INVALID_ARGUMENT',
      `The source has two columns named ${formatName([repeated.name])}`,
    );
}

/** The source's columns that the clauses store under their own names. */
function takenColumns(source: readonly Column[], { matched = [], notMatched = [] }: MergeOptions): Column[] {
  const lists = [
    ...matched.flatMap((clause) => (clause.action === 'update' ? [clause.set] : [])),
    ...notMatched.map(({ values }) => values),
  ];
  return source.filter(({ name }) =>
    lists.some(
      (list) =>
        list === '*' ||
        listOf(list).some(({ column: [first = ''] }) => first.toLowerCase() === name.toLowerCase()),
    ),
  );
}

/** As in Spark, the source may lack a column only where the schema evolves. */
function byName({ fields }: Definition, source: readonly Column[], mayLack = false): Assignments {
  return fields.flatMap((field) => {
    const given = source[indexOfColumn(source, field.name)];
    if (given) return { column: [field.name], value: column(['source', given.name], given.type) };
    if (mayLack || isGenerated(field)) return [];
    throw new WeirError(
      'UNKNOWN_COLUMN',
      `The source has no column ${formatName([field.name])}, which * needs`,
    );
  });
}
