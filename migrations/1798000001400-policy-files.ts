import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Which folder of policy files manages what, and which commit brought each declaration. */
export class PolicyFiles1798000001400 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE grants ADD origin text;

      CREATE TABLE policy_folders (
        name text COLLATE "C" PRIMARY KEY,
        commit text,
        author text,
        applied_by text NOT NULL,
        applied_at timestamptz NOT NULL,
        revision bigint NOT NULL
      );

      CREATE TABLE policy_claims (
        folder text COLLATE "C" NOT NULL REFERENCES policy_folders ON DELETE CASCADE,
        securable_id uuid REFERENCES securables ON DELETE CASCADE,
        group_id uuid REFERENCES principals ON DELETE CASCADE,
        object_id uuid PRIMARY KEY CHECK (object_id = coalesce(securable_id, group_id))
      );
      CREATE INDEX policy_claims_by_securable ON policy_claims (securable_id);
      CREATE INDEX policy_claims_by_group ON policy_claims (group_id);

      CREATE TABLE policy_declarations (
        folder text COLLATE "C" NOT NULL REFERENCES policy_folders ON DELETE CASCADE,
        key text COLLATE "C" NOT NULL,
        list text NOT NULL,
        object_id uuid NOT NULL,
        value text NOT NULL,
        description text NOT NULL,
        mentions text[] NOT NULL,
        made_at timestamptz,
        commit text,
        author text,
        applied_by text NOT NULL,
        applied_at timestamptz NOT NULL,
        PRIMARY KEY (folder, key)
      );
      CREATE INDEX policy_declarations_by_object ON policy_declarations (object_id);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'DROP TABLE policy_declarations, policy_claims, policy_folders; ALTER TABLE grants DROP origin',
    );
  }
}
