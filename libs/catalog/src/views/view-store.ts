import { Injectable } from '@nestjs/common';
import type { Field } from '#lib/expr';
import { Database } from '#lib/store';

export interface ViewDefinition {
  readonly id: string;
  readonly sql: string;
  /** Their type is `void` where only an engine can tell it. */
  readonly fields: readonly Field[];
  /** The table or view that it reads, where Weir itself can run it. */
  readonly baseId: string | null;
  /** With `baseId`: what the query calls each of `fields`. */
  readonly selected: readonly string[] | null;
}

/** Loads and saves what views consist of. It checks no access. */
@Injectable()
export class ViewStore {
  constructor(private readonly database: Database) {}

  async get(id: string): Promise<ViewDefinition> {
    const [view] = await this.database.cached(`view:${id}`, () => this.byIds([id]));
    if (!view) throw new Error(`${id} is not a view`);
    return view;
  }

  async byIds(ids: readonly string[]): Promise<ViewDefinition[]> {
    if (ids.length === 0) return [];
    return this.database.query(
      'SELECT id, sql, fields, base_id AS "baseId", selected FROM views WHERE id = ANY($1::uuid[])',
      [ids],
    );
  }

  async save({ id, sql, fields, baseId, selected }: ViewDefinition): Promise<void> {
    await this.database.query(
      `INSERT INTO views (id, sql, fields, base_id, selected) VALUES ($1, $2, $3, $4, $5)
       ON CONFLICT (id) DO UPDATE SET sql = $2, fields = $3, base_id = $4, selected = $5`,
      [id, sql, JSON.stringify(fields), baseId, JSON.stringify(selected)],
    );
  }
}
