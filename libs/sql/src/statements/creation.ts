import { fields, type ColumnClauses } from '../expressions/data-types.js';
import { operandsAt } from '../expressions/operators.js';
import type { MaskCall } from '../function-policy-statement.js';
import { asOf } from '../queries/table-source.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { identifier, pairs, storedString, value } from '../reading/terms.js';
import type { OnExisting, Pairs } from '../statement.js';
import { COMMENT, type Grammar, type Parsed } from './grammar.js';
import { filterCall, maskCall } from './policy-calls.js';
import { rowSource } from './row-sources.js';
import { KeyCollector } from './table-keys.js';
import { nameOf } from './targets.js';
import { unbuilt } from './unbuilt.js';

const LOCATION = { location: { LOCATION: storedString } };
const PROPERTIES = { properties: { TBLPROPERTIES: (cursor: Cursor) => pairs(cursor) } };
const CONTAINER = { managedLocation: { 'MANAGED LOCATION': storedString }, ...COMMENT };

/** Options of a credential that the audit trail may show. */
const PLAIN_OPTIONS = ['endpoint', 'region', 'role_arn', 'path_style'];

function createSchema(cursor: Cursor, onExisting: OnExisting): Parsed {
  return { kind: 'createSchema', name: nameOf(cursor, 'SCHEMA'), onExisting, ...clauses(cursor, CONTAINER) };
}

function createVolume(cursor: Cursor, onExisting: OnExisting): Parsed & { location?: string } {
  return {
    kind: 'createVolume',
    name: nameOf(cursor, 'VOLUME'),
    onExisting,
    ...clauses(cursor, { ...LOCATION, ...COMMENT }),
  };
}

function createTable(cursor: Cursor, onExisting: OnExisting): Parsed & { location?: string } {
  const name = nameOf(cursor, 'TABLE');
  if (cursor.accept('SHALLOW CLONE')) {
    const from = { source: nameOf(cursor, 'TABLE'), asOf: asOf(cursor, operandsAt(cursor)) };
    const rest = clauses(cursor, { ...PROPERTIES, ...LOCATION, ...COMMENT });
    return { kind: 'cloneTable', name, onExisting, ...from, ...rest };
  }
  const masks: MaskCall[] = [];
  const collector = new KeyCollector(cursor);
  const more: ColumnClauses = (column) => ({
    mask: { MASK: () => masks.push({ column: [column], call: maskCall(cursor) }) },
    ...collector.clausesOf(column),
  });
  const columns = cursor.sees('(')
    ? collector.applyTo(cursor.parenthesized(() => fields(cursor, more, () => collector.entry())))
    : undefined;
  const { keys } = collector;
  const {
    format: _,
    partitionedBy = [],
    properties = new Map(),
    ...rest
  } = clauses(cursor, {
    format: { USING: deltaFormat },
    rowFilter: { 'WITH ROW FILTER': filterCall },
    partitionedBy: {
      'PARTITIONED BY': () => cursor.parenthesized(() => cursor.list(() => identifier(cursor))),
    },
    ...PROPERTIES,
    ...LOCATION,
    ...COMMENT,
  });
  if (columns && masks.length === 0 && cursor.sees('AS'))
    throw cursor.error(
      'SYNTAX_ERROR',
      'A table takes its columns from a list or from a query, not from both',
    );
  const source = (!columns || masks.length > 0) && cursor.accept('AS') ? rowSource(cursor) : undefined;
  return {
    kind: 'createTable',
    name,
    onExisting,
    ...(columns && { columns }),
    ...(source && { source }),
    ...(masks.length > 0 && { masks }),
    ...(keys.length > 0 && { keys }),
    partitionedBy,
    properties,
    ...rest,
  };
}

function deltaFormat(cursor: Cursor): void {
  if (cursor.isName() && !cursor.sees('DELTA'))
    throw unbuilt(
      cursor,
      'A table format other than DELTA',
      'Use CONVERT TO DELTA for a folder of Parquet files, or COPY INTO a Delta table.',
    );
  cursor.expect('DELTA');
}

const external =
  (create: typeof createTable) =>
  (cursor: Cursor, onExisting: OnExisting): Parsed => {
    const statement = create(cursor, onExisting);
    if (statement.location === undefined)
      throw cursor.error('SYNTAX_ERROR', 'EXTERNAL needs a LOCATION', "Add LOCATION '…'.");
    return statement;
  };

export function credentialOptions(cursor: Cursor): Pairs {
  cursor.holdsSecrets = true;
  return pairs(cursor, (key) => {
    const start = cursor.index;
    const text = value(cursor);
    const plain = PLAIN_OPTIONS.includes(key.toLowerCase()) && !/[@?]/.test(text);
    if (!plain) for (const token of cursor.tokensSince(start)) cursor.blanked.add(token);
    return text;
  });
}

function credentialName(cursor: Cursor): string {
  return cursor.parenthesized(() => {
    if (!cursor.accept('STORAGE CREDENTIAL')) cursor.expect('CREDENTIAL');
    return identifier(cursor);
  });
}

export const CREATION: Grammar = {
  creates: {
    CATALOG: (cursor, onExisting) => ({
      kind: 'createCatalog',
      name: nameOf(cursor, 'CATALOG'),
      onExisting,
      ...clauses(cursor, CONTAINER),
    }),
    SCHEMA: createSchema,
    DATABASE: createSchema,
    TABLE: createTable,
    'EXTERNAL TABLE': external(createTable),
    VOLUME: createVolume,
    'EXTERNAL VOLUME': external(createVolume),
    'STORAGE CREDENTIAL'(cursor, onExisting) {
      cursor.holdsSecrets = true;
      const name = nameOf(cursor, 'STORAGE CREDENTIAL');
      const { options = cursor.fail(), ...rest } = clauses(cursor, {
        options: { WITH: credentialOptions },
        ...COMMENT,
      });
      return { kind: 'createStorageCredential', name, onExisting, options, ...rest };
    },
    'EXTERNAL LOCATION'(cursor, onExisting) {
      const name = nameOf(cursor, 'EXTERNAL LOCATION');
      const { url = cursor.fail(), ...rest } = clauses(cursor, {
        url: { URL: storedString },
        credential: { WITH: credentialName },
        ...COMMENT,
      });
      return { kind: 'createExternalLocation', name, onExisting, url, ...rest };
    },
  },
  statements: {},
};
