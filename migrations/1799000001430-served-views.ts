import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The versions under which views are served as files, and the checksums of their results. */
export class ServedViews1799000001430 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE view_versions (
        view_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        version integer NOT NULL,
        definition text NOT NULL,
        sources json NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        served_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (view_id, version)
      );

      CREATE TABLE view_checksums (
        view_id uuid NOT NULL,
        version integer NOT NULL,
        name text NOT NULL,
        checksum text NOT NULL,
        used_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (view_id, version, name),
        FOREIGN KEY (view_id, version) REFERENCES view_versions ON DELETE CASCADE
      );
      CREATE INDEX view_checksums_by_use ON view_checksums (view_id, used_at);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE view_checksums, view_versions');
  }
}
