import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A table, the snapshot's part that one of its rows belongs to, and the parts that the row trigger logged. */
const LOGGED = [
  ['grants', `'grants'`, '{grants}'],
  ['tag_assignments', `CASE column_id WHEN '' THEN 'securables' ELSE 'tables' END`, '{securables,tables}'],
] as const;

const EVENTS = [
  ['INSERT', 'NEW'],
  ['UPDATE', 'OLD'],
  ['UPDATE', 'NEW'],
  ['DELETE', 'OLD'],
] as const;

/** Grants and tags are written by the thousand, so they are logged once for each statement and not for each row. */
export class BulkChangeLog1799000001220 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const [table, part] of LOGGED) {
      await runner.query(`
        DROP TRIGGER log_changes ON ${table};
        CREATE OR REPLACE FUNCTION log_${table}() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE
          changing bigint;
        BEGIN
          IF EXISTS (SELECT FROM changed) THEN
            changing := changing_revision();
            INSERT INTO change_log SELECT changing, ${part}, securable_id FROM changed ON CONFLICT DO NOTHING;
          END IF;
          RETURN NULL;
        END $$`);
      for (const [event, rows] of EVENTS)
        await runner.query(`
          CREATE TRIGGER log_${event}_${rows} AFTER ${event} ON ${table} REFERENCING ${rows} TABLE AS changed
            FOR EACH STATEMENT EXECUTE FUNCTION log_${table}()`);
    }
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const [table, , parts] of LOGGED)
      await runner.query(`
        DROP FUNCTION log_${table} CASCADE;
        DROP TRIGGER clear_change_log ON ${table};
        SELECT log_changes('${table}', 'securable_id', '${parts}')`);
  }
}
