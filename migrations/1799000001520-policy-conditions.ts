import type { MigrationInterface, QueryRunner } from 'typeorm';

/** TO, WHEN and MATCH COLUMNS. Each is null where a policy does not have it. */
export class PolicyConditions1799000001520 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE policies ADD to_ids uuid[], ADD table_condition jsonb, ADD match_columns jsonb',
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE policies DROP to_ids, DROP table_condition, DROP match_columns');
  }
}
