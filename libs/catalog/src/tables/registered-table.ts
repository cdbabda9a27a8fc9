import { hasCode } from '#lib/errors';
import { decide, type Decision, type GovernedTable, type KnownColumn, type Subject } from '#lib/policy';
import type { StoredSecurable } from '../namespace/securable-store.js';

export interface RegisteredTable extends GovernedTable {
  readonly securable: StoredSecurable;
  readonly location: string;
  readonly columns: readonly (KnownColumn & { readonly comment: string | null })[];
  readonly partitionColumns: readonly string[];
  readonly properties: ReadonlyMap<string, string>;
  readonly metadataDigest: string;
  /** The locations of the tables in `mappingFields`. */
  readonly mappingLocations: ReadonlyMap<string, string>;
  /** For a shallow clone, the tables whose files it may borrow. */
  readonly sources: readonly RegisteredTable[];
}

/**
 * A decision from the catalog's copy of the schema, with mapping tables unread. It serves metadata
 * and never rows. Undefined where a policy does not bind.
 */
export function decideFromCatalog(
  subject: Subject,
  table: RegisteredTable,
  now = new Date(),
): Decision | undefined {
  try {
    return decide({ subject, tables: [table, ...table.sources], shape: table.shape, now, revision: 0 });
  } catch (error) {
    if (hasCode(error, 'POLICY_UNBOUND')) return undefined;
    throw error;
  }
}

export function isRestricted(subject: Subject, table: RegisteredTable): boolean {
  return decideFromCatalog(subject, table)?.restricted ?? true;
}
