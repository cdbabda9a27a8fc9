import { EngineRows } from './engine-rows.js';
import { checkOutput, writeOutput } from './output-file.js';
import type { Format, Rows } from './rows.js';

/** Writes a file, quicker than piping `encode` can, and gives the number of rows. A failure leaves the path as it was. */
export async function writeRows(rows: Rows, format: Format, path: string): Promise<number> {
  if (format === 'parquet') return rows.writeParquet(path);
  if (rows instanceof EngineRows && (format === 'csv' || format === 'jsonl'))
    return rows.writeLines(format, path);
  await checkOutput(path);
  await writeOutput(rows.encode(format), path);
  return rows.rowCount;
}
