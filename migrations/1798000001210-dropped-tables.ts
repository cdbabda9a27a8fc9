import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Managed folders that no table owns. `kept` is null for one whose table was never given its name. */
export class DroppedTables1798000001210 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE dropped_tables (
      id uuid PRIMARY KEY,
      name text[] NOT NULL,
      catalog_id uuid NOT NULL,
      schema_id uuid NOT NULL,
      owner_id uuid NOT NULL,
      location text COLLATE "C" NOT NULL,
      source_ids uuid[] NOT NULL DEFAULT '{}',
      kept json,
      dropped_by text NOT NULL,
      dropped_at timestamptz NOT NULL,
      purge_after timestamptz NOT NULL,
      kept_because text,
      purging boolean NOT NULL DEFAULT false
    )`);
    await runner.query('CREATE INDEX dropped_tables_by_location ON dropped_tables (location)');
    await runner.query('CREATE INDEX dropped_tables_by_schema ON dropped_tables (schema_id)');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE dropped_tables');
  }
}
