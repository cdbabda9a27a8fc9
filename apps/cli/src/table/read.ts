import { type Format, parseFilter, readRows, type Rows, writeRows } from '#lib/core';
import { hasCode, WeirError } from '#lib/errors';
import { writeAtomically } from '../output/atomic-file.js';
import { tell } from '../output/messages.js';
import { intoFile, type Sink, standardOutput } from '../output/sink.js';
import { formatOfFile } from '../sql/formats.js';
import { snapshotOf, type VersionOptions, withTable } from './open-table.js';

export interface ReadOptions extends VersionOptions {
  readonly where?: string;
  readonly limit?: number;
  readonly output?: string;
  readonly format?: Format;
  readonly allowPath?: string[];
}

export function read(path: string, options: ReadOptions): Promise<void> {
  return withTable(path, async (table) => {
    const snapshot = await snapshotOf(table, options);
    const where = options.where === undefined ? undefined : parseFilter(options.where, snapshot.fields);
    const rows = readRows(snapshot, { where, limit: options.limit, outsideRoots: options.allowPath });
    try {
      await write(rows, options);
    } catch (error) {
      if (!hasCode(error, 'FILE_OUTSIDE_TABLE')) throw error;
      const suggestion = 'If you trust the table, allow that folder with --allow-path.';
      throw new WeirError(error.code, error.problem, { suggestion });
    }
  });
}

async function write(rows: Rows, { output, format = formatFor(output) }: ReadOptions): Promise<void> {
  const pour = async (sink: Sink): Promise<void> => {
    for await (const bytes of rows.encode(format)) await sink(bytes);
    if (format === 'json') await sink('\n');
  };
  if (output === undefined) {
    if (format !== 'parquet' || !process.stdout.isTTY) return pour(standardOutput);
    throw new WeirError('INVALID_ARGUMENT', 'Parquet is not for a terminal', {
      suggestion: 'Add --output FILE.',
    });
  }
  if (format === 'json') await intoFile(output, pour);
  else await writeAtomically(output, (draft) => writeRows(rows, format, draft));
  tell(`Wrote ${rows.rowCount.toLocaleString('en-US')} ${rows.rowCount === 1 ? 'row' : 'rows'} to ${output}`);
}

function formatFor(output: string | undefined): Format {
  if (output === undefined) return 'jsonl';
  const format = formatOfFile(output);
  return format === undefined || format === 'table' ? 'parquet' : format;
}
