import type {
  CheckPolicyQueryVariables,
  MaskInput,
  MaskKind,
  PolicyKind,
  SecurableInput,
} from '../api/generated';
import type { Values } from '../ui/form';

export type Draft = CheckPolicyQueryVariables;

/** The policy that the editor's fields describe. */
export function draftOf(kind: PolicyKind, on: SecurableInput, form: Values): Draft {
  const to = form.list('to');
  const common = {
    on,
    // The name is not needed to check the rest.
    name: form.text('name') || 'draft',
    withTags: form.pairs('withTags'),
    when: form.optional('when'),
    to: to.length > 0 ? to : undefined,
    except: form.list('except'),
  };
  const expression = form.raw('expression');
  if (kind === 'ROW_FILTER')
    return { rowFilter: { ...common, expression, restrictive: form.has('restrictive') } };
  const maskKind = form.text('mask') as MaskKind;
  const mask: MaskInput = {
    kind: maskKind,
    ...(maskKind === 'LAST' && { count: Number(form.text('count') || 4) }),
    ...(['REDACT', 'EXPRESSION'].includes(maskKind) && expression.trim() && { expression }),
  };
  return {
    columnMask: {
      ...common,
      column: form.optional('column'),
      matchColumns: form.optional('matchColumns'),
      mask,
    },
  };
}

/** Enough has been typed for an error to be worth showing. */
export function isCheckable({ rowFilter, columnMask }: Draft): boolean {
  if (rowFilter) return rowFilter.expression.trim() !== '';
  if (!columnMask?.column && !columnMask?.withTags?.length && !columnMask?.matchColumns) return false;
  return columnMask.mask.kind !== 'EXPRESSION' || Boolean(columnMask.mask.expression);
}

/** From a mask's definition, such as LAST(4). */
export function maskIn(definition: string): MaskInput {
  const [, kind, argument] = /^(HIDE|NULL|HASH|REDACT|LAST)(?:\((.*)\))?$/s.exec(definition) ?? [];
  if (kind === 'LAST') return { kind, count: Number(argument) };
  return kind
    ? { kind: kind as MaskKind, expression: argument }
    : { kind: 'EXPRESSION', expression: definition };
}
