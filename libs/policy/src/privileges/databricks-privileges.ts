import { WeirError } from '#lib/errors';

/** Recorded, so that scripts from Databricks run. It allows nothing, and nothing needs it. */
export const EXTERNAL_USE_SCHEMA = 'EXTERNAL USE SCHEMA';

export const EXTERNAL_USE_NOTE =
  'Whoever may read a table can do so from any engine, and only a row filter or a mask keeps storage credentials from them.';

const ON_SHARES = 'Grant CREATE SHARE on the metastore, or MANAGE on a share.';
const AS_ADMIN = 'Members of admins create and change recipients.';

/** What to do in place of those privileges of Databricks' that Weir lacks. */
const EQUIVALENTS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    CREATE: 'Name what may be created, as in CREATE SCHEMA or CREATE TABLE.',
    'CREATE VIEW': 'CREATE TABLE covers views.',
    'CREATE MATERIALIZED VIEW': 'CREATE TABLE covers tables and views.',
    'CREATE NAMED FUNCTION': 'Grant CREATE FUNCTION.',
    'CREATE MANAGED STORAGE': 'Grant CREATE EXTERNAL TABLE on the external location.',
    'CREATE MODEL': 'Keep the files of models in a volume, and grant WRITE VOLUME.',
    'CREATE RECIPIENT': AS_ADMIN,
    'USE RECIPIENT': AS_ADMIN,
    'USE SHARE': ON_SHARES,
    'SET SHARE PERMISSION': ON_SHARES,
    'EXTERNAL USE LOCATION': 'READ FILES and WRITE FILES give credentials for a path.',
    'READ METADATA': 'Grant BROWSE.',
    REFRESH: 'Grant MODIFY.',
    INSERT: 'MODIFY covers all writes.',
    UPDATE: 'MODIFY covers all writes.',
    DELETE: 'MODIFY covers all writes.',
    ASSIGN: 'Grant APPLY TAG on the catalog, schema or table.',
    OWN: 'Use ALTER … OWNER TO, or grant MANAGE.',
  }),
);

export const equivalentOfPrivilege = (name: string): string | undefined => EQUIVALENTS.get(name);

/** A deny that stopped nothing would pass for protection. */
export function requireDeniable(privilege: string): void {
  if (privilege !== EXTERNAL_USE_SCHEMA) return;
  throw new WeirError('NOT_SUPPORTED', `${privilege} cannot be denied`, {
    suggestion: `Deny SELECT or USE SCHEMA. ${EXTERNAL_USE_NOTE}`,
  });
}
