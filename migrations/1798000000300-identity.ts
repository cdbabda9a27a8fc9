import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Principals, groups and credentials. */
export class Identity1798000000300 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE principals (
        id uuid PRIMARY KEY,
        name text NOT NULL,
        name_key text COLLATE "C" NOT NULL UNIQUE,
        kind text NOT NULL CHECK (kind IN ('USER', 'SERVICE PRINCIPAL', 'GROUP')),
        source text NOT NULL CHECK (source IN ('LOCAL', 'OIDC', 'SCIM')),
        active boolean NOT NULL DEFAULT true,
        attributes jsonb NOT NULL DEFAULT '{}',
        user_name text,
        external_id text,
        profile jsonb NOT NULL DEFAULT '{}',
        credentials_ended_at timestamptz,
        created_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX principals_by_external_id ON principals (external_id) WHERE external_id IS NOT NULL;
      INSERT INTO principals (id, name, name_key, kind, source) VALUES
        ('00000000-0000-4000-8000-000000000001', 'admins', 'admins', 'GROUP', 'LOCAL'),
        ('00000000-0000-4000-8000-000000000002', 'everyone', 'everyone', 'GROUP', 'LOCAL');
      SELECT keep_history('principals');

      CREATE TABLE group_members (
        group_id uuid NOT NULL REFERENCES principals ON DELETE CASCADE,
        member_id uuid NOT NULL REFERENCES principals ON DELETE CASCADE,
        from_claims boolean NOT NULL DEFAULT false,
        PRIMARY KEY (group_id, member_id)
      );
      CREATE INDEX group_members_by_member ON group_members (member_id);
      SELECT keep_history('group_members');

      CREATE TABLE tokens (
        id uuid PRIMARY KEY,
        principal_id uuid NOT NULL REFERENCES principals ON DELETE CASCADE,
        hash text NOT NULL UNIQUE,
        parent_id uuid,
        comment text,
        created_at timestamptz NOT NULL,
        expires_at timestamptz,
        revoked_at timestamptz
      );
      CREATE INDEX tokens_by_principal ON tokens (principal_id);
      CREATE INDEX tokens_by_parent ON tokens (parent_id) WHERE parent_id IS NOT NULL;

      -- Outlives the tokens themselves, so that a restart cannot bring back one that has ended.
      CREATE TABLE bootstrap_tokens (hash text PRIMARY KEY);

      -- The row outlives its principal, so that tokens issued before the drop cannot make it anew.
      CREATE TABLE oidc_accounts (
        issuer text NOT NULL,
        subject text NOT NULL,
        principal_id uuid UNIQUE REFERENCES principals ON DELETE SET NULL,
        claims_issued_at timestamptz NOT NULL,
        claims_digests text[] NOT NULL,
        dropped_at timestamptz,
        PRIMARY KEY (issuer, subject)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE oidc_accounts, bootstrap_tokens, tokens, group_members, principals');
  }
}
