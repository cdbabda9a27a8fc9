import type { MigrationInterface, QueryRunner } from 'typeorm';

/** How far each table's log has been followed, and when to look at it again. */
export class FollowedLogs1798000001000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE followed_logs (
      table_id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
      seen jsonb,
      lane text NOT NULL DEFAULT 'active',
      active_at timestamptz NOT NULL DEFAULT now(),
      due_at timestamptz NOT NULL DEFAULT now(),
      holder uuid,
      held_until timestamptz
    )`);
    await runner.query('CREATE INDEX followed_logs_by_due_time ON followed_logs (lane, due_at)');
    await runner.query('INSERT INTO followed_logs (table_id) SELECT id FROM delta_tables');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE followed_logs');
  }
}
