import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Counts and built files outlast a restart, so a replica that has stopped is still a holder. */
export class LastingRewrites1799000001320 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE rewrite_epochs ADD COLUMN measured boolean NOT NULL DEFAULT false;

      DELETE FROM rewrite_holders WHERE host NOT IN (
        SELECT host FROM file_caches WHERE running OR seen_at > now() - interval '30 days');
      ALTER TABLE rewrite_holders
        ADD COLUMN running boolean NOT NULL DEFAULT true,
        ADD COLUMN seen_at timestamptz NOT NULL DEFAULT now()`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE rewrite_holders DROP COLUMN running, DROP COLUMN seen_at;
      ALTER TABLE rewrite_epochs DROP COLUMN measured`);
  }
}
