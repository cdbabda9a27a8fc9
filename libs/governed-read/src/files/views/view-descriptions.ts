import { Injectable } from '@nestjs/common';
import { QueryAdmission } from '#lib/access/internal';
import type { Caller } from '#lib/audit';
import {
  type ColumnInfo,
  decideFromCatalog,
  type StoredAccess,
  type TableOverview,
  targetOf,
} from '#lib/catalog';
import { Authorizer, infoOf, SecurableStore } from '#lib/catalog/internal';
import { hasCode, WeirError } from '#lib/errors';
import { type Field, formatName, typeName } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import { bindingsOf, checkQuery, queryTableOf } from '#lib/query';
import type { Name } from '#lib/sql';
import { ServedSchema } from '../served-schema.js';
import { computedSchemaOf, fold } from './fold.js';

/** Describes views as the Delta tables that the gateway makes of them, from the catalog's copies of the logs. */
@Injectable()
export class ViewDescriptions {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly queries: QueryAdmission,
  ) {}

  /** Undefined where the name is not that of a view which the caller may see. Refuses one that it cannot read. */
  find(caller: Caller, name: Name): Promise<TableOverview | undefined> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const securable = await this.securables.byName({ kind: 'VIEW', name });
      const access = securable && (await this.authorizer.accessTo(subject, securable));
      return access?.visible ? this.describe(access) : undefined;
    });
  }

  /** By id, for those that the caller can read. */
  getEach(caller: Caller, ids: readonly string[]): Promise<Map<string, TableOverview>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const found = new Map<string, TableOverview>();
      for (const access of await this.authorizer.accessToEach(subject, await this.securables.byIds(ids))) {
        try {
          found.set(access.securable.id, await this.describe(access));
        } catch (error) {
          if (
            !hasCode(
              error,
              'PERMISSION_DENIED',
              'POLICY_UNBOUND',
              'UNKNOWN_COLUMN',
              'NOT_SUPPORTED',
              'LIMIT_EXCEEDED',
            )
          )
            throw error;
        }
      }
      return found;
    });
  }

  private async describe(access: StoredAccess): Promise<TableOverview> {
    const { fields, partitionFields } = await this.schemaOf(access);
    return {
      info: infoOf(access),
      name: targetOf(access.securable).name,
      columns: fields.map((field) => columnOf(field, [])),
      partitionColumns: partitionFields.map(({ name }) => name),
      properties: new Map(),
      location: null,
      storedFields: null,
      managed: false,
      restricted: true,
      metadataVersion: 0,
    };
  }

  private async schemaOf(access: StoredAccess): Promise<ServedSchema> {
    const {
      subject,
      securable: { fullName },
    } = access;
    const { bound, tables: admitted } = await this.queries.admitView(access);
    const now = new Date();
    const tables = admitted.map(({ admitted: { table }, source }) => {
      const decision = decideFromCatalog(subject, table, now);
      if (decision) return { table, source, decision };
      throw new WeirError('POLICY_UNBOUND', `A policy on what ${fullName} reads cannot be applied`, {
        public: true,
      });
    });
    const queried = tables.map(({ decision, table }) => queryTableOf(decision, table.shape.fields));
    const checked = checkQuery(bound, queried, bindingsOf(subject, now));
    const folded = fold(checked, tables);
    if (!folded) return computedSchemaOf(fullName, checked);
    const { shape, partitionColumns } = tables[folded.table]!.table;
    return new ServedSchema(fullName, folded.decision.view, { fields: shape.fields, partitionColumns });
  }
}

function columnOf({ name, type }: Field, parents: readonly string[]): ColumnInfo {
  const path = [...parents, name];
  return {
    name,
    path: formatName(path),
    type: typeName(type),
    dataType: type,
    nullable: true,
    comment: null,
    tags: [],
    masked: false,
    fields: type.kind === 'struct' ? type.fields.map((field) => columnOf(field, path)) : [],
  };
}
