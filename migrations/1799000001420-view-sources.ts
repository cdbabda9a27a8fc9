import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A view has any number of sources. Changing the column's type fires no trigger, so history stays as it is. */
export class ViewSources1799000001420 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE views ALTER base_id TYPE json
        USING CASE WHEN base_id IS NOT NULL THEN json_build_array(json_build_object('id', base_id)) END;
      ALTER TABLE views RENAME base_id TO sources;

      UPDATE past_rows SET content = content - 'base_id' || jsonb_build_object('sources',
          CASE WHEN content ->> 'base_id' IS NOT NULL
            THEN jsonb_build_array(jsonb_build_object('id', content ->> 'base_id')) END)
      WHERE table_name = 'views';

      CREATE TABLE view_upgrades_due (id uuid PRIMARY KEY REFERENCES views ON DELETE CASCADE);
      INSERT INTO view_upgrades_due SELECT id FROM views WHERE sources IS NULL;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE view_upgrades_due;
      UPDATE past_rows SET content = content - 'sources' || jsonb_build_object('base_id',
          CASE WHEN content -> 'sources' -> 1 IS NULL THEN content -> 'sources' -> 0 ->> 'id' END)
      WHERE table_name = 'views';
      ALTER TABLE views RENAME sources TO base_id;
      ALTER TABLE views ALTER base_id TYPE uuid
        USING CASE WHEN base_id -> 1 IS NULL THEN (base_id -> 0 ->> 'id')::uuid END;
    `);
  }
}
