import { hasCode } from '#lib/errors';
import { Cursor, type Choices } from './reading/cursor.js';
import { identifier, key, string, value } from './reading/terms.js';

/** No catalog stands for all of them. The others are patterns. */
export interface DriverListing {
  readonly kind: 'list';
  readonly of: 'schemas' | 'tables' | 'columns' | 'functions';
  readonly catalog: string | undefined;
  readonly schema: string | undefined;
  readonly table: string | undefined;
  readonly like: string | undefined;
}

export type SessionFact = 'current_catalog' | 'current_schema' | 'version';

/** What Databricks' drivers send to set a connection up and to browse, beyond Weir's own statements. */
export type DriverStatement =
  | DriverListing
  | { readonly kind: 'listKeys'; readonly of: 'primary' | 'foreign'; readonly table: readonly string[] }
  | { readonly kind: 'listSettings' }
  /** Without a value it shows the setting. */
  | { readonly kind: 'set'; readonly name: string; readonly value: string | undefined }
  | { readonly kind: 'setCatalog'; readonly catalog: string }
  | { readonly kind: 'selectFacts'; readonly facts: readonly { fact: SessionFact; name: string }[] };

const FACTS: Choices<SessionFact> = {
  'CURRENT_CATALOG ( )': 'current_catalog',
  'CURRENT_SCHEMA ( )': 'current_schema',
  'CURRENT_DATABASE ( )': 'current_schema',
  'VERSION ( )': 'version',
};

const STATEMENTS: Choices<(cursor: Cursor) => DriverStatement> = {
  'SHOW SCHEMAS': (cursor) => listing(cursor, 'schemas'),
  'SHOW TABLES': (cursor) => listing(cursor, 'tables'),
  'SHOW COLUMNS': (cursor) => listing(cursor, 'columns'),
  'SHOW FUNCTIONS': (cursor) => listing(cursor, 'functions'),
  'SHOW KEYS': (cursor) => keys(cursor, 'primary'),
  'SHOW FOREIGN KEYS': (cursor) => keys(cursor, 'foreign'),
  'SET CATALOG': (cursor) => ({
    kind: 'setCatalog',
    catalog: cursor.isName() ? identifier(cursor) : string(cursor),
  }),
  'SET TIME ZONE': (cursor) => ({ kind: 'set', name: 'timezone', value: settingValue(cursor) }),
  SET(cursor) {
    if (cursor.skip('- V') || cursor.atEnd) return { kind: 'listSettings' };
    return { kind: 'set', name: key(cursor), value: cursor.skip('=') ? settingValue(cursor) : undefined };
  },
  SELECT: (cursor) => ({
    kind: 'selectFacts',
    facts: cursor.list(() => {
      const fact = cursor.choose(FACTS) ?? cursor.fail();
      return { fact, name: cursor.skip('AS') ? identifier(cursor) : `${fact}()` };
    }),
  }),
};

/** Undefined unless the text is exactly one such statement. */
export function parseDriverStatement(text: string): DriverStatement | undefined {
  const cursor = new Cursor(text);
  try {
    const statement = cursor.choose(STATEMENTS)?.(cursor);
    cursor.skip(';');
    return cursor.peek().kind === 'end' ? statement : undefined;
  } catch (error) {
    if (hasCode(error, 'SYNTAX_ERROR')) return undefined;
    throw error;
  }
}

function listing(cursor: Cursor, of: DriverListing['of']): DriverStatement {
  const pattern = (phrase: string): string | undefined => (cursor.skip(phrase) ? string(cursor) : undefined);
  const isEverywhere = cursor.skip('IN ALL CATALOGS') || (of === 'functions' && !cursor.sees('IN'));
  if (!isEverywhere) cursor.expect('IN CATALOG');
  const catalog = isEverywhere ? undefined : identifier(cursor);
  const schema = of === 'schemas' ? undefined : pattern('SCHEMA LIKE');
  const table = of === 'columns' ? pattern('TABLE LIKE') : undefined;
  return { kind: 'list', of, catalog, schema, table, like: pattern('LIKE') };
}

function keys(cursor: Cursor, of: 'primary' | 'foreign'): DriverStatement {
  const table = ['CATALOG', 'SCHEMA', 'TABLE'].map((level) => {
    cursor.expect(`IN ${level}`);
    return identifier(cursor);
  });
  return { kind: 'listKeys', of, table };
}

/** It may be bare, as in `Etc/UTC`. */
function settingValue(cursor: Cursor): string {
  return cursor.isName() ? cursor.list(() => identifier(cursor), '/').join('/') : value(cursor);
}
