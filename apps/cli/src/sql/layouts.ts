import { valuesOf, type ReplyHead } from './reply-reader.js';

const NUMERIC_TYPE = /^(TINYINT|SMALLINT|INT|BIGINT|FLOAT|DOUBLE|DECIMAL)\b/;

/** Turns rows, each the text of a JSON object, into the text to print. */
export interface Layout {
  add(row: string): string;
  end(): string;
}

export async function layoutFor(format: 'table' | 'json' | 'jsonl', head: ReplyHead): Promise<Layout> {
  if (format === 'table') return tableLayout(head);
  return format === 'json' ? arrayLayout() : { add: (row) => `${row}\n`, end: () => '' };
}

/** A value as people read it: a string without its quotes, and a number with all its digits. */
export function cellsOf(row: string): string[] {
  return valuesOf(row).map((value) => {
    if (value.startsWith('"')) return JSON.parse(value) as string;
    return value === 'null' ? 'NULL' : value;
  });
}

function arrayLayout(): Layout {
  let count = 0;
  return {
    add: (row) => `${count++ === 0 ? '[' : ','}\n${row}`,
    end: () => (count === 0 ? '[]\n' : '\n]\n'),
  };
}

async function tableLayout({ columns, types }: ReplyHead): Promise<Layout> {
  if (columns.length === 0) return { add: () => '', end: () => 'OK\n' };
  const { TextTable } = await import('../output/text-table.js');
  const table = new TextTable(
    columns.map((name, index) => ({ name, alignRight: NUMERIC_TYPE.test(types[index] ?? '') })),
  );
  return { add: (row) => table.add(cellsOf(row)), end: () => table.end() };
}
