import type { MigrationInterface, QueryRunner } from 'typeorm';

/** What it takes to clear the cache of remote files on every replica. */
export class FileCaches1798000001550 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE file_cache_epoch (single boolean PRIMARY KEY CHECK (single), epoch integer NOT NULL);
      INSERT INTO file_cache_epoch VALUES (true, 0);

      CREATE TABLE file_caches (
        host text NOT NULL,
        folder text NOT NULL,
        epoch integer NOT NULL,
        running boolean NOT NULL,
        seen_at timestamptz NOT NULL,
        PRIMARY KEY (host, folder)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE file_caches, file_cache_epoch');
  }
}
