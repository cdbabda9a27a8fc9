import { extname } from 'node:path';

export const FORMATS = ['table', 'json', 'jsonl', 'csv', 'parquet'] as const;
export type Format = (typeof FORMATS)[number];

export function formatOfFile(path: string): Format | undefined {
  const extension = extname(path).slice(1).toLowerCase();
  return extension === 'ndjson' ? 'jsonl' : FORMATS.find((format) => format === extension);
}
