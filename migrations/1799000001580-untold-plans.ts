import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Release 0.1.0 recorded no tags of an engine's plan, so every search by tag must find those records. */
export class UntoldPlans1799000001580 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE INDEX audit_untold_plans ON audit_records (time, seq)
      WHERE start_id IS NULL AND action = 'PLAN SCAN' AND tags = '[]'`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP INDEX audit_untold_plans');
  }
}
