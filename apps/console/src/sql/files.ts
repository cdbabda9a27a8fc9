import { csvCell } from '../ui/csv';
import { download, downloadCsv } from '../ui/download';
import { textOf, type Result } from './result';

// The files hold the rows that were read. Asking again would repeat whatever the statements changed.
const nameOf = ({ isCut }: Result): string => (isCut ? 'weir-result-cut' : 'weir-result');

export function downloadAsCsv(result: Result): void {
  const lines = [result.columns.map(csvCell), ...result.rows.map((row) => row.map(fieldOf))];
  downloadCsv(
    `${nameOf(result)}.csv`,
    lines.map((fields) => `${fields.join(',')}\r\n`),
  );
}

function fieldOf(cell: string): string {
  if (cell === 'null') return '';
  // A negative number is no formula, and an empty string is not NULL.
  return /^-?\d/.test(cell) || cell === '""' ? cell : csvCell(textOf(cell));
}

export function downloadAsJsonLines(result: Result): void {
  const keys = result.columns.map((name) => JSON.stringify(name));
  const lines = result.rows.map(
    (row) => `{${row.map((cell, index) => `${keys[index]}:${cell}`).join(',')}}\n`,
  );
  download(`${nameOf(result)}.jsonl`, 'application/jsonl', lines);
}
