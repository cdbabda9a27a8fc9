import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import {
  installSnippetTables,
  SNIPPET_ROWS,
  SNIPPET_TABLES,
  snippetOf,
} from '../engines/snippets.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { propertiesIn } from './engine.fixture.js';
import { startFlink } from './flink.fixture.js';
import { runWarehouseClient } from './jdbc.fixture.js';
import { startSpark } from './spark.fixture.js';
import { startTrino } from './trino.fixture.js';

let weir: TestWeir;
let environment: Record<string, string>;

beforeAll(async () => {
  weir = await startWeir();
  environment = await installSnippetTables(weir);
});
afterAll(() => weir?.stop());

test("the console's snippet for Spark reads the governed rows", async () => {
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  const spark = await startSpark({});
  onTestFinished(() => spark.stop());
  for (const table of SNIPPET_TABLES)
    expect(await spark.run(snippetOf(weir, 'Spark', table).text), table).toEqual(SNIPPET_ROWS);
});

test("the console's snippet for Trino reads the governed rows", async () => {
  const snippets = SNIPPET_TABLES.map((table) => snippetOf(weir, 'Trino', table));
  const trino = await startTrino({ 'catalog/weir.properties': propertiesIn(snippets[0]!.text) }, environment);
  onTestFinished(() => trino.stop());
  for (const { query = '' } of snippets)
    expect(await trino.sql('anyone', query), query).toEqual(SNIPPET_ROWS);
});

test("the console's snippet for Flink reads the governed rows", async () => {
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  const snippets = SNIPPET_TABLES.map((table) => snippetOf(weir, 'Flink', table));
  const flink = await startFlink();
  onTestFinished(() => flink.stop());
  await flink.sql(snippets[0]!.text);
  for (const { query = '' } of snippets) expect(await flink.sql(query), query).toEqual(SNIPPET_ROWS);
});

test("the console's snippet for JDBC reads the governed rows", async () => {
  const snippets = SNIPPET_TABLES.map((table) => snippetOf(weir, 'JDBC', table));
  const queries = snippets.map(({ query }) => query!);
  const token = environment['WEIR_TOKEN']!;
  const got = await runWarehouseClient(
    snippets[0]!.text,
    new URL(weir.url).port,
    token,
    '--only',
    ...queries,
  );
  for (const query of queries) expect(got[query], query).toBe('[[2, ****02]]');
  expect(got['refused connections']).toBe('[]');
});
