import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { snippetsFor, VARIABLES } from '../../apps/console/src/explore/snippets.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { installSnippetTables, SNIPPET_ROWS, SNIPPET_TABLES, snippetOf } from './snippets.fixture.js';
import { duckdbPackages } from './tools/duckdb.js';
import { runPython } from './tools/python.js';

const IN_PYTHON = ['pandas', 'Polars', 'delta-rs', 'DuckDB', 'Python SQL', 'SQLAlchemy'];
/** iceberg.test.ts runs it. */
const WITH_ICEBERG = 'PyIceberg';
/** test/jvm/snippets.test.ts runs these. */
const ON_THE_JVM = ['Spark', 'Trino', 'Flink', 'JDBC'];

let weir: TestWeir;
let environment: Record<string, string>;

beforeAll(async () => {
  weir = await startWeir();
  environment = await installSnippetTables(weir);
});
afterAll(() => weir?.stop());

test('no snippet goes untested', () => {
  const engines = snippetsFor('c.s.t', weir.url).map(({ engine }) => engine);
  expect(engines.sort()).toEqual(['curl', WITH_ICEBERG, ...IN_PYTHON, ...ON_THE_JVM].sort());
});

test.each(SNIPPET_TABLES)('curl reads the governed rows of %s', async (table) => {
  const { stdout } = await promisify(execFile)('sh', ['-c', snippetOf(weir, 'curl', table).text], {
    env: { ...process.env, ...environment },
  });
  expect(stdout.trim().split(/\r?\n/)).toEqual(['id,phone', '2,****02']);
});

const run = (engine: string, snippets: readonly string[]): Promise<unknown> =>
  runPython(join(import.meta.dirname, 'snippet_runner.py'), {
    engine,
    environment,
    url: weir.url,
    packages: duckdbPackages(),
    snippets,
  });

test.each(IN_PYTHON)('%s reads the governed rows', async (engine) => {
  const snippets = SNIPPET_TABLES.map((table) => snippetOf(weir, engine, table).text);
  expect(await run(engine, snippets)).toEqual(SNIPPET_TABLES.map(() => SNIPPET_ROWS));
});

test("the manual's examples for delta-rs, the SQL driver and SQLAlchemy read the governed rows", async () => {
  await weir.sql(`
    CREATE CATALOG IF NOT EXISTS main; CREATE SCHEMA main.hr; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO clerk;
    CREATE TABLE main.hr.people AS SELECT * FROM VALUES (1, 'A'), (2, 'A'), (3, 'B') AS v(id, dept);
    CREATE ROW FILTER first ON main.hr.people AS (id = 1)`);
  const secrets = { token: VARIABLES.token, key_id: VARIABLES.keyId, secret: VARIABLES.keySecret };
  const given = Object.entries(secrets).map(([name, variable]) => `${name} = '${environment[variable]}'\n`);
  const examplesIn = (page: string): string[] =>
    [
      ...readFileSync(join(import.meta.dirname, '../../docs', page), 'utf8').matchAll(
        /```python\n(.*?)```/gs,
      ),
    ].map(([, code]) => given.join('') + code!.replaceAll('127.0.0.1:8080', new URL(weir.url).host));
  const [[deltaRs], [driver, alchemy]] = [examplesIn('engines.md'), examplesIn('warehouse.md')];
  const examples = [
    `${deltaRs!.replace('c/s/t', 'main/hr/people')}frame = rows`,
    `${driver}frame = table`,
    alchemy!,
  ];
  const people = [{ id: 1, dept: 'A' }];
  expect(await run('manual', examples)).toEqual([people, people, [{ dept: 'A', n: 1 }]]);
});
