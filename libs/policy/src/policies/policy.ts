import type { Syntax } from '#lib/expr';
import { functionTextsOf, type FunctionBindings } from '../functions/definition.js';
import { labelOf, type Securable } from '../securable.js';
import type { TagClauses } from '../tags/conditions.js';

/** What the names in an expression meant when it was written. Renames and namesakes do not change it. */
export interface NameBindings {
  /** Column ids by `pathKey`. Absent on a schema or catalog, where each table is searched by name. */
  readonly columns?: readonly (readonly [string, string])[];
  /** The names that stood for the governed table. */
  readonly qualifiers: readonly (readonly string[])[];
  /** Group ids by lower-case name. A group that did not exist yet is left out and found by name. */
  readonly groups: readonly (readonly [string, string])[];
  readonly mapping?: { readonly tableId: string; readonly columns: readonly (readonly [string, string])[] };
  readonly functions?: FunctionBindings;
}

export interface PolicyExpression {
  readonly text: string;
  readonly syntax: Syntax;
  readonly names: NameBindings;
}

export type Mask =
  | { readonly kind: 'HIDE' | 'NULL' | 'HASH' }
  | { readonly kind: 'LAST'; readonly count: number }
  | { readonly kind: 'REDACT'; readonly expression?: PolicyExpression | undefined }
  | { readonly kind: 'EXPRESSION'; readonly expression: PolicyExpression };

interface PolicyBase extends TagClauses {
  readonly id: string;
  readonly name: string;
  readonly on: Securable;
  /** Where given, it binds only these principals and share recipients. */
  readonly toIds?: readonly string[] | null | undefined;
  readonly exceptIds: readonly string[];
  /** The principal who wrote it. */
  readonly authorId?: string | null;
  /** For one that came back with a dropped table's files: the container on which lifting it needs MANAGE. */
  readonly managedAtId?: string | null;
}

export interface RowFilter extends PolicyBase {
  readonly kind: 'ROW FILTER';
  readonly restrictive: boolean;
  readonly expression: PolicyExpression;
}

export interface ColumnMask extends PolicyBase {
  readonly kind: 'COLUMN MASK';
  readonly columnId?: string | undefined;
  readonly mask: Mask;
}

export type Policy = RowFilter | ColumnMask;

/** Alternatives are joined by OR. Every other filter is a condition, joined by AND. */
export function isAlternative(policy: Policy): boolean {
  return (
    policy.kind === 'ROW FILTER' &&
    !policy.restrictive &&
    policy.on.kind === 'TABLE' &&
    policy.withTags.length === 0 &&
    !policy.when &&
    !policy.toIds
  );
}

export function expressionOf(policy: Policy): PolicyExpression | undefined {
  if (policy.kind === 'ROW FILTER') return policy.expression;
  return 'expression' in policy.mask ? policy.mask.expression : undefined;
}

/** Equal texts mean the same only where they call the same functions. */
export function callsTheSame(one: Policy, other: Policy): boolean {
  const [ours, theirs] = [one, other].map((policy) => expressionOf(policy)?.names.functions);
  return (
    JSON.stringify([ours?.calls, functionTextsOf(ours)]) ===
    JSON.stringify([theirs?.calls, functionTextsOf(theirs)])
  );
}

/** The mask as it is written after USING or AS. */
export function describeMask(mask: Mask): string {
  if (mask.kind === 'LAST') return `LAST(${mask.count})`;
  if (mask.kind === 'EXPRESSION') return mask.expression.text;
  return mask.kind === 'REDACT' && mask.expression ? `REDACT(${mask.expression.text})` : mask.kind;
}

/** For messages, such as "row filter own on table c.s.t". */
export function policyLabelOf(policy: Policy): string {
  return `${policy.kind.toLowerCase()} ${policy.name} on ${labelOf(policy.on)}`;
}
