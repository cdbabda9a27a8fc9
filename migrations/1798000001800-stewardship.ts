import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Access requests, grants that lapse, and tag suggestions. */
export class Stewardship1798000001800 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE grants ADD expires_at timestamptz;
      CREATE INDEX grants_by_expiry ON grants (expires_at) WHERE expires_at IS NOT NULL;

      CREATE TABLE access_requests (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        created_at timestamptz(3) NOT NULL DEFAULT clock_timestamp(),
        securable_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        requester_id uuid NOT NULL REFERENCES principals ON DELETE CASCADE,
        privileges text[] NOT NULL,
        reason text NOT NULL,
        state text NOT NULL DEFAULT 'PENDING',
        decided_by text,
        decided_at timestamptz,
        note text,
        until timestamptz
      );
      CREATE UNIQUE INDEX access_requests_pending ON access_requests (securable_id, requester_id) WHERE state = 'PENDING';
      CREATE INDEX access_requests_by_securable ON access_requests (securable_id);
      CREATE INDEX access_requests_by_requester ON access_requests (requester_id);

      CREATE TABLE tag_suggestions (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        table_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        column_id text NOT NULL,
        value text NOT NULL,
        by_name boolean NOT NULL,
        matched integer NOT NULL,
        sampled integer NOT NULL,
        dismissed boolean NOT NULL DEFAULT false,
        UNIQUE (table_id, column_id, value)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE tag_suggestions, access_requests; ALTER TABLE grants DROP expires_at');
  }
}
