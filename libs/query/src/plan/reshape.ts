import { assignTo, type DataType, type Expr } from '#lib/expr';
import { idOf, passed } from '../tree/expressions.js';
import type { CheckedQuery, Relation } from '../tree/relation.js';

/** The query with a name for each column that differs from all others, in any case: `id`, `id_1`, `id_2`. */
export function withDistinctNames({ relation, columns }: CheckedQuery): CheckedQuery {
  const taken = new Set(columns.map(({ name }) => name.toLowerCase()));
  const suffixes = new Map<string, number>();
  const renamed = columns.map((column) => {
    const key = column.name.toLowerCase();
    let suffix = suffixes.get(key) ?? 0;
    while (suffix > 0 && taken.has(`${key}_${suffix}`)) suffix++;
    suffixes.set(key, suffix + 1);
    if (suffix === 0) return column;
    taken.add(`${key}_${suffix}`);
    return { ...column, name: `${column.name}_${suffix}` };
  });
  return { relation, columns: renamed };
}

/** The query under these names. A constant takes the type that is given for it, if it fits. */
export function fittedTo(
  { relation, columns }: CheckedQuery,
  wanted: readonly { readonly name: string; readonly type?: DataType | undefined }[],
): CheckedQuery {
  const values = wanted.map(({ name, type }, place) => {
    const own = passed(columns[place]!);
    const constant = type && constantOf(relation, own.column.id);
    const expr = constant && assignTo(constant, type);
    return { name, ...(expr ? { expr, column: { id: `${own.column.id}_${place}`, type: expr.type } } : own) };
  });
  const names = new Map(wanted.map(({ name }, place) => [columns[place]!.id, name]));
  return {
    relation: { kind: 'project', input: failingAs(names, relation), values },
    columns: values.map(({ name, column }) => ({ ...column, name })),
  };
}

/** A refused value is then reported under the name of the column that it was to fill. */
function failingAs(names: Map<string, string>, relation: Relation): Relation {
  if (!('input' in relation)) return relation;
  if (relation.kind !== 'project') return { ...relation, input: failingAs(names, relation.input) };
  const values = relation.values.map((value) => {
    const [name, source] = [names.get(value.column.id), idOf(value.expr)];
    if (name !== undefined && source !== undefined) names.set(source, name);
    return name !== undefined && value.failure
      ? { ...value, failure: { ...value.failure, column: name } }
      : value;
  });
  return { ...relation, values, input: failingAs(names, relation.input) };
}

function constantOf(relation: Relation, id: string): Expr | undefined {
  if (relation.kind === 'aggregate' && relation.sets) return undefined;
  if (relation.kind !== 'project') return 'input' in relation ? constantOf(relation.input, id) : undefined;
  const value = relation.values.find(({ column }) => column.id === id);
  if (!value || value.failure) return undefined;
  const source = idOf(value.expr);
  return value.expr.kind === 'literal'
    ? value.expr
    : source === undefined
      ? undefined
      : constantOf(relation.input, source);
}
