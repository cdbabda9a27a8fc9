import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The tag whose columns hold the keys that an erasure follows. */
export class FollowedTags1799000001622 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE erasures ADD COLUMN follow_tag text, ADD COLUMN follow_tag_value text');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE erasures DROP COLUMN follow_tag, DROP COLUMN follow_tag_value');
  }
}
