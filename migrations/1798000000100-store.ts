import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The revision counter, the history of rows and the keyring. */
export class Store1798000000100 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE revision (
        is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
        number bigint NOT NULL,
        id uuid NOT NULL,
        changed_at timestamptz NOT NULL
      );
      INSERT INTO revision VALUES (true, 0, gen_random_uuid(), date_trunc('milliseconds', now()));

      CREATE FUNCTION raise_revision() RETURNS revision LANGUAGE plpgsql AS $$
      DECLARE
        raised revision;
      BEGIN
        PERFORM FROM revision FOR UPDATE;
        UPDATE revision SET
          number = number + 1,
          id = gen_random_uuid(),
          changed_at = greatest(changed_at, date_trunc('milliseconds', clock_timestamp()))
        RETURNING * INTO raised;
        PERFORM set_config('weir.change_time', raised.changed_at::text, true);
        RETURN raised;
      END $$;

      CREATE TABLE past_rows (
        table_name text NOT NULL,
        valid_from timestamptz NOT NULL,
        valid_to timestamptz NOT NULL,
        content jsonb NOT NULL
      );
      CREATE INDEX past_rows_by_time ON past_rows (table_name, valid_to);

      CREATE FUNCTION change_time() RETURNS timestamptz LANGUAGE sql AS $$
        SELECT coalesce(
          nullif(current_setting('weir.change_time', true), '')::timestamptz,
          date_trunc('milliseconds', now()))
      $$;

      CREATE FUNCTION stamp_row() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        IF TG_OP = 'INSERT' OR to_jsonb(NEW) <> to_jsonb(OLD) THEN
          NEW.valid_from := change_time();
        END IF;
        RETURN NEW;
      END $$;

      CREATE FUNCTION keep_past_row() RETURNS trigger LANGUAGE plpgsql AS $$
      DECLARE
        valid_to timestamptz := CASE TG_OP WHEN 'DELETE' THEN change_time() ELSE NEW.valid_from END;
      BEGIN
        IF OLD.valid_from < valid_to THEN
          INSERT INTO past_rows VALUES (TG_TABLE_NAME, OLD.valid_from, valid_to, to_jsonb(OLD));
        END IF;
        RETURN NULL;
      END $$;

      -- Rows that the table already holds count as having always been there.
      CREATE FUNCTION keep_history(target regclass) RETURNS void LANGUAGE plpgsql AS $$
      BEGIN
        EXECUTE format('ALTER TABLE %s ADD valid_from timestamptz NOT NULL DEFAULT %L', target, '-infinity');
        EXECUTE format('CREATE TRIGGER stamp_row BEFORE INSERT OR UPDATE ON %s
          FOR EACH ROW EXECUTE FUNCTION stamp_row()', target);
        EXECUTE format('CREATE TRIGGER keep_history AFTER UPDATE OR DELETE ON %s
          FOR EACH ROW EXECUTE FUNCTION keep_past_row()', target);
      END $$;

      CREATE TABLE keyring (
        version integer PRIMARY KEY,
        material bytea NOT NULL,
        wrapped boolean NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now()
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP FUNCTION keep_history, keep_past_row, stamp_row, change_time, raise_revision;
      DROP TABLE keyring, past_rows, revision;
    `);
  }
}
