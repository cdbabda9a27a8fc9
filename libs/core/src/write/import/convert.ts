import { WeirError } from '#lib/errors';
import { type Field, formatName, typeName, Types } from '#lib/expr';
import { displayUrl, folderPrefix } from '#lib/storage';
import type { DeltaTable } from '../../delta-table.js';
import { indexOfColumn } from '../../engine/layer.js';
import { columnAt, sqlField } from '../../engine/sql-text.js';
import { mergedFields } from '../definition/evolution.js';
import { partitionOf } from '../files/partition.js';
import { indexedLeavesOf, measure, statsJson } from '../files/statistics.js';
import { storedFieldsOf } from '../files/stored-columns.js';
import { assertNoLog, definedAnew } from '../operations/create-table.js';
import { hiddenField } from '../rewriting/file-scan.js';
import { transactCreation } from '../transaction/transact.js';
import type { CommitOptions } from '../transaction/write-options.js';
import { listSourceFiles, partitionNamesOf, partitionValuesIn } from './source-folder.js';
import { type Alike, blamingInput, ParquetSource } from './parquet-source.js';

export interface ConvertOptions extends CommitOptions {
  /** The columns of the partition folders, with their types. Default: those that the folders name, as STRING. */
  readonly partitionFields?: readonly Field[] | undefined;
}

/** Writes a log for a Hive-style folder of Parquet files, which stay as they are. Every file is read, for its statistics. */
export function convertToDelta(table: DeltaTable, options: ConvertOptions): Promise<void> {
  const { location, lakehouse } = table;
  return transactCreation(table, options, async (tx) => {
    await assertNoLog(table);
    const files = await listSourceFiles(await table.storage(), location);
    if (files[0]!.url === location)
      throw new WeirError('INVALID_ARGUMENT', `${displayUrl(location)} is a file, not a folder`);
    const partitionFields = checkedPartitionFields(partitionNamesOf(files), options.partitionFields);
    const partitions = files.map((file) =>
      partitionOf(partitionFields, partitionValuesIn(file, partitionFields)),
    );
    const partitionColumns = partitionFields.map(({ name }) => name);
    const source = new ParquetSource(lakehouse, location);

    const work = tx.withSession(async (session) => {
      const own = commonFields(await source.bySchema(session, files));
      const fields = [
        ...own.filter(({ name }) => indexOfColumn(partitionFields, name) < 0),
        ...partitionFields,
      ];
      tx.definition = definedAnew(tx.definition, { fields, partitionColumns });
      const stored = storedFieldsOf(tx.definition);
      const leaves = indexedLeavesOf(tx.definition);
      const stats = files.map(() => statsJson(leaves, { rowCount: 0, values: [] }));
      const parts = source.parts(session, files, { stored, given: [hiddenField('number')] }, (_, i) => [
        BigInt(i),
      ]);
      for await (const { sql } of parts) {
        const measured = await measure(
          session,
          leaves,
          `(${sql}) files`,
          `files.${columnAt(stored.length)}`,
          ({ path: [name, ...nested] }) =>
            nested.reduce(sqlField, `files.${columnAt(indexOfColumn(stored, name!))}`),
        );
        for (const [index, measures] of measured) stats[index] = statsJson(leaves, measures);
      }
      return stats;
    });
    const stats = await blamingInput(work);
    for (const [index, { url, size, modifiedAt }] of files.entries()) {
      // A colon in the first step of a relative path would read as a scheme.
      const path = url.slice(folderPrefix(location).length).replaceAll(':', '%3A');
      tx.add({
        url,
        path,
        size,
        modificationTime: modifiedAt,
        partitionValues: partitions[index]!.values,
        stats: stats[index],
      });
    }
    const parameters = { numFiles: String(files.length), partitionedBy: JSON.stringify(partitionColumns) };
    return { operation: 'CONVERT', parameters, metrics: { numConvertedFiles: files.length } };
  });
}

function checkedPartitionFields(
  names: readonly string[],
  given: readonly Field[] | undefined,
): readonly Field[] {
  if (!given) return names.map((name) => ({ name, type: Types.string, nullable: true }));
  if (given.length === names.length && names.every((name) => indexOfColumn(given, name) >= 0)) {
    return given.map(({ name, type, metadata }) => ({ name, type, metadata, nullable: true }));
  }
  const list = (some: readonly string[]): string => `(${some.map((name) => formatName([name])).join(', ')})`;
  const problem = `The folders are partitioned by ${list(names)}, not by ${list(given.map(({ name }) => name))}`;
  throw new WeirError('INVALID_ARGUMENT', problem);
}

/** Every column of any file. Files that disagree on a type would need type widening to be read by other engines. */
function commonFields(groups: readonly Alike[]): Field[] {
  const typed = groups.map(({ fields }) => fields.filter(({ type }) => type.kind !== 'void'));
  return typed.reduce((fields, more, index) =>
    mergedFields(fields, more, (from, to, name) => {
      const problem = `${displayUrl(groups[index]!.files[0]!.url)} has ${formatName([name])} as ${typeName(to)}, where other files have ${typeName(from)}`;
      throw new WeirError('TYPE_MISMATCH', problem, {
        suggestion: 'Create a table, and load the files with COPY INTO.',
      });
    }),
  );
}
