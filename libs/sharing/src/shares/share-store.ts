import { Injectable } from '@nestjs/common';
import type { FindOptionsWhere } from 'typeorm';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { SharedTableEntity } from './shared-table.entity.js';

/** A table in a share, under the name by which recipients know it. */
export interface ShareEntry extends Readonly<Omit<SharedTableEntity, 'schemaName' | 'tableName'>> {
  readonly schema: string;
  readonly name: string;
}

const COLUMNS = `share_id AS "shareId", table_id AS "tableId", schema_name AS schema, table_name AS name,
  history, added_by AS "addedBy", added_at AS "addedAt"`;

/** What shares hold. It checks no access, and runs inside the Gatekeeper's read or change. */
@Injectable()
export class ShareStore {
  constructor(private readonly database: Database) {}

  byName(shareId: string, schema: string, name: string): Promise<ShareEntry | undefined> {
    return this.one({ shareId, schemaName: schema.toLowerCase(), tableName: name.toLowerCase() });
  }

  byTable(shareId: string, tableId: string): Promise<ShareEntry | undefined> {
    return this.one({ shareId, tableId });
  }

  async entries(shareId: string, schema: string | undefined, page: PageRequest): Promise<Page<ShareEntry>> {
    const { limit, after = '.' } = pageBounds(page);
    const [afterSchema, afterName = ''] = after.split('.');
    const rows = await this.database.query<ShareEntry>(
      `SELECT ${COLUMNS} FROM shared_tables
       WHERE share_id = $1 AND schema_name = coalesce($2, schema_name) AND (schema_name, table_name) > ($3, $4)
       ORDER BY schema_name, table_name LIMIT $5`,
      [shareId, schema?.toLowerCase(), afterSchema, afterName, limit + 1],
    );
    return toPage(rows, limit, (entry) => `${entry.schema}.${entry.name}`);
  }

  async schemas(shareId: string, page: PageRequest): Promise<Page<{ name: string }>> {
    const { limit, after = '' } = pageBounds(page);
    const rows = await this.database.query<{ name: string }>(
      `SELECT DISTINCT schema_name AS name FROM shared_tables WHERE share_id = $1 AND schema_name > $2
       ORDER BY name LIMIT $3`,
      [shareId, after, limit + 1],
    );
    return toPage(rows, limit, ({ name }) => name);
  }

  async put({ schema, name, ...entry }: ShareEntry): Promise<void> {
    await this.database
      .repository(SharedTableEntity)
      .upsert({ ...entry, schemaName: schema, tableName: name }, ['shareId', 'tableId']);
  }

  async remove({ shareId, tableId }: ShareEntry): Promise<void> {
    await this.database.repository(SharedTableEntity).delete({ shareId, tableId });
  }

  private one(where: FindOptionsWhere<SharedTableEntity>): Promise<ShareEntry | undefined> {
    return this.database.cached(`shared:${JSON.stringify(where)}`, async () => {
      const row = await this.database.repository(SharedTableEntity).findOneBy(where);
      if (!row) return undefined;
      const { schemaName, tableName, ...entry } = row;
      return { ...entry, schema: schemaName, name: tableName };
    });
  }
}
