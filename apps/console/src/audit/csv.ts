/** Spreadsheets also skip leading blanks, and take the full-width signs. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

/** One line of CSV. An apostrophe keeps a cell as text where a spreadsheet would run it. */
export function csvLine(cells: readonly (string | null | undefined)[]): string {
  const written = cells.map((cell) =>
    cell ? `"${FORMULA.test(cell) ? "'" : ''}${cell.replaceAll('"', '""')}"` : '',
  );
  return `${written.join(',')}\r\n`;
}
