import type { MigrationInterface, QueryRunner } from 'typeorm';

/** SQL functions, and the copies of them that views keep. Policies keep theirs in `names`. */
export class Functions1799000001500 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE functions (
        id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
        name text NOT NULL,
        parameters jsonb NOT NULL,
        returns text,
        body text NOT NULL,
        result_type text NOT NULL,
        calls jsonb NOT NULL,
        groups jsonb NOT NULL,
        mapping jsonb
      );
      SELECT keep_history('functions');
      SELECT log_changes('functions', 'id', '{functions}');

      ALTER TABLE views ADD functions jsonb;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE views DROP functions;
      DROP TABLE functions;
      DROP FUNCTION log_functions CASCADE;
      DELETE FROM past_rows WHERE table_name = 'functions';
    `);
  }
}
