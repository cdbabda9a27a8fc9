import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Informational primary and foreign keys. `parent_id` is no reference, since a dropped parent can come back. */
export class TableKeys1799000001540 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE table_keys (
      table_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
      name text NOT NULL,
      column_ids text[] NOT NULL,
      timeseries_ids text[] NOT NULL,
      rely boolean NOT NULL,
      parent_id uuid,
      parent_column_ids text[] NOT NULL,
      PRIMARY KEY (table_id, name)
    )`);
    await runner.query('CREATE INDEX table_keys_by_parent ON table_keys (parent_id)');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE table_keys');
  }
}
