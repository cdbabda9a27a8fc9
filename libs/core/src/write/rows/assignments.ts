import { WeirError } from '#lib/errors';
import {
  assignTo,
  type Expr,
  failureOf,
  type Field,
  formatName,
  type Scope,
  simplify,
  typeName,
} from '#lib/expr';
import { parseName } from '#lib/sql';
import { indexOfColumn, type Layer } from '../../engine/layer.js';
import type { Session } from '../../engine/session.js';
import { sqlCast, sqlField, sqlName } from '../../engine/sql-text.js';
import { refusingSql } from '../../read/select-list.js';
import { startsWith } from '../definition/leaves.js';
import { convertedSql, noSuchColumn } from './conversion.js';
import { type Expression, unsimplified } from './expressions.js';

export interface Assignment {
  /** A column, or a path into a struct. */
  readonly column: readonly string[];
  readonly value: Expression;
}

/** The keys of an object are names as SQL spells them, such as `address.city`. */
export type Assignments = readonly Assignment[] | Readonly<Record<string, Expression>>;

export interface CheckedAssignment {
  /** As the schema spells it. */
  readonly path: readonly string[];
  readonly value: Expr;
  /** TRUE where the value cannot be computed. */
  readonly failure: Expr;
}

export function listOf(given: Assignments): readonly Assignment[] {
  if (Array.isArray(given)) return given;
  return Object.entries(given).map(([name, value]) => ({ column: parseName(name), value }));
}

export function checkedAssignments(
  given: Assignments,
  fields: readonly Field[],
  scope: Scope,
): CheckedAssignment[] {
  const checked: CheckedAssignment[] = [];
  for (const assignment of listOf(given)) {
    const { path, field } = resolveColumn(fields, assignment.column);
    if (checked.some((other) => startsWith(path, other.path) || startsWith(other.path, path))) {
      throw new WeirError('INVALID_ARGUMENT', `The column ${formatName(path)} is assigned twice`);
    }
    const written = unsimplified(assignment.value, scope);
    const value = simplify(written);
    // A constant is judged at once, and may be a text that spells a value.
    const fitted = value.kind === 'literal' ? assignTo(value, field.type) : value;
    if (!fitted) {
      const problem = `The column ${formatName(path)} is ${typeName(field.type)} and cannot take this ${typeName(value.type)}`;
      throw new WeirError('TYPE_MISMATCH', problem);
    }
    checked.push({ path, value: fitted, failure: failureOf(written) });
  }
  return checked;
}

/** Refuses a value of the wrong type also where no row turns out to need it. */
export function assertAssignable(
  session: Session,
  fields: readonly Field[],
  assignments: readonly CheckedAssignment[],
): void {
  for (const { path, value } of assignments) {
    convertedSql(session, 'NULL', value.type, resolveColumn(fields, path).field.type, path);
  }
}

export function resolveColumn(
  fields: readonly Field[],
  given: readonly string[],
): { path: string[]; field: Field } {
  const path: string[] = [];
  let field: Field | undefined;
  for (const name of given) {
    const siblings: readonly Field[] = field
      ? field.type.kind === 'struct'
        ? field.type.fields
        : []
      : fields;
    field = siblings[indexOfColumn(siblings, name)];
    if (!field) throw noSuchColumn(siblings, [...path, name]);
    path.push(field.name);
  }
  if (!field) throw new WeirError('INVALID_ARGUMENT', 'A column has no name');
  return { path, field };
}

/** A column's value after the assignments, or undefined where they leave it alone. */
export function assignedSql(
  session: Session,
  layer: Layer,
  assignments: readonly CheckedAssignment[],
  field: Field,
  before: string,
  parents: readonly string[] = [],
): string | undefined {
  const path = [...parents, field.name];
  const within = assignments.filter((assignment) => startsWith(assignment.path, path));
  const [first] = within;
  if (!first) return undefined;
  if (first.path.length === path.length || field.type.kind !== 'struct') {
    const { type } = first.value;
    const value = convertedSql(session, sqlCast(layer.sql(first.value), type), type, field.type, path);
    return refusingSql(layer, value, first.failure, path)(session);
  }
  const values = field.type.fields.map((inner) => {
    const old = sqlField(before, inner.name);
    return `${sqlName(inner.name)} := ${assignedSql(session, layer, within, inner, old, path) ?? old}`;
  });
  return `struct_pack(${values.join(', ')})`;
}
