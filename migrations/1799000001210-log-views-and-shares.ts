import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Views and the contents of shares join the access snapshot. */
export class LogViewsAndShares1799000001210 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      SELECT log_changes('views', 'id', '{views}');
      SELECT log_changes('shared_tables', 'share_id', '{shares}');
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP FUNCTION log_views, log_shared_tables CASCADE;
      DROP TRIGGER clear_change_log ON views;
      DROP TRIGGER clear_change_log ON shared_tables;
    `);
  }
}
