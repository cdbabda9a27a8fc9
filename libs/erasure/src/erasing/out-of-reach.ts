import { formatName } from '#lib/sql';
import { blankCertificate, isSettled, isWaiting, type Certificate } from '../requests/erasure.js';
import type { Run } from './table-erasure.js';
import type { Reach } from './tagged-columns.js';

/** Dropped tables that still have their files, and tables that left the erasure's reach while it waited. */
export function outOfReach(
  { caller }: Run,
  reach: Reach,
  earlier: ReadonlyMap<string, Certificate>,
): Certificate[] {
  const settled = new Set([...earlier.values()].filter(isSettled).map(({ tableId }) => tableId));
  const dropped = reach.dropped
    .filter(({ id }) => !settled.has(id))
    .map(({ id, name, ownerId }): Certificate => ({
      ...(earlier.get(id) ?? blankCertificate(id, formatName(name))),
      ...(ownerId === caller.principalId && { witnessId: ownerId }),
      outcome: 'BLOCKED',
      blockedBy: [
        'The table is dropped and was not searched: its files go with its purge, unless it is undropped',
      ],
      conditions: '',
    }));
  const known = new Set([
    ...reach.tables.map(({ table }) => table.securable.id),
    ...reach.dropped.map(({ id }) => id),
  ]);
  const reason = 'The table has been purged or unregistered, or its columns have lost the tag.';
  const gone = [...earlier.values()]
    .filter((one) => isWaiting(one) && !known.has(one.tableId))
    .map((one): Certificate => ({ ...one, outcome: 'UNREACHED', reason, blockedBy: [] }));
  return [...dropped, ...gone];
}
