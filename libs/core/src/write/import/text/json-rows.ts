import { type Field, Types } from '#lib/expr';
import { sqlString } from '../../../engine/sql-text.js';
import { foldedKeysSql, memberSql, readJson } from './json-values.js';
import {
  type Expected,
  givenTwice,
  matchName,
  missingColumn,
  requiredValue,
  type TextRows,
} from './text-columns.js';
import type { Check, TextFile } from './text-file.js';

const MOST_KEYS = 2000;

/** Objects one after another, on a line each or not, or in one array. */
export async function jsonRows(
  file: TextFile,
  path: string,
  expected: Expected,
): Promise<TextRows | undefined> {
  const records = file.newTableName();
  const failure = await file.attempt(
    `CREATE TEMP TABLE ${records} AS
     SELECT n, json, json_extract(json, '$.*') AS members, ${foldedKeysSql('json')} AS folded
     FROM read_json_objects(${sqlString(path)}, format = 'auto', compression = 'none', hive_partitioning = false,
       maximum_object_size = ${file.longestRecord}) WITH ORDINALITY AS file(json, n)`,
  );
  if (failure) throw file.refusal(await malformedLine(file), { text: 'the text is not valid JSON' });
  const lineOf = (n: number): Promise<number | undefined> =>
    lineAfter(
      file,
      `left(content, nullif(instr(content, (SELECT json::VARCHAR FROM ${records} WHERE n = ${n})), 0))`,
    );
  const all = `SELECT * FROM ${records}`;
  const isNoObject: Check = { when: `json_type(json) <> 'OBJECT'`, text: 'a record is not a JSON object' };
  await file.verify(all, [isNoObject], lineOf);

  const keys = await file.session.allRows(
    `SELECT key AS c0, min(n) AS c1 FROM (SELECT n, unnest(json_keys(json)) AS key FROM ${records})
     GROUP BY key ORDER BY c1, c0 LIMIT ${MOST_KEYS + 1}`,
    [Types.string, Types.long],
  );
  if (keys.length > MOST_KEYS)
    throw file.refusal(undefined, {
      code: 'LIMIT_EXCEEDED',
      text: `the records are limited to ${MOST_KEYS} keys`,
    });
  const fields: Field[] = [];
  for (const [key, n] of keys) {
    const match = matchName(expected, key as string);
    if ('text' in match) throw file.refusal(await lineOf(Number(n)), match);
    if (!fields.some(({ name }) => name.toLowerCase() === match.name.toLowerCase())) fields.push(match);
  }
  if (!(await file.number(`SELECT count(*) FROM ${records}`))) return undefined;
  // Writers leave out the keys of NULLs, so a column is missing only if no record has it.
  const missing = missingColumn(expected, fields);
  if (missing) throw file.refusal(await lineOf(1), missing);

  const members = fields.map((field, index) => `${memberSql('members', 'folded', field)} AS member${index}`);
  const rows = `SELECT ${['n', 'folded', ...members].join(', ')} FROM ${records}`;
  const readings = fields.map(({ name, type }, index) =>
    readJson(`member${index}`, type, [name], file.options),
  );
  const checks = fields.flatMap((field, index): Check[] => [
    {
      ...givenTwice(field.name),
      when: `len(list_filter(folded, lambda name: name = lower(${sqlString(field.name)}))) > 1`,
    },
    ...readings[index]!.checks,
    ...requiredValue(field, readings[index]!.value),
  ]);
  // A key whose case or spaces fold otherwise here than above would read as NULL.
  const unread: Check = {
    when: `len(folded) > ${['0', ...fields.map((field) => `(${memberSql('folded', 'folded', field)} IS NOT NULL)::INT`)].join(' + ')}`,
    text: "a key differs from its column's name",
  };
  await file.verify(rows, [...checks, unread], lineOf);
  return { fields, values: readings.map(({ value }) => value), rows };
}

const contentSql = ({ lines }: TextFile): string =>
  `(SELECT string_agg(coalesce(text, ''), chr(10) ORDER BY line) AS content FROM ${lines})`;

/** The line on which a beginning of the file's `content` ends. */
function lineAfter(file: TextFile, beginning: string): Promise<number | undefined> {
  return file.number(`SELECT len(string_split(${beginning}, chr(10))) FROM ${contentSql(file)}`);
}

/** The reader's own message counts records, not lines. */
async function malformedLine(file: TextFile): Promise<number | undefined> {
  const filled = `FROM ${file.lines} WHERE trim(text) <> ''`;
  if (await file.number(`SELECT arg_min(json_valid(text), line)::INT ${filled}`))
    return file.number(`SELECT min(line) ${filled} AND NOT json_valid(text)`);
  const byte = (await file.attempt(`SELECT content::JSON IS NULL FROM ${contentSql(file)}`))?.input?.byte;
  if (byte === undefined) return undefined;
  const ends = `SELECT *, sum(coalesce(strlen(text), 0) + 1) OVER (ORDER BY line) AS stop FROM ${file.lines}`;
  return file.number(
    `SELECT coalesce(min(line) FILTER (stop > ${byte}), max(line)) FROM (${ends}) WHERE trim(text) <> ''`,
  );
}
