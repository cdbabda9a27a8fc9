import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The properties that engines keep on catalogs and schemas. */
export class ContainerProperties1798000001010 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE container_properties (
      id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
      properties jsonb NOT NULL
    )`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE container_properties');
  }
}
