import { randomUUID } from 'node:crypto';
import { WeirError } from '#lib/errors';
import type { Field } from '#lib/expr';
import type { DeltaTable } from '../delta-table.js';
import { protocolFor } from '../protocol/features.js';
import { serializeSchema } from '../schema/schema-json.js';
import { displayUrl } from '../storage/location.js';
import { commitInfoOf, type CommitOptions, tryCommit } from './commit.js';
import { checkedPartitionColumns, checkFields } from './schema-rules.js';
import { checkedProperties } from './table-properties.js';

export interface NewTable extends CommitOptions {
  readonly fields: readonly Field[];
  readonly partitionColumns?: readonly string[] | undefined;
  readonly properties?: ReadonlyMap<string, string> | Readonly<Record<string, string>> | undefined;
  readonly description?: string | undefined;
}

/** Writes version 0. */
export async function createTable(table: DeltaTable, definition: NewTable): Promise<void> {
  const { fields, description, properties: given = {} } = definition;
  checkFields(fields);
  const partitionColumns = checkedPartitionColumns(fields, definition.partitionColumns ?? []);
  const properties = checkedProperties(given instanceof Map ? [...given] : Object.entries(given));
  const protocol = protocolFor(fields, properties);
  await assertEmpty(table);

  const configuration = Object.fromEntries(properties);
  const parameters = {
    partitionBy: JSON.stringify(partitionColumns),
    properties: JSON.stringify(configuration),
  };
  const metaData = {
    id: randomUUID(),
    ...(description !== undefined && { description }),
    format: { provider: 'parquet', options: {} },
    schemaString: serializeSchema(fields),
    partitionColumns,
    configuration,
    createdTime: Date.now(),
  };
  const commitInfo = commitInfoOf('CREATE TABLE', { operationParameters: parameters }, definition);
  if (!(await tryCommit(table, 0, [{ commitInfo }, { protocol }, { metaData }]))) throw alreadyExists(table);
}

/** A vacuum would one day delete whatever else lay in the folder. */
async function assertEmpty(table: DeltaTable): Promise<void> {
  const storage = await table.storage();
  for await (const { url } of storage.list(table.logUrl)) {
    // Hidden files are the drafts of a creation that failed or is under way.
    if (!url.startsWith(`${table.logUrl}/.`)) throw alreadyExists(table);
  }
  for await (const { url } of storage.list(table.location)) {
    if (url === table.logUrl) continue;
    throw new WeirError('ALREADY_EXISTS', `${displayUrl(table.location)} is not empty`, {
      suggestion: 'Create the table in a new or empty folder.',
    });
  }
}

function alreadyExists({ location }: DeltaTable): WeirError {
  return new WeirError('ALREADY_EXISTS', `There is already a Delta table at ${displayUrl(location)}`);
}
