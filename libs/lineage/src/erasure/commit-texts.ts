import { Injectable } from '@nestjs/common';
import { Database } from '#lib/store';

export const BLANK = '[erased]';
const BATCH = 200;

interface Row {
  readonly tableId: string;
  readonly line: number;
  readonly version: string;
  readonly info: string | null;
  readonly notes: string | null;
}

/** Removes values from what harvested commits say. It checks no access. */
@Injectable()
export class CommitTexts {
  constructor(private readonly database: Database) {}

  /** In the given tables' commits, or in every table's. Resolves to how many changed. It can be repeated. */
  async blank(values: readonly string[], tableIds?: readonly string[]): Promise<number> {
    const wanted = values.filter((value) => value !== '');
    if (wanted.length === 0) return 0;
    const pattern = patternFor(wanted);
    let changed = 0;
    for (let last: Row | undefined; ;) {
      const rows = await this.database.transaction(async () => {
        const batch = await this.candidates(wanted, tableIds, last);
        for (const row of batch) if (await this.rewrite(row, pattern)) changed++;
        return batch;
      });
      if (rows.length < BATCH) return changed;
      last = rows.at(-1);
    }
  }

  /** No escaping changes a run of ASCII letters and digits, so the longest one finds every spelling of a value. */
  private candidates(
    values: readonly string[],
    tableIds: readonly string[] | undefined,
    last?: Row,
  ): Promise<Row[]> {
    const longestRun = (value: string): string =>
      value.split(/[^a-z0-9]/i).reduce((a, b) => (b.length > a.length ? b : a));
    return this.database.query(
      `SELECT table_id AS "tableId", line, version, info, notes FROM harvested_commits
       WHERE ($1::uuid[] IS NULL OR table_id = ANY($1)) AND (info LIKE ANY($2) OR notes LIKE ANY($2))
         AND ($3::uuid IS NULL OR (table_id, line, version) > ($3, $4, $5))
       ORDER BY table_id, line, version LIMIT ${BATCH} FOR UPDATE`,
      [tableIds, values.map((value) => `%${longestRun(value)}%`), last?.tableId, last?.line, last?.version],
    );
  }

  private async rewrite(row: Row, pattern: RegExp): Promise<boolean> {
    const [info, notes] = [row.info, row.notes].map(
      (json) => json && JSON.stringify(blanked(JSON.parse(json), pattern)),
    );
    if (info === row.info && notes === row.notes) return false;
    await this.database.query(
      'UPDATE harvested_commits SET info = $4, notes = $5 WHERE table_id = $1 AND line = $2 AND version = $3',
      [row.tableId, row.line, row.version, info, notes],
    );
    return true;
  }
}

/** Each value as it is, as SQL and URLs quote it, and as JSON nested in JSON escapes any of those. */
function patternFor(values: readonly string[]): RegExp {
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const inAscii = (text: string): string =>
    inJson(text).replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const inUrl = (text: string): string => encodeURIComponent(Buffer.from(text).toString());
  const spellings = values
    .flatMap((value) => [
      value,
      value.replaceAll("'", "''"),
      value.replaceAll(/['\\]/g, '\\$&'),
      inUrl(value),
    ])
    .flatMap((text) => [text, inJson(text), inAscii(text)])
    .flatMap((text) => [text, inJson(text)]);
  const choices = [...new Set([BLANK, ...spellings])].sort((a, b) => b.length - a.length);
  return new RegExp(choices.map((text) => text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
}

function blanked(value: unknown, pattern: RegExp, depth = 0): unknown {
  if (typeof value === 'string') return value.replace(pattern, BLANK);
  if (typeof value === 'number') return String(value).replace(pattern, BLANK) === BLANK ? BLANK : value;
  if (Array.isArray(value)) return value.map((item) => blanked(item, pattern, depth + 1));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      depth > 0 ? key.replace(pattern, BLANK) : key,
      blanked(item, pattern, depth + 1),
    ]),
  );
}
