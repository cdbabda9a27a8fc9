import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Where the unregistered sources of shallow clones lie, since a second registration gives them another id. */
export class FormerSources1798000001510 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      'CREATE TABLE former_sources (id uuid PRIMARY KEY, location text COLLATE "C" NOT NULL)',
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE former_sources');
  }
}
