import type { MigrationInterface, QueryRunner } from 'typeorm';

const ATTACHED = `id uuid PRIMARY KEY,
  securable_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
  name text NOT NULL,
  comment text,
  created_by text NOT NULL,
  created_at timestamptz NOT NULL`;

export class Retention1798000001500 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE legal_holds (${ATTACHED}, UNIQUE (securable_id, name))`);
    await runner.query(`CREATE TABLE retention_floors (${ATTACHED},
      keep text NOT NULL,
      millis double precision NOT NULL,
      with_tags jsonb NOT NULL,
      UNIQUE (securable_id, name)
    )`);
    // These two outlive what they refer to, so they have no foreign keys.
    await runner.query(`CREATE TABLE floored_drops (
      table_id uuid NOT NULL,
      floor_id uuid NOT NULL,
      millis double precision NOT NULL,
      PRIMARY KEY (table_id, floor_id)
    )`);
    await runner.query(`CREATE TABLE retention_runs (
      id uuid PRIMARY KEY,
      table_id uuid NOT NULL,
      action text NOT NULL,
      principal text NOT NULL,
      dry_run boolean NOT NULL,
      started_at timestamptz NOT NULL,
      finished_at timestamptz,
      steps json NOT NULL
    )`);
    await runner.query('CREATE INDEX retention_runs_by_table ON retention_runs (table_id, started_at)');
    await runner.query(`CREATE TABLE table_surveys (
      table_id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
      figures json,
      findings json NOT NULL
    )`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'DROP TABLE table_surveys, retention_runs, floored_drops, retention_floors, legal_holds',
    );
  }
}
