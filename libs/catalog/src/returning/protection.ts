import {
  effectiveTagsOf,
  maskedColumns,
  METASTORE_ID,
  pathOf,
  policyApplies,
  tagsExemptingFrom,
  type KnownColumn,
  type Policy,
} from '#lib/policy';
import type { PolicyEntity } from '../policies/policy.entity.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { NO_COLUMN, type TagAssignmentEntity } from '../tags/tag.entities.js';

export interface KeptPolicy {
  readonly row: Omit<PolicyEntity, 'createdAt'>;
  /** The catalog, or the catalog and the schema, whose stewards could lift it. Empty where only admins could. */
  readonly stewardedAt: readonly string[];
  /** The table's owner could lift it too. */
  readonly isOwners: boolean;
  /** The catalog whose key a HASH used. */
  readonly catalogId: string;
  /** For a shallow clone, where the source lay that had this policy. */
  readonly sourceLocation?: string;
}

/** What stood between a table's files and its readers when it was dropped. It is stored as JSON. */
export interface Protection {
  readonly ownerId: string;
  readonly columns: readonly Omit<KnownColumn, 'tags'>[];
  /** An inherited one has its container's id. `tagId` finds a tag that has been renamed. */
  readonly tags: readonly (TagAssignmentEntity & { readonly tagId?: string | undefined })[];
  readonly policies: readonly KeptPolicy[];
  readonly sourceLocations: readonly string[];
  readonly hadDenies: boolean;
}

/** A filter stays a condition. */
export function withoutWhen<Row extends KeptPolicy['row']>(row: Row): Row {
  return row.when ? { ...row, when: null, restrictive: row.kind === 'ROW FILTER' } : row;
}

export function inheritedTagsOf({ securable }: RegisteredTable): TagAssignmentEntity[] {
  return effectiveTagsOf(securable)
    .filter(({ setOn }) => setOn.id !== securable.id)
    .map(({ key, value, setOn }) => ({
      securableId: setOn.id,
      columnId: NO_COLUMN,
      key,
      value,
      sourceTableId: null,
      sourceColumnId: null,
    }));
}

/** The table's own policies, and those that reach it from its containers and from a clone's sources. */
export function keptPoliciesOf(
  table: RegisteredTable,
  rowOf: (policy: Policy) => PolicyEntity,
): KeptPolicy[] {
  const kept = (policy: Policy, holder: RegisteredTable): KeptPolicy => {
    const path = pathOf(holder.securable).map(({ id }) => id);
    // The tags of the place where the files come back must not exempt them from their own policy.
    const isPinned =
      policy.on.kind === 'TABLE' && tagsExemptingFrom(policy).length > 0 && policyApplies(policy, holder);
    const row = isPinned ? withoutWhen(rowOf(policy)) : rowOf(policy);
    // A propagated mask is not the table's stewards' to lift.
    const level = row.sourceId ? METASTORE_ID : (policy.managedAtId ?? policy.on.id);
    return {
      row,
      stewardedAt: path.slice(0, -1).slice(0, path.indexOf(level) + 1),
      isOwners: level === table.securable.id,
      catalogId: path[0] ?? '',
    };
  };
  const direct = table.policies.filter(
    (policy) => policy.on.id === table.securable.id || policyApplies(policy, table),
  );
  const borrowed = table.sources.flatMap((source) =>
    source.policies
      .filter((policy) => policyApplies(policy, source))
      .flatMap((policy) => {
        const one = { ...kept(policy, source), sourceLocation: source.location };
        if (policy.kind === 'ROW FILTER') return [one];
        // The tags that it matches are the source's, so it is kept by column.
        return maskedColumns(policy, source).map(({ id }) => ({
          ...one,
          row: { ...one.row, columnId: id, withTags: [], when: null, matchColumns: null },
        }));
      }),
  );
  return [...direct.map((policy) => kept(policy, table)), ...borrowed];
}
