import { didYouMean, WeirError } from '#lib/errors';
import type { Field } from '../data-type.js';
import type { Expr } from '../expr.js';
import { formatName } from '../names.js';
import type { Syntax } from '../syntax.js';
import { column } from '../tree/builders.js';
import { fieldAt } from '../type-rules.js';

/** What the names in an expression mean. */
export interface Scope {
  readonly fields: readonly Field[];
  /** Prefixes that may stand before a column, such as an alias. A real column wins over a qualifier. */
  readonly qualifiers?: readonly (readonly string[])[];
  /** Tried before `fields`, with the name less its qualifier. */
  resolveColumn?(parts: readonly string[]): Expr | undefined;
  /** Asked first about every node. A query thus gives meaning to its names, aggregates, windows and subqueries. */
  resolve?(syntax: Syntax): Expr | undefined;
  /** Without it, column_tagged() is refused. */
  columnTagged?(key: string, value?: string): Expr;
  /** Without it, subqueries are refused. */
  mappingTable?(name: readonly string[]): { readonly id: string; readonly scope: Scope };
}

/** The ways to read a name as a column's path, the likeliest first. */
function readings({ fields, qualifiers = [] }: Scope, parts: readonly string[]): (readonly string[])[] {
  if (fieldAt(fields, parts)) return [parts];
  const unqualified = qualifiers
    .filter(
      (prefix) =>
        prefix.length < parts.length && prefix.every((p, i) => p.toLowerCase() === parts[i]!.toLowerCase()),
    )
    .toSorted((a, b) => b.length - a.length)
    .map((prefix) => parts.slice(prefix.length));
  return [...unqualified, parts];
}

export function findColumn(scope: Scope, parts: readonly string[]): Expr | undefined {
  for (const path of readings(scope, parts)) {
    const resolved = scope.resolveColumn?.(path);
    if (resolved) return resolved;
    const field = fieldAt(scope.fields, path);
    if (field)
      return column(
        path.map((_, i) => fieldAt(scope.fields, path.slice(0, i + 1))!.name),
        field.type,
      );
  }
  return undefined;
}

export function unknownColumn(scopes: readonly Scope[], parts: readonly string[]): WeirError {
  const suggestion = scopes.map((scope) => suggest(scope, readings(scope, parts)[0]!)).find(Boolean);
  return new WeirError('UNKNOWN_COLUMN', `There is no column ${formatName(parts)}`, { suggestion });
}

function suggest({ fields, qualifiers = [] }: Scope, path: readonly string[]): string | undefined {
  const name = path.at(-1)!;
  const parent = fieldAt(fields, path.slice(0, -1));
  if (path.length > 1 && !parent && fieldAt(fields, [name])) {
    const qualified = qualifiers[0] ? ` or ${formatName([...qualifiers[0], name])}` : '';
    return `Did you mean ${formatName([name])}${qualified}?`;
  }
  const siblings = parent ? (parent.type.kind === 'struct' ? parent.type.fields : []) : fields;
  return didYouMean(
    name,
    siblings.map((field) => field.name),
  );
}
