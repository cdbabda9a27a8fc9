import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import type { Caller } from '#lib/audit';
import { Browser, type GrantInfo, Grants, METASTORE } from '#lib/catalog';
import { grantableOn } from '#lib/policy';
import { text, time } from '#lib/query';
import { type Columns, defineTable, mapped, type Source, underscored, yesOrNo } from '../definition.js';
import {
  CatalogWalk,
  type Found,
  idsOf,
  type Kind,
  nameColumns,
  TABLE_LEVELS,
  TABLES,
} from './catalog-walk.js';
import { SCHEMA_LEVELS, VOLUME_LEVELS } from './objects.js';
import { ROUTINE_LEVELS, ROUTINE_NAMES } from './routines.js';

type Granted = Found & { readonly grant: GrantInfo };

/** A DENY is no privilege, and neither is a container's grant that means nothing here, such as USE SCHEMA on a table. */
function* grantedOn(
  batch: readonly Found[],
  grants: ReadonlyMap<string, Iterable<GrantInfo>>,
): Iterable<Granted> {
  for (const found of batch) {
    const meaningful = new Set<string>([...grantableOn(found.info.kind), 'ALL PRIVILEGES']);
    for (const grant of grants.get(found.info.id) ?? [])
      if (grant.effect === 'ALLOW' && (!grant.inherited || meaningful.has(grant.privilege)))
        yield { ...found, grant };
  }
}

@Injectable()
export class PrivilegeTables {
  constructor(
    private readonly walk: CatalogWalk,
    private readonly browser: Browser,
    private readonly grants: Grants,
  ) {}

  define(): Record<
    `${'metastore' | 'catalog' | 'schema' | 'table' | 'volume' | 'routine'}_privileges`,
    SystemTable
  > {
    const { browser } = this;
    async function* metastore(caller: Caller): AsyncIterable<Found[]> {
      yield [{ name: [], info: await browser.get(caller, METASTORE) }];
    }
    return {
      metastore_privileges: this.tableOf(
        { nameColumns: [], items: metastore },
        { metastore_id: text(({ info }) => info.id) },
      ),
      catalog_privileges: this.on(['CATALOG'], ['catalog_name']),
      schema_privileges: this.on(['SCHEMA'], SCHEMA_LEVELS),
      table_privileges: this.on(TABLES, TABLE_LEVELS),
      routine_privileges: this.tableOf(this.walk.source(['FUNCTION'], ROUTINE_LEVELS), ROUTINE_NAMES),
      volume_privileges: this.on(['VOLUME'], VOLUME_LEVELS),
    };
  }

  private on(kinds: readonly Kind[], levels: readonly string[]): SystemTable {
    return this.tableOf(this.walk.source(kinds, levels), nameColumns(levels));
  }

  private tableOf(objects: Source<Found>, names: Columns<Found>): SystemTable {
    const granted = mapped(objects, async (caller, batch) =>
      grantedOn(batch, await this.grants.listEach(caller, idsOf(batch))),
    );
    return defineTable(granted, {
      grantor: text(({ grant }) => grant.grantedBy),
      grantee: text(({ grant }) => grant.principal),
      ...names,
      privilege_type: text(({ grant }) => underscored(grant.privilege)),
      is_grantable: yesOrNo(() => false),
      inherited_from: text(({ grant }) => (grant.inherited ? grant.on.kind : 'NONE')),
      expires_at: time(({ grant }) => grant.expiresAt),
    });
  }
}
