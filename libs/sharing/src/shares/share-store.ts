import { Injectable } from '@nestjs/common';
import type { FindOptionsWhere } from 'typeorm';
import { compareScalars, Types } from '#lib/expr';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { contentsOf, SHARE_RECORDS, sharedAs, type ShareEntry } from './share-records.js';
import { SharedTableEntity } from './shared-table.entity.js';

export type { ShareEntry };

const isAfter = (a: string, b: string): boolean => compareScalars(Types.string, a, b) > 0;

/** What shares hold. It checks no access, and runs inside the Gatekeeper's read or change. */
@Injectable()
export class ShareStore {
  constructor(private readonly database: Database) {
    database.keepInMemory(SHARE_RECORDS);
  }

  async byName(shareId: string, schema: string, name: string): Promise<ShareEntry | undefined> {
    const wanted = { schema: schema.toLowerCase(), name: name.toLowerCase() };
    const shares = this.database.inMemory(SHARE_RECORDS);
    if (shares) return contentsOf(shares.get(shareId)).byName.get(sharedAs(wanted));
    return this.one({ shareId, schemaName: wanted.schema, tableName: wanted.name });
  }

  async byTable(shareId: string, tableId: string): Promise<ShareEntry | undefined> {
    const shares = this.database.inMemory(SHARE_RECORDS);
    if (shares) return contentsOf(shares.get(shareId)).byTable.get(tableId);
    return this.one({ shareId, tableId });
  }

  async entries(shareId: string, schema: string | undefined, page: PageRequest): Promise<Page<ShareEntry>> {
    const { limit, after = '.' } = pageBounds(page);
    const [afterSchema = '', afterName = ''] = after.split('.');
    const wanted = schema?.toLowerCase();
    const entries = (await this.allIn(shareId)).filter(
      (entry) =>
        (wanted === undefined || entry.schema === wanted) &&
        (entry.schema === afterSchema ? isAfter(entry.name, afterName) : isAfter(entry.schema, afterSchema)),
    );
    return toPage(entries, limit, sharedAs);
  }

  async schemas(shareId: string, page: PageRequest): Promise<Page<{ name: string }>> {
    const { limit, after = '' } = pageBounds(page);
    const names = new Set((await this.allIn(shareId)).map(({ schema }) => schema));
    const schemas = [...names].filter((name) => isAfter(name, after)).map((name) => ({ name }));
    return toPage(schemas, limit, ({ name }) => name);
  }

  /** The views that any share holds. */
  async viewIds(): Promise<string[]> {
    const sql = 'SELECT DISTINCT id FROM shared_tables JOIN views ON id = table_id';
    return (await this.database.query<{ id: string }>(sql)).map(({ id }) => id);
  }

  async put({ schema, name, ...entry }: ShareEntry): Promise<void> {
    await this.database
      .repository(SharedTableEntity)
      .upsert({ ...entry, schemaName: schema, tableName: name }, ['shareId', 'tableId']);
  }

  async remove({ shareId, tableId }: ShareEntry): Promise<void> {
    await this.database.repository(SharedTableEntity).delete({ shareId, tableId });
  }

  private async allIn(shareId: string): Promise<readonly ShareEntry[]> {
    const record = await this.database.lookUpOne(SHARE_RECORDS, 'id', shareId);
    return contentsOf(record).entries;
  }

  /** A change looks up one entry, without loading the whole share. */
  private async one(where: FindOptionsWhere<SharedTableEntity>): Promise<ShareEntry | undefined> {
    const row = await this.database.repository(SharedTableEntity).findOneBy(where);
    if (!row) return undefined;
    const { schemaName, tableName, ...entry } = row;
    return { ...entry, schema: schemaName, name: tableName };
  }
}
