import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The record of jobs. pg-boss installs the queue itself, in the schema `pgboss`, when it first starts. */
export class Jobs1798000001200 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE jobs (
        id uuid PRIMARY KEY,
        position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
        kind text NOT NULL,
        key text NOT NULL,
        object_id uuid,
        object_name text,
        principal_id uuid,
        principal_name text,
        in_queue boolean NOT NULL,
        state text NOT NULL,
        input json,
        progress json,
        result json,
        error_code text,
        error text,
        attempts integer NOT NULL DEFAULT 0,
        cancel_requested boolean NOT NULL DEFAULT false,
        created_at timestamptz NOT NULL DEFAULT now(),
        started_at timestamptz,
        heartbeat_at timestamptz,
        finished_at timestamptz
      );
      CREATE UNIQUE INDEX jobs_one_run_per_key ON jobs (key) WHERE state = 'RUNNING';
      CREATE INDEX jobs_unfinished ON jobs (key) WHERE finished_at IS NULL;
      CREATE INDEX jobs_by_object ON jobs (object_id, position);
      CREATE INDEX jobs_by_principal ON jobs (principal_id, position);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE jobs; DROP SCHEMA IF EXISTS pgboss CASCADE');
  }
}
