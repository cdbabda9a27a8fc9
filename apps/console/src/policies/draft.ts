import type {
  CheckPolicyQueryVariables,
  MaskInput,
  PolicyFieldsFragment,
  PolicyKind,
  SecurableInput,
} from '../api/generated';
import { partsOf, quoted } from '../shell/address';
import { pairOf } from '../ui/form';
import { pairText } from '../ui/format';
import { fieldsOf, type Fields } from './fields';

export type Draft = CheckPolicyQueryVariables;

/** The policy that the editor's fields describe. With `saved`, it is an edit of that version. */
export function draftOf(
  kind: PolicyKind,
  on: SecurableInput,
  fields: Fields,
  saved?: PolicyFieldsFragment,
): Draft {
  const common = {
    on,
    // The name is not needed to check the rest.
    name: fields.name || 'draft',
    edit: saved && { version: saved.version, rebind: fields.rebind },
    withTags: fields.withTags.map(
      (text) => saved?.withTags.find((tag) => pairText(tag) === text) ?? pairOf(text),
    ),
    when: fields.when || undefined,
    to: fields.to ? [...fields.to] : undefined,
    except: [...fields.except],
  };
  if (kind === 'ROW_FILTER')
    return { rowFilter: { ...common, expression: fields.expression, restrictive: fields.restrictive } };
  return {
    columnMask: {
      ...common,
      column: fields.column ? columnPath(fields.column) : undefined,
      matchColumns: fields.matchColumns || undefined,
      mask: maskOf(fields, saved),
    },
  };
}

/** Enough has been typed for an error to be worth showing. */
export function isCheckable({ rowFilter, columnMask }: Draft): boolean {
  if (rowFilter) return rowFilter.expression.trim() !== '';
  if (!columnMask?.column && !columnMask?.withTags?.length && !columnMask?.matchColumns) return false;
  return columnMask.mask.kind !== 'EXPRESSION' || Boolean(columnMask.mask.expression?.trim());
}

/** A column's name as SQL. Dots lead to nested fields, and backticks are needed only around a name that holds one. */
export function columnPath(typed: string): string {
  return partsOf(typed)
    .map((part) => (/^(`.*`|[a-z_]\w*)$/is.test(part) ? part : quoted(part)))
    .join('.');
}

function maskOf(fields: Fields, saved: PolicyFieldsFragment | undefined): MaskInput {
  const { mask: kind, constant, constantIsSql } = fields;
  if (kind === 'LAST') return { kind, count: Number(fields.count) };
  if (kind === 'EXPRESSION') return { kind, expression: fields.expression };
  if (kind !== 'REDACT' || constant === '') return { kind };
  const before = fieldsOf(saved);
  if (constant === before.constant && constantIsSql === before.constantIsSql)
    return { kind, expression: saved?.mask?.expression };
  return { kind, expression: constantIsSql ? constant : `'${constant.replaceAll(/['\\]/g, '\\$&')}'` };
}
