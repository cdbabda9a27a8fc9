import { sqlString } from '../../../engine/sql-text.js';
import type { Problem, TextFile } from './text-file.js';
import { matchesSql, trimSql } from './text-values.js';

const SEPARATORS = new Map([
  [',', 'commas'],
  [';', 'semicolons'],
  ['\t', 'tabs'],
  ['|', 'bars'],
]);
const MOST_CELLS = 2000;
/** Room for the empty cells that spreadsheets leave at the end of a row. */
const SPARE_CELLS = 64;

const BAD_QUOTE: Problem = {
  text: 'a quoted value is not closed, or has text after its closing quote',
  suggestion: `Write a quote inside a value twice, or add 'escape' = '\\\\' to FORMAT_OPTIONS if the file has \\".`,
};

/** A CSV file's records as text, in a table. A cell that a record lacks is NULL, and an empty one is ''. */
export class CsvRecords {
  private constructor(
    private readonly file: TextFile,
    /** Has the cells, `n`, `is_blank`, and `span`: how many lines that are not empty the record takes. */
    readonly table: string,
    readonly cells: readonly string[],
    readonly separator: string,
  ) {}

  static async read(file: TextFile, path: string, columnCount: number): Promise<CsvRecords> {
    const { lines, options } = file;
    const top = await file.number(
      `SELECT min(line) FROM ${lines} WHERE NOT ${matchesSql('text', String.raw`[\s,;|"]*`)}`,
    );
    if (top === undefined) throw file.refusal(undefined, { text: 'there is no header and no row' });
    const [text] = await file.texts(`SELECT text FROM ${lines} WHERE line = ${top}`);
    const separator = options.separator ?? separatorIn(text!, options.quote);
    if (typeof separator !== 'string') throw file.refusal(top, separator);

    const least = Math.max(text!.split(separator).length, columnCount);
    if (least > MOST_CELLS)
      throw file.refusal(top, { code: 'LIMIT_EXCEEDED', text: `a row is limited to ${MOST_CELLS} values` });
    const most = await file.number(
      `SELECT max(len(string_split(text, ${sqlString(separator)}))) FROM ${lines}`,
    );
    const width = Math.min(Math.max(least, most!), least + SPARE_CELLS);
    const cells = Array.from({ length: width }, (_, index) => `cell${index}`);
    const records = new CsvRecords(file, file.newTableName(), cells, separator);
    await records.load(path);
    return records;
  }

  /** The first record that is not blank. */
  async first(): Promise<{ n: number; cells: string[] }> {
    const n = await this.file.number(`SELECT min(n) FROM ${this.table} WHERE NOT is_blank`);
    if (n === undefined) throw this.file.refusal(undefined, { text: 'there is no header and no row' });
    const cells = await this.file.texts(
      `SELECT unnest([${this.cells.join(', ')}]) FROM ${this.table} WHERE n = ${n}`,
    );
    return { n, cells: cells.map((cell) => cell ?? '') };
  }

  lineOf(n: number): Promise<number | undefined> {
    return this.file.number(
      `SELECT line FROM ${this.file.lines} WHERE text IS NOT NULL
       QUALIFY row_number() OVER (ORDER BY line) = 1 + (SELECT coalesce(sum(span), 0) FROM ${this.table} WHERE n < ${n})`,
    );
  }

  private async load(path: string): Promise<void> {
    const { file, table, cells } = this;
    const { quote, escape } = file.options;
    const all = `concat_ws('.', '', ${cells.join(', ')}, '')`;
    const failure = await file.attempt(
      `CREATE TEMP TABLE ${table} AS SELECT *, ${trimSql(`concat(${cells.join(', ')})`)} = '' AS is_blank,
         len(list_filter(string_split(${all}, chr(10)), lambda part: part <> '')) AS span
       FROM read_csv(${sqlString(path)}, ${file.csvOptions},
         columns = {${cells.map((cell) => `${cell}: 'VARCHAR'`).join(', ')}},
         delim = ${sqlString(this.separator)}, quote = ${sqlString(quote)}, escape = ${sqlString(quote && escape)},
         null_padding = true, nullstr = chr(10), allow_quoted_nulls = false
       ) WITH ORDINALITY AS file(${cells.join(', ')}, n)`,
    );
    if (failure) {
      const tooMany = { text: 'the row has more values than there are columns' };
      throw file.refusal(failure.input?.line, failure.input?.cause === 'columns' ? tooMany : BAD_QUOTE);
    }
    // When it pads short rows, DuckDB drops whatever follows a quote that is never closed.
    const read = (await file.number(`SELECT sum(span) FROM ${table}`)) ?? 0;
    if (read === (await file.number(`SELECT count(text) FROM ${file.lines}`))) return;
    const last = (await file.number(`SELECT max(n) FROM ${table}`)) ?? 0;
    const quoted = await file.number(
      `SELECT min(line) FROM ${file.lines} WHERE line >= ${(await this.lineOf(last)) ?? 1}
       AND len(string_split(text, ${sqlString(quote)})) % 2 = 0`,
    );
    throw file.refusal(quoted ?? (await this.lineOf(last)), BAD_QUOTE);
  }
}

/** Only the first row decides. DuckDB's own guess rests on the data, and changes with one bad row. */
function separatorIn(row: string, quote: string): string | Problem {
  const unquoted = (quote === '' ? [row] : row.split(quote)).filter((_, index) => index % 2 === 0).join('');
  const found = [...SEPARATORS].filter(([separator]) => unquoted.includes(separator));
  if (found.length <= 1) return found[0]?.[0] ?? ',';
  return {
    text: `the first row has ${found.map(([, name]) => name).join(' and ')}, so the separator is not clear`,
    suggestion: "Add 'sep' = ';' or the like to FORMAT_OPTIONS.",
  };
}
