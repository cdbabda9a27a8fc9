import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Erasure requests and their certificates. They refer to no securable or principal, since they outlast both. */
export class Erasures1798000001560 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE erasures (
        id uuid PRIMARY KEY,
        seq bigserial NOT NULL UNIQUE,
        state text NOT NULL DEFAULT 'PENDING' CHECK (state IN ('PENDING', 'DONE', 'CANCELLED')),
        dry_run boolean NOT NULL,
        tag text NOT NULL,
        tag_value text,
        scope_id uuid NOT NULL,
        scope text NOT NULL,
        principal_id uuid NOT NULL,
        principal text NOT NULL,
        value_hashes text[] NOT NULL,
        sealed_values text CHECK ((sealed_values IS NOT NULL) = (state = 'PENDING')),
        blanked_commits integer NOT NULL DEFAULT 0,
        blanked_audit_records integer NOT NULL DEFAULT 0,
        untagged json NOT NULL DEFAULT '[]',
        job_id uuid,
        created_at timestamptz NOT NULL DEFAULT now(),
        retry_at timestamptz NOT NULL DEFAULT now(),
        finished_at timestamptz
      );
      CREATE INDEX erasures_by_hash ON erasures USING gin (value_hashes);
      CREATE INDEX pending_erasures ON erasures (seq) WHERE state = 'PENDING';

      CREATE TABLE erasure_certificates (
        erasure_id uuid NOT NULL REFERENCES erasures,
        table_id uuid NOT NULL,
        certificate json NOT NULL,
        PRIMARY KEY (erasure_id, table_id)
      );

      CREATE TABLE restore_barriers (
        location text NOT NULL,
        delta_id text NOT NULL,
        version bigint NOT NULL,
        erasure_id uuid NOT NULL REFERENCES erasures,
        PRIMARY KEY (location, delta_id)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE restore_barriers, erasure_certificates, erasures');
  }
}
