import type { RegisteredTable } from '#lib/catalog';
import type { Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { Field } from '#lib/expr';
import { findingsOn } from '#lib/policy';

interface NextMetadata {
  readonly fields: readonly Field[];
  readonly properties: ReadonlyMap<string, string>;
}

export function shapeAfter(snapshot: Snapshot, next: NextMetadata): RegisteredTable['shape'] {
  return {
    deltaId: snapshot.id,
    version: snapshot.version + 1,
    columnMapping: ['name', 'id'].includes(next.properties.get('delta.columnMapping.mode') ?? ''),
    fields: next.fields,
  };
}

/** A policy that no longer binds refuses every read, so Weir itself makes no such change to a schema. */
export function requirePoliciesStillBind(
  table: RegisteredTable,
  snapshot: Snapshot,
  next: NextMetadata,
): void {
  const unbound = (shape: RegisteredTable['shape']): string[] =>
    findingsOn({ ...table, shape }).flatMap(({ kind, policies }) =>
      kind === 'POLICY_UNBOUND' ? policies.map(({ id }) => id) : [],
    );
  const after = unbound(shapeAfter(snapshot, next));
  const before = after.length > 0 ? unbound(table.shape) : [];
  if (after.every((id) => before.includes(id))) return;
  throw new WeirError(
    'IN_USE',
    `This would change or remove a column of ${table.securable.fullName} that a row filter or a column mask needs`,
    { suggestion: 'Change that policy first.' },
  );
}
