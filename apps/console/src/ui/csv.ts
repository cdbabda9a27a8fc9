/** Spreadsheets also skip leading blanks, and take the full-width signs. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

/** An apostrophe keeps a cell as text where a spreadsheet would run it. */
export function csvCell(cell: string | null | undefined): string {
  return cell ? `"${FORMULA.test(cell) ? "'" : ''}${cell.replaceAll('"', '""')}"` : '';
}

export function csvLine(cells: readonly (string | null | undefined)[]): string {
  return `${cells.map(csvCell).join(',')}\r\n`;
}
