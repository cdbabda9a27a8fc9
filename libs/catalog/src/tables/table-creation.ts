import type { Caller } from '#lib/audit';
import { type CommitInfo, holdsProperty, type Snapshot } from '#lib/core';
import { hasCode, WeirError } from '#lib/errors';
import { type Field, sameType } from '#lib/expr';
import { displayUrl } from '#lib/storage';
import type { Lake } from '../locations/lake.js';
import type { Creation } from '../namespace/creator.js';

export interface TableCreation extends Creation {
  /** Without it, the table is managed. */
  readonly location?: string | undefined;
  /** With these, an empty location becomes a new table, and an existing table must match them. */
  readonly columns?: readonly Field[] | undefined;
  readonly partitionedBy?: readonly string[] | undefined;
  readonly properties?: ReadonlyMap<string, string> | undefined;
  readonly commitInfo?: CommitInfo | undefined;
}

/** Opens the table at the location, or with `columns` makes one in an empty folder. It checks no access. */
export async function openOrCreate(
  lake: Lake,
  caller: Caller,
  location: string,
  creation: TableCreation,
): Promise<Snapshot> {
  const {
    columns: fields,
    partitionedBy: partitionColumns = [],
    properties = new Map<string, string>(),
  } = creation;
  try {
    const snapshot = await lake.table(location).snapshot();
    requireMatch(snapshot, creation);
    return snapshot;
  } catch (error) {
    if (!fields || !hasCode(error, 'PATH_NOT_FOUND', 'NOT_A_DELTA_TABLE')) throw error;
  }
  if (!(await lake.isEmpty(location))) {
    throw new WeirError('NOT_A_DELTA_TABLE', `${displayUrl(location)} is neither empty nor a Delta table`, {
      suggestion: 'Create the table in a folder of its own.',
    });
  }
  const table = await lake.house.createTable(location, {
    fields,
    partitionColumns,
    properties,
    description: creation.comment ?? undefined,
    commitInfo: { ...creation.commitInfo, userId: caller.principalId, userName: caller.principalName },
  });
  return table.snapshot();
}

function requireMatch(snapshot: Snapshot, { columns, partitionedBy = [], properties }: TableCreation): void {
  const names = (list: readonly string[]): string => JSON.stringify(list).toLowerCase();
  const struct = (fields: readonly Field[]): { kind: 'struct'; fields: readonly Field[] } => ({
    kind: 'struct',
    fields,
  });
  const differences = {
    columns: columns && !sameType(struct(columns), struct(snapshot.fields)),
    'partition columns':
      partitionedBy.length > 0 && names(partitionedBy) !== names(snapshot.partitionColumns),
    properties: [...(properties ?? [])].some(
      ([key, value]) => !holdsProperty(snapshot.properties, key, value),
    ),
  };
  const differing = Object.entries(differences).flatMap(([what, differs]) => (differs ? [what] : []));
  if (differing.length === 0) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `The location already holds a Delta table with other ${differing.join(' and ')}`,
    {
      suggestion: 'Give only the LOCATION to register it as it is.',
    },
  );
}
