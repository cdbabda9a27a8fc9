import { didYouMean } from '#lib/errors';
import { fields } from '../expressions/data-types.js';
import { writtenExpression, operandsAt } from '../expressions/operators.js';
import { asOf } from '../queries/table-source.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, identifier, key, storedString, value } from '../reading/terms.js';
import type { Name } from '../statement.js';
import type { WriteSetting } from '../write-statement.js';
import type { Grammar, Parsed } from './grammar.js';
import { tableName } from './targets.js';

const SETTINGS: Readonly<Record<string, WriteSetting>> = {
  userMetadata: 'userMetadata',
  txnAppId: 'txnAppId',
  txnVersion: 'txnVersion',
  'spark.databricks.delta.commitInfo.userMetadata': 'userMetadata',
  'spark.databricks.delta.write.txnAppId': 'txnAppId',
  'spark.databricks.delta.write.txnVersion': 'txnVersion',
};

function restore(cursor: Cursor): Parsed {
  const table = tableName(cursor);
  cursor.accept('TO');
  return {
    kind: 'restore',
    table,
    to: asOf(cursor, operandsAt(cursor)) ?? cursor.fail('VERSION AS OF or TIMESTAMP AS OF'),
  };
}

function zorderColumns(cursor: Cursor): Name[] {
  const columns = (): Name[] => cursor.list(() => dottedName(cursor, 'the name of a column'));
  return cursor.sees('(') ? cursor.parenthesized(columns) : columns();
}

function convert(cursor: Cursor): Parsed {
  const location = cursor.skip('PARQUET .') ? identifier(cursor) : storedString(cursor, 'a folder');
  const partitioning = { 'PARTITIONED BY': () => cursor.parenthesized(() => fields(cursor)) };
  return { kind: 'convertToDelta', location, ...clauses(cursor, { partitionedBy: partitioning }) };
}

function setting(cursor: Cursor): WriteSetting {
  const { position } = cursor;
  const name = key(cursor);
  const found = Object.entries(SETTINGS).find(([known]) => known.toLowerCase() === name.toLowerCase());
  if (found) return found[1];
  const suggestion =
    didYouMean(name, Object.keys(SETTINGS)) ?? 'There are userMetadata, txnAppId and txnVersion.';
  throw cursor.error('INVALID_ARGUMENT', `There is no setting ${name}`, suggestion, position);
}

export const UPKEEP: Grammar = {
  statements: {
    RESTORE: restore,
    OPTIMIZE: (cursor) => ({
      kind: 'optimize',
      table: tableName(cursor),
      ...clauses(cursor, {
        where: { WHERE: writtenExpression },
        zorderBy: { 'ZORDER BY': zorderColumns },
        async: { ASYNC: () => true },
      }),
    }),
    'FSCK REPAIR': (cursor) => ({
      kind: 'repairTable',
      table: tableName(cursor),
      dryRun: cursor.accept('DRY RUN'),
    }),
    CHECKPOINT: (cursor) => ({ kind: 'checkpoint', table: tableName(cursor) }),
    'CONVERT TO DELTA': convert,
    'SHOW TBLPROPERTIES': (cursor) => ({
      kind: 'showTableProperties',
      table: tableName(cursor),
      key: cursor.sees('(') ? cursor.parenthesized(() => key(cursor)) : undefined,
    }),
    SET(cursor) {
      const chosen = setting(cursor);
      cursor.expect('=');
      return { kind: 'setWriteSetting', setting: chosen, value: value(cursor) };
    },
    RESET: (cursor) => ({ kind: 'setWriteSetting', setting: setting(cursor) }),
  },
};
