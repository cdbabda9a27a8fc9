import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Unlogged, since a query's text may quote a value that is erased later, and so must stay out of WAL archives. */
export class RunningQueries1799000001410 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE UNLOGGED TABLE running_queries (
        id uuid PRIMARY KEY,
        principal_id uuid NOT NULL,
        principal_name text NOT NULL,
        door text NOT NULL,
        host text NOT NULL,
        statement text,
        started_at timestamptz NOT NULL,
        seen_at timestamptz NOT NULL,
        cancelled_by text
      )`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE running_queries');
  }
}
