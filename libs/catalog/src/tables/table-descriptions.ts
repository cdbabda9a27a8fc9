import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { typeName, type DataType, type Field } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import {
  ColumnTree,
  pathOf,
  type Column,
  type Securable,
  type Subject,
  type TagCondition,
} from '#lib/policy';
import { formatName, type Name } from '#lib/sql';
import { Memo } from '#lib/store';
import { Database } from '#lib/store/internal';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { nextExpiryIn } from '../access/grant-lapses.js';
import { GRANT_RECORDS } from '../access/grant-records.js';
import { isManaged } from '../managed/managed-location.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { infoOf as securableInfoOf, type SecurableInfo } from '../namespace/securable-info.js';
import { auditObjectOf, storedComment, tableNamed, targetOf } from '../namespace/target.js';
import { ColumnFinder, fieldsKnownTo } from './column-finder.js';
import { mayKnowStorage } from './redaction.js';
import { decideFromCatalog, type RegisteredTable } from './registered-table.js';
import { TableStore } from './table-store.js';
import { TableColumnEntity } from './table.entities.js';

export interface ColumnInfo {
  readonly name: string;
  /** Dotted, from the top-level column down. */
  readonly path: string;
  /** As Spark spells it. */
  readonly type: string;
  readonly dataType: DataType;
  readonly nullable: boolean;
  readonly comment: string | null;
  readonly tags: readonly TagCondition[];
  /** The caller does not get its raw values. */
  readonly masked: boolean;
  readonly fields: readonly ColumnInfo[];
}

/** A table as one caller may know it, from the catalog's copy of its log. */
export interface TableDescription {
  readonly columns: readonly ColumnInfo[];
  readonly partitionColumns: readonly string[];
  readonly properties: ReadonlyMap<string, string>;
  /** Null for a restricted principal, and for one that may only browse. */
  readonly location: string | null;
  readonly managed: boolean;
  /** A filter or a mask applies to the caller. */
  readonly restricted: boolean;
  /** The version that the columns and properties were copied from. */
  readonly metadataVersion: number;
}

/** All that is said of a table in one reply. */
export interface TableOverview extends TableDescription {
  readonly info: SecurableInfo;
  readonly name: Name;
  /** Dropping it deletes its files in time. */
  readonly managed: boolean;
  /** The log's own schema, whose metadata can quote any column. Only for whoever is told the location. */
  readonly storedFields: readonly Field[] | null;
}

/** These quote column names or values. */
const REVEALING_PROPERTY = /^(delta\.constraints\.|delta\.dataSkippingStatsColumns$|clusteringColumns$)/i;

export function redactedProperties(properties: ReadonlyMap<string, string>): Map<string, string> {
  return new Map([...properties].filter(([key]) => !REVEALING_PROPERTY.test(key)));
}

function overviewOf(
  access: StoredAccess,
  table: RegisteredTable,
  decision = decideFromCatalog(access.subject, table),
): TableOverview {
  const tree = new ColumnTree(fieldsKnownTo(access, table, decision));
  const known = new Map(table.columns.map((column) => [column.id, column]));
  const infoOf = ({ id, path, field, children }: Column): ColumnInfo => ({
    name: field.name,
    path: formatName(path),
    type: typeName(field.type),
    dataType: field.type,
    nullable: field.nullable,
    comment: known.get(id)?.comment ?? null,
    tags: [...(known.get(id)?.tags ?? [])].map(([key, value]) => ({ key, value })),
    masked: decision?.alters(path) ?? false,
    fields: children.map(infoOf),
  });
  const restricted = decision?.restricted ?? true;
  const trusted = !restricted && mayKnowStorage(access, table);
  return {
    columns: tree.roots.map(infoOf),
    partitionColumns: table.partitionColumns.filter((name) => tree.byPath([name])),
    properties: trusted ? table.properties : redactedProperties(table.properties),
    location: trusted ? table.location : null,
    managed: isManaged(table.securable),
    restricted,
    metadataVersion: table.shape.version,
    info: securableInfoOf(access),
    name: targetOf(table.securable).name,
    storedFields: trusted ? table.shape.fields : null,
  };
}

/** Roughly, with the reply that a door may keep beside it. */
function bytesOf({ columns, properties, info }: TableOverview): number {
  const ofColumns = (each: readonly ColumnInfo[]): number =>
    each.reduce((sum, { comment, fields }) => sum + 600 + 3 * (comment?.length ?? 0) + ofColumns(fields), 0);
  const texts = [info.comment ?? '', ...properties.keys(), ...properties.values()];
  return texts.reduce((sum, text) => sum + 2 * text.length, 2000 + ofColumns(columns));
}

@Injectable()
export class TableDescriptions {
  /** Engines look a table up for every query. */
  private readonly overviews = new Memo<TableOverview>({ maxBytes: 32 * 2 ** 20, bytesOf });

  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly columns: ColumnFinder,
    private readonly audit: AuditTrail,
  ) {}

  /** The same object for as long as nothing that it depends on has changed, so it must not be modified. */
  get(caller: Caller, name: Name): Promise<TableOverview> {
    return this.gatekeeper.read(caller, 'DESCRIBE', (subject) =>
      this.database.memoized(
        this.overviews,
        { key: subject.id + JSON.stringify(name), argument: subject },
        () => this.describe(subject, name),
      ),
    );
  }

  /** By table id, for those that the caller may see. */
  getEach(caller: Caller, ids: readonly string[]): Promise<Map<string, TableOverview>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const accesses = await this.authorizer.accessToEach(subject, await this.securables.byIds(ids));
      const visible = new Map(
        accesses
          .filter((access) => access.visible && access.securable.kind === 'TABLE')
          .map((access) => [access.securable.id, access]),
      );
      const tables = await this.tables.getEach([...visible.values()].map(({ securable }) => securable));
      return new Map(
        tables.flatMap((table) => {
          const access = visible.get(table.securable.id);
          return access ? [[table.securable.id, overviewOf(access, table)] as const] : [];
        }),
      );
    });
  }

  /** Kept in the catalog; the table's log is not written. */
  setColumnComment(caller: Caller, table: Name, column: Name, comment: string | null): Promise<void> {
    return this.gatekeeper.change(caller, 'COMMENT', async (subject) => {
      const access = await this.authorizer.manage(subject, tableNamed(table));
      const [columnId] = await this.columns.idsOf(access, column);
      const columns = this.database.repository(TableColumnEntity);
      const where = { tableId: access.securable.id, columnId };
      const before = await columns.findOneByOrFail(where);
      await columns.update(where, { comment: storedComment(comment) });
      await this.audit.recordChange(caller, {
        action: 'COMMENT',
        object: auditObjectOf(access.securable),
        before: { column: formatName(column), comment: before.comment },
        after: { column: formatName(column), comment },
      });
    });
  }

  private async describe(subject: Subject, name: Name): Promise<TableOverview> {
    const access = await this.authorizer.see(subject, tableNamed(name));
    const table = await this.tables.get(access.securable);
    const decision = decideFromCatalog(subject, table);
    this.database.validUntil(() =>
      decision?.readsClock === false ? this.nextExpiryOn(access.securable) : 0,
    );
    return overviewOf(access, table, decision);
  }

  private nextExpiryOn(securable: Securable): number {
    const grants = this.database.inMemory(GRANT_RECORDS);
    return nextExpiryIn(pathOf(securable).flatMap(({ id }) => grants?.get(id) ?? []));
  }
}
