import type { MigrationInterface, QueryRunner } from 'typeorm';

export class LogFences1799000001920 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DELETE FROM gateway_checkpoints;
      ALTER TABLE gateway_checkpoints DROP COLUMN changed_at, DROP COLUMN replayed_at, ALTER COLUMN size SET NOT NULL,
        ADD COLUMN follows_from double precision NOT NULL DEFAULT 0,
        ADD COLUMN followed double precision NOT NULL DEFAULT 0,
        ADD COLUMN fence double precision NOT NULL DEFAULT 0,
        ADD COLUMN is_stale boolean NOT NULL DEFAULT false`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE gateway_checkpoints DROP COLUMN follows_from, DROP COLUMN followed, DROP COLUMN fence,
        DROP COLUMN is_stale, ALTER COLUMN size DROP NOT NULL,
        ADD COLUMN changed_at double precision, ADD COLUMN replayed_at timestamptz`);
  }
}
