import type { MigrationInterface, QueryRunner } from 'typeorm';

/** An access key is a token that ends like any other. Checking a signature needs its secret, so a hash will not do. */
export class AccessKeys1798000001600 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE tokens
        ALTER COLUMN hash DROP NOT NULL,
        ADD COLUMN access_key_id text UNIQUE,
        ADD COLUMN sealed_secret text,
        ADD CONSTRAINT tokens_have_one_secret
          CHECK ((hash IS NULL) = (access_key_id IS NOT NULL) AND (hash IS NULL) = (sealed_secret IS NOT NULL))`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DELETE FROM tokens WHERE hash IS NULL;
      ALTER TABLE tokens DROP COLUMN access_key_id, DROP COLUMN sealed_secret, ALTER COLUMN hash SET NOT NULL`);
  }
}
