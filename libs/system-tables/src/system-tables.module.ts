import { Module } from '@nestjs/common';
import { AccessModule, type SystemTable } from '#lib/access';
import { SystemTables } from '#lib/access/internal';
import { CatalogModule, type SystemTableName } from '#lib/catalog';
import { IdentityModule } from '#lib/identity';
import { LineageModule } from '#lib/lineage';
import { AuditTable } from './access/audit.js';
import { LineageTables } from './access/lineage.js';
import { CatalogWalk } from './information-schema/catalog-walk.js';
import { ColumnTables } from './information-schema/columns.js';
import { KeyTables } from './information-schema/keys.js';
import { ObjectTables } from './information-schema/objects.js';
import { PolicyTables } from './information-schema/policies.js';
import { PrivilegeTables } from './information-schema/privileges.js';
import { RoutineTables } from './information-schema/routines.js';
import { TagTables } from './information-schema/tags.js';
import { SystemBrowser } from './system-browser.js';

const DEFINING = [
  AuditTable,
  ColumnTables,
  KeyTables,
  LineageTables,
  ObjectTables,
  PolicyTables,
  PrivilegeTables,
  RoutineTables,
  TagTables,
];

@Module({
  imports: [AccessModule, CatalogModule, IdentityModule, LineageModule],
  providers: [...DEFINING, CatalogWalk, SystemBrowser],
  exports: [SystemBrowser],
})
export class SystemTablesModule {
  constructor(
    { registered }: SystemTables,
    audit: AuditTable,
    columns: ColumnTables,
    keys: KeyTables,
    lineage: LineageTables,
    objects: ObjectTables,
    policies: PolicyTables,
    privileges: PrivilegeTables,
    routines: RoutineTables,
    tags: TagTables,
  ) {
    const all: Record<SystemTableName, SystemTable> = {
      ...audit.define(),
      ...columns.define(),
      ...keys.define(),
      ...lineage.define(),
      ...objects.define(),
      ...policies.define(),
      ...privileges.define(),
      ...routines.define(),
      ...tags.define(),
    };
    for (const [name, table] of Object.entries(all)) registered.set(name as SystemTableName, table);
  }
}
