import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WeirError } from '#lib/errors';
import { EXAMPLES } from './examples.fixture.js';
import { formatName, parseExpression, parseName, parseStatements } from './index.js';

function refusalOf(sql: string): string {
  try {
    parseStatements(sql);
    return 'accepted';
  } catch (error) {
    if (error instanceof WeirError) return `${error.code}: ${error.message}`;
    throw error;
  }
}

test.each(EXAMPLES)('%s', (sql, expected) => {
  expect(parseStatements(sql)).toMatchObject([expected]);
});

test('a script may have a BOM, CRLF, comments and empty statements', () => {
  const statements = parseStatements(
    "\uFEFFUSE c;;\r\n-- one; two\r\n /* a /* ; */ b */ SELECT ';' ; -- end",
  );
  expect(statements.map(({ text, position }) => [text, position.line, position.column])).toEqual([
    ['USE c', 1, 1],
    ["SELECT ';'", 3, 20],
  ]);
  expect(parseStatements(' -- nothing')).toEqual([]);
});

test.each(
  'user date comment tag version group values timestamp interval order left count end key x r exists cast all with over filter on using rows rollup recursive window'.split(
    ' ',
  ),
)('a column can be named %s', (name) => {
  const [statement] = parseStatements(
    `SELECT ${name}, ${name} - 1 FROM t WHERE ${name} = t.${name} ORDER BY ${name}`,
  );
  const column = { kind: 'name', parts: [name] };
  expect(statement).toMatchObject({
    query: {
      body: { items: [{ expression: { syntax: column } }, {}], where: { left: column } },
      orderBy: [{ expression: column }],
    },
  });
});

test.each([
  ['SELCT 1', 'but found "SELCT" (line 1, column 1). Did you mean SELECT?'],
  ['CREATE ROW FILTR f', 'Expected FILTER, but found "FILTR" (line 1, column 12). Did you mean FILTER?'],
  ['GRANT SELECT ON t\nFROM ana', 'Expected TO, but found "FROM" (line 2, column 1)'],
  ['CREATE USER ana@x.org', 'Put backticks around a name that contains "@".'],
  [
    'CREATE ROW FILTER f ON t',
    'Expected WITH TAGS, AS, WHEN, TO, EXCEPT or COMMENT, but found the end of the statement',
  ],
  ['CREATE ROW FILTER f ON t AS (a) EXCEPT x EXCEPT y', 'EXCEPT repeats'],
  ['CREATE COLUMN MASK m ON t COLUMN c USING HSAH', 'Did you mean HASH?'],
  ['CREATE OR REPLACE TABLE IF NOT EXISTS t', 'contradict'],
  ['CREATE EXTERNAL VOLUME v', 'needs a LOCATION'],
  ["CREATE USER a WITH ATTRIBUTES (x = '1', X = '2')", 'given twice'],
  [String.raw`COMMENT ON t IS '\0'`, 'NUL'],
  ['SELECT a, FROM t', 'Expected an expression, but found "FROM"'],
  ["SELECT * FROM t WHERE a IN ('x' 'y')", 'but found a string'],
  ["SELECT 'open", 'This string is never closed (line 1, column 8)'],
  ['SELECT 1 /* open', 'This comment is never closed'],
  ['SELECT ‘a’', 'Use straight quotes'],
  ["SELECT DATE '2023-02-29'", 'not a valid DATE'],
  ['SELECT CAST(1 AS INTEGR)', 'but found "INTEGR"'],
  ['SELECT 300Y', 'does not fit'],
  ['SELECT * FROM t LIMIT -1', 'Expected a whole number'],
  ['SELECT *', 'FROM'],
])('%s is explained', (sql, message) => {
  expect(refusalOf(sql)).toContain(message);
});

test.each([
  'SELECT * FROM t TABLESAMPLE (1 PERCENT)',
  'SELECT * FROM t SORT BY a',
  "COPY INTO t FROM '/x' FILEFORMAT = AVRO",
  'CREATE TABLE y DEEP CLONE t',
  "CREATE TABLE t USING PARQUET LOCATION '/t'",
  'ALTER TABLE t CLUSTER BY (a)',
])('%s is not supported', (sql) => {
  expect(refusalOf(sql)).toMatch(/^NOT_SUPPORTED/);
});

test('the text of a statement holds no secret', () => {
  const texts = parseStatements(
    `CREATE STORAGE CREDENTIAL k WITH (access_key_id = 'hush', /* was hush */ secret_access_key = "hush", pin = 77, region = 'eu', endpoint = 'http://u:hush@h');
     DROP TOKEN 'weir_hush'`,
  ).map(({ text }) => text);
  expect(texts).toEqual([
    "CREATE STORAGE CREDENTIAL k WITH (access_key_id = '***', secret_access_key = '***', pin = '***', region = 'eu', endpoint = '***')",
    "DROP TOKEN '***'",
  ]);
});

test.each([
  'CREATE STORAGE CREDENTIAL k WITH (secret = hush)',
  'CREATE STORAGE CREDENTIAL k hush',
  "CREATE STORAGE CREDENTIAL k WITH (secret = 'a'hush')",
  "CREATE STORAGE CREDENTIAL k WITH (secret = 'a');hush",
  "ALTER STORAGE CREDENTIAL k WITH (secret 'hush')",
  'ALTER STORAGE CREDENTIAL k WITH (secret = 12/hush)',
  "CREATE STORAGE CREDENTAIL k WITH (secret = 'hush')",
  'DROP TOKEN hush',
  "SELECT 1 'hush'",
  "SELECT DATE 'hush'",
  "SELECT * FROM table_changes('a hush', 1)",
])('the error for %s quotes no secret', (sql) => {
  expect(refusalOf(sql)).toMatch(/^SYNTAX_ERROR/);
  expect(refusalOf(sql)).not.toContain('hush');
});

test('a formatted name parses back, as a name and as a column', () => {
  const part = fc
    .oneof(
      fc.constantFrom('select', 'null', 'current_user', '1', '1d', 'a.b', '`'),
      fc.string({ unit: 'grapheme', minLength: 1 }),
    )
    .filter((text) => !text.includes('\0'));
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), (parts) => {
      expect(parseName(formatName(parts))).toEqual(parts);
      expect(parseExpression(formatName(parts))).toMatchObject({ kind: 'name', parts });
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(formatName(['c', 'my-schema', 'données'])).toBe('c.`my-schema`.données');
  for (const text of ['', 'a.', 'a b', 'a--b', 'a;', '``']) expect(() => parseName(text)).toThrow(WeirError);
});

test('any mutation of a statement parses or gives a typed error with a position', () => {
  const words = EXAMPLES.map(([sql]) => sql.split(/(?=[ (),.'])/));
  const noise = fc.oneof(
    fc.constantFrom(...words.flat(), ' __proto__', ' constructor', '\\', '`', '/*', ';', '\0', '\ud800'),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(noise, { maxLength: 2 })), {
    minLength: 1,
    maxLength: 3,
  });
  fc.assert(
    fc.property(fc.constantFrom(...words), edits, (original, changes) => {
      const sql = changes
        .reduce(
          (all, [at, removed, added]) => all.toSpliced(at % (all.length + 1), removed, ...added),
          original,
        )
        .join('');
      expect(refusalOf(sql)).toMatch(/^accepted$|\(line \d+, column \d+\)/);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
