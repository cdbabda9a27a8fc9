import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Recipients, the tables in shares, and what it takes to purge rewritten files on every replica. */
export class Sharing1798000001100 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE principals DROP CONSTRAINT principals_kind_check, ADD CONSTRAINT principals_kind_check
        CHECK (kind IN ('USER', 'SERVICE PRINCIPAL', 'GROUP', 'RECIPIENT'));

      CREATE TABLE shared_tables (
        share_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        table_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        schema_name text COLLATE "C" NOT NULL,
        table_name text COLLATE "C" NOT NULL,
        history boolean NOT NULL,
        added_by text NOT NULL,
        added_at timestamptz NOT NULL,
        PRIMARY KEY (share_id, table_id),
        UNIQUE (share_id, schema_name, table_name)
      );
      CREATE INDEX shared_tables_by_table ON shared_tables (table_id);
      SELECT keep_history('shared_tables');

      CREATE TABLE rewrite_epochs (
        table_id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
        epoch integer NOT NULL
      );

      -- No foreign key: the files of a dropped table are on disk until their holder says otherwise.
      CREATE TABLE rewrite_holders (
        table_id uuid NOT NULL,
        epoch integer NOT NULL,
        host text NOT NULL,
        folder text NOT NULL,
        PRIMARY KEY (table_id, epoch, host, folder)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE rewrite_holders, rewrite_epochs, shared_tables;
      DELETE FROM securables WHERE kind = 'SHARE';
      DELETE FROM principals WHERE kind = 'RECIPIENT'`);
  }
}
