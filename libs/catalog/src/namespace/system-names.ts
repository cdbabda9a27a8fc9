import { WeirError } from '#lib/errors';
import { formatName, type Name, type Target } from '#lib/sql';

export const SYSTEM_CATALOG = 'system';

/** The names of the system tables, by schema. `information_schema` is in every catalog, and `access` only in `system`. */
const SYSTEM_TABLES = {
  information_schema: [
    'catalog_privileges',
    'catalog_tags',
    'catalogs',
    'column_masks',
    'column_tags',
    'columns',
    'key_column_usage',
    'metastore_privileges',
    'referential_constraints',
    'routine_privileges',
    'routines',
    'row_filters',
    'schema_privileges',
    'schema_tags',
    'schemata',
    'table_constraints',
    'table_privileges',
    'table_tags',
    'tables',
    'views',
    'volume_privileges',
    'volume_tags',
    'volumes',
  ],
  access: ['audit', 'column_lineage', 'table_lineage'],
} as const;

export type SystemTableName = (typeof SYSTEM_TABLES)[keyof typeof SYSTEM_TABLES][number];

function systemTablesIn([catalog, schema]: Name): readonly SystemTableName[] {
  if (schema?.toLowerCase() === 'information_schema') return SYSTEM_TABLES.information_schema;
  return catalog?.toLowerCase() === SYSTEM_CATALOG && schema?.toLowerCase() === 'access'
    ? SYSTEM_TABLES.access
    : [];
}

export function systemTableNamed({ kind, name }: Target): SystemTableName | undefined {
  if ((kind !== 'TABLE' && kind !== 'VIEW') || name.length !== 3) return undefined;
  return systemTablesIn(name).find((table) => table === name[2]!.toLowerCase());
}

export function holdsSystemTables({ kind, name }: Target): boolean {
  if (kind === 'CATALOG') return name.length === 1 && name[0]!.toLowerCase() === SYSTEM_CATALOG;
  return kind === 'SCHEMA' && name.length === 2 && systemTablesIn(name).length > 0;
}

/** A stored table comes before the system table of its name, so a new one could show an auditor false rows. */
export function requireNoShadowing(target: Target, { hasContents = false } = {}): void {
  if (!systemTableNamed(target) && !(hasContents && holdsSystemTables(target))) return;
  throw new WeirError('INVALID_ARGUMENT', `The name ${formatName(target.name)} is kept for system tables`);
}
