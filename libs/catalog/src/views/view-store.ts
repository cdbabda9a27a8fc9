import { Injectable } from '@nestjs/common';
import type { SnapshotPart } from '#lib/store';
import { Database } from '#lib/store/internal';
import { ViewEntity } from './view.entity.js';

export type ViewDefinition = Readonly<ViewEntity>;

const VIEW_RECORDS: SnapshotPart<ViewDefinition> = {
  name: 'views',
  query: 'SELECT id, sql, fields, sources, selected, functions FROM views',
};

/** Loads and saves what views consist of. It checks no access. */
@Injectable()
export class ViewStore {
  constructor(private readonly database: Database) {
    database.keepInMemory(VIEW_RECORDS);
  }

  async get(id: string): Promise<ViewDefinition> {
    const [view] = await this.byIds([id]);
    if (!view) throw new Error(`${id} is not a view`);
    return view;
  }

  async byIds(ids: readonly string[]): Promise<ViewDefinition[]> {
    return this.database.lookUp(VIEW_RECORDS, 'id', ids);
  }

  async save(view: ViewDefinition): Promise<void> {
    // TypeORM's type for a partial row cannot follow the recursion in `Field`.
    const fields: readonly object[] = view.fields;
    await this.database.repository(ViewEntity).upsert({ ...view, fields }, ['id']);
  }
}
