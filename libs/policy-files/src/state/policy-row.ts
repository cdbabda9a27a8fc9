import type { Mask, Policy, PolicyExpression, Securable } from '#lib/policy';
import { withFunctions } from '#lib/query';
import { parseExpression } from '#lib/sql';
import type { PolicyRow } from './state.js';

function policyKeyOf({ securableId, kind, name }: PolicyRow): string {
  return `${securableId} ${kind} ${name}`;
}

export function policyOf(row: PolicyRow, on: Securable): Policy {
  const { name, withTags, when, matchColumns, toIds, exceptIds, expression: text, names } = row;
  const common = { id: policyKeyOf(row), name, on, withTags, when, matchColumns, toIds, exceptIds };
  const expression =
    text !== null && names
      ? { text, names, syntax: withFunctions(parseExpression(text), names.functions) }
      : undefined;
  if (row.kind === 'COLUMN MASK')
    return { ...common, kind: row.kind, columnId: row.columnId ?? undefined, mask: maskOf(row, expression) };
  if (!expression) throw new Error(`The row filter ${name} is incomplete`);
  return { ...common, kind: row.kind, restrictive: row.restrictive, expression };
}

export function maskOf(
  { name, mask: kind, maskCount }: PolicyRow,
  expression: PolicyExpression | undefined,
): Mask {
  if (kind === 'REDACT') return { kind, expression };
  if (kind === 'LAST') return { kind, count: maskCount ?? 0 };
  if (kind === 'EXPRESSION' && expression) return { kind, expression };
  if (kind === null || kind === 'EXPRESSION') throw new Error(`The mask ${name} is incomplete`);
  return { kind };
}
