import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The column that carries on one which an engine has renamed. */
export class ColumnSuccessors1799000001623 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE table_columns ADD COLUMN successor_id text');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE table_columns DROP COLUMN successor_id');
  }
}
