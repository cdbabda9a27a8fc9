import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Counts the writers that are adding a column, so that one that fails leaves the others their tags. */
export class ExpectedColumns1798000001220 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE table_columns ADD COLUMN expected_by integer');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE table_columns DROP COLUMN expected_by');
  }
}
