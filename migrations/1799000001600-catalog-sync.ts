import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The schedules and reports of SYNC CATALOG, and the folders of dropped tables, which it leaves alone. */
export class CatalogSync1799000001600 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE sync_schedules (
        id uuid PRIMARY KEY,
        catalog_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        location text NOT NULL,
        dry_run boolean NOT NULL,
        every_minutes integer NOT NULL,
        -- No foreign key: a schedule that has lost its author fails where stewards see it.
        author_id uuid NOT NULL,
        author_name text NOT NULL,
        next_run_at timestamptz NOT NULL,
        last_run json
      );
      CREATE INDEX sync_schedules_by_catalog ON sync_schedules (catalog_id);

      CREATE TABLE sync_entries (
        position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        job_id uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
        catalog_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        principal_id uuid NOT NULL,
        time timestamptz NOT NULL,
        table_name text,
        status text NOT NULL,
        location text,
        message text
      );
      CREATE INDEX sync_entries_by_job ON sync_entries (job_id, position);
      CREATE INDEX sync_entries_by_catalog ON sync_entries (catalog_id, position);

      CREATE TABLE dropped_locations (
        location text COLLATE "C" NOT NULL,
        -- No foreign key: the tables of a dropped catalog count too.
        catalog_id uuid NOT NULL,
        dropped_at timestamptz NOT NULL,
        PRIMARY KEY (location, catalog_id)
      );

      WITH gone AS (
        SELECT DISTINCT ON (old.id) old.id, old.kind, old.parent_id, old.location, valid_to
        FROM past_rows, jsonb_to_record(content) AS old(id uuid, kind text, parent_id uuid, location text)
        WHERE table_name = 'securables' AND NOT EXISTS (SELECT FROM securables WHERE id = old.id)
        ORDER BY old.id, valid_to DESC)
      INSERT INTO dropped_locations
      SELECT gone.location, home.parent_id, max(valid_to) FROM gone
      JOIN (SELECT id, parent_id FROM securables UNION ALL SELECT id, parent_id FROM gone) home ON home.id = gone.parent_id
      WHERE gone.kind = 'TABLE' AND gone.location IS NOT NULL
      GROUP BY 1, 2;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE sync_schedules, sync_entries, dropped_locations');
  }
}
