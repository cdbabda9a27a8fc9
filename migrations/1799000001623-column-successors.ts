import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The column that carries on one which an engine has renamed. */
export class ColumnSuccessors1799000001623 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE table_columns ADD COLUMN successor_id text;
      CREATE INDEX table_columns_by_successor ON table_columns (table_id, successor_id) WHERE successor_id IS NOT NULL;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE table_columns DROP COLUMN successor_id');
  }
}
