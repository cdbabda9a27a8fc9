import fs from 'node:fs/promises';
import { type ErrorCode, hasCode, WeirError } from '#lib/errors';
import { Types } from '#lib/expr';
import { diskFailure, displayUrl } from '#lib/storage';
import type { Failure } from '../../../engine/failure.js';
import { literalPaths } from '../../../engine/parquet-paths.js';
import type { Session } from '../../../engine/session.js';
import { sqlString } from '../../../engine/sql-text.js';
import type { SourceFile } from '../source-folder.js';
import { decodeFile } from './decode.js';
import type { TextOptions } from './format-options.js';

const LONGEST_LINE_BYTES = 32 * 2 ** 20;
/** No text holds this code point, so as a separator it leaves each line whole. */
const NO_SEPARATOR = '\u{10ffff}';

/** What is wrong, and what to do about it. It quotes no value, since the audit trail keeps it. */
export interface Problem {
  readonly code?: ErrorCode;
  readonly text: string;
  readonly suggestion?: string | undefined;
}

/** A problem of the rows for which the SQL in `when` is TRUE. */
export interface Check extends Problem {
  readonly when: string;
}

const TOO_LONG: Problem = {
  code: 'LIMIT_EXCEEDED',
  text: `a line is limited to ${LONGEST_LINE_BYTES} bytes`,
};

/** A CSV or JSON file as numbered lines. DuckDB's readers number no rows, and every refusal is to name its line. */
export class TextFile {
  /** A table of `line` and `text`, which is NULL for an empty or skipped line. */
  readonly lines: string;
  /** In bytes, for DuckDB's buffers. */
  longestRecord = LONGEST_LINE_BYTES;
  private readonly tables: string[] = [];

  constructor(
    readonly session: Session,
    private readonly source: SourceFile,
    readonly options: TextOptions,
  ) {
    this.lines = this.newTableName();
  }

  /** The options that every use of `read_csv` has. Nothing is left to its guesses. */
  get csvOptions(): string {
    return `auto_detect = false, header = false, hive_partitioning = false, parallel = false, compression = 'none',
      max_line_size = ${this.longestRecord}, buffer_size = ${this.longestRecord + 2 ** 16}`;
  }

  /** Reads the lines, and writes them to `copy` as UTF-8, with the skipped ones left empty. */
  async load(path: string, copy: string): Promise<void> {
    const { encoding } = this.options;
    try {
      await decodeFile(this.session, { path, encoding, isGzip: /\.gz$/i.test(this.source.url) }, copy);
    } catch (error) {
      if (hasCode(error, 'LIMIT_EXCEEDED'))
        throw this.refusal(undefined, {
          code: error.code,
          text: error.problem,
          suggestion: error.suggestion,
        });
      const { code = '' } = error as NodeJS.ErrnoException;
      if (code.startsWith('Z_')) throw this.refusal(undefined, { text: 'the bytes are not valid gzip' });
      if (code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw diskFailure(error);
      throw this.refusal(undefined, {
        text: `the bytes are not ${encoding.toUpperCase()} text`,
        suggestion:
          "Save it as UTF-8 (in Excel: CSV UTF-8), or add its 'encoding' to FORMAT_OPTIONS, such as 'windows-1252' or 'UTF-16'.",
      });
    }
    this.longestRecord = Math.min((await fs.stat(copy)).size + 2 ** 16, LONGEST_LINE_BYTES);
    const [literal] = await literalPaths(this.session, [copy]);
    const failure = await this.attempt(
      `CREATE TEMP TABLE ${this.lines} AS FROM read_csv(${sqlString(literal!)}, ${this.csvOptions},
         columns = {text: 'VARCHAR'}, delim = ${sqlString(NO_SEPARATOR)}, quote = '', escape = ''
       ) WITH ORDINALITY AS file(text, line)`,
    );
    if (failure) {
      const { line, cause } = failure.input ?? {};
      throw this.refusal(line, cause === 'length' ? TOO_LONG : { text: 'the line is not text' });
    }
    // A quote that is never closed swallows the added blank line, and so is noticed on the last line too.
    await this.session.run(
      `UPDATE ${this.lines} SET text = NULL WHERE line <= ${this.options.skipRows};
       INSERT INTO ${this.lines} (line, text) SELECT coalesce(max(line), 0) + 1, ' ' FROM ${this.lines};
       COPY (SELECT text FROM ${this.lines} ORDER BY line) TO ${sqlString(copy)}
       (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')`,
    );
  }

  /** Runs a statement that reads the file. Resolves to its failure, if the file is to blame. */
  async attempt(sql: string): Promise<Failure | undefined> {
    const failure = await this.session.probe(sql);
    if (failure?.certain) throw failure.certain;
    return failure;
  }

  /** The one value that the query gives, unless it is NULL. */
  async number(query: string): Promise<number | undefined> {
    const [[value] = []] = await this.session.allRows(`SELECT (${query}) AS c0`, [Types.long]);
    return typeof value === 'bigint' ? Number(value) : undefined;
  }

  async texts(query: string): Promise<(string | null)[]> {
    const rows = await this.session.allRows(`SELECT * FROM (${query}) AS found(c0)`, [Types.string]);
    return rows.map(([value]) => value as string | null);
  }

  /** Refuses the first of the rows, which are numbered by `n`, that has a problem. */
  async verify(
    rows: string,
    checks: readonly Check[],
    lineOf: (n: number) => Promise<number | undefined>,
  ): Promise<void> {
    if (checks.length === 0) return;
    const first = `CASE ${checks.map(({ when }, index) => `WHEN ${when} THEN ${index}`).join(' ')} END`;
    const [found] = await this.session.allRows(
      `SELECT n AS c0, ${first} AS c1 FROM (${rows}) WHERE c1 IS NOT NULL ORDER BY n LIMIT 1`,
      [Types.long, Types.long],
    );
    if (found) throw this.refusal(await lineOf(Number(found[0])), checks[Number(found[1])]!);
  }

  refusal(line: number | undefined, { code = 'INVALID_ARGUMENT', text, suggestion }: Problem): WeirError {
    const place = `${displayUrl(this.source.url)}${line === undefined ? '' : `, line ${line}`}`;
    return new WeirError(code, `In ${place}, ${text}`, { suggestion, public: true });
  }

  newTableName(): string {
    this.tables.push(this.session.newTableName());
    return this.tables.at(-1)!;
  }

  async close(): Promise<void> {
    await this.session.run(this.tables.map((table) => `DROP TABLE IF EXISTS ${table}`).join('; '));
  }
}
