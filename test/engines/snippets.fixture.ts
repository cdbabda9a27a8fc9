import { snippetsFor, VARIABLES, type EngineSnippet } from '../../apps/console/src/explore/snippets.js';
import { accessKeyFor } from '../gateway/client.fixture.js';
import type { TestWeir } from '../support/weir.js';

export const SNIPPET_TABLES = ['shop.eu.orders', "shop.`q1 2024`.`bo's sales-eu`"];
/** What the reader sees of each. */
export const SNIPPET_ROWS = [{ id: 2, phone: '****02' }];

/** Tables that are filtered and masked for one reader. Resolves to that reader's environment. */
export async function installSnippetTables(weir: TestWeir): Promise<Record<string, string>> {
  await weir.sql(`
    CREATE CATALOG shop; CREATE SCHEMA shop.eu; CREATE SCHEMA shop.\`q1 2024\`; CREATE USER clerk;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG shop TO clerk`);
  for (const table of SNIPPET_TABLES) {
    await weir.sql(`
      CREATE TABLE ${table} AS SELECT * FROM VALUES (1, '555001'), (2, '555002') AS v(id, phone);
      CREATE ROW FILTER second ON ${table} AS (id = 2);
      CREATE COLUMN MASK tail ON ${table} COLUMN phone USING LAST(2)`);
  }
  const { accessKeyId, secretAccessKey } = await accessKeyFor(weir, 'clerk');
  return {
    [VARIABLES.token]: (await weir.as('clerk')).token,
    [VARIABLES.keyId]: accessKeyId,
    [VARIABLES.keySecret]: secretAccessKey,
  };
}

/** As the console shows it. */
export function snippetOf(weir: TestWeir, engine: string, table: string): EngineSnippet {
  const snippet = snippetsFor(table, weir.url).find((each) => each.engine === engine);
  if (!snippet) throw new Error(`The console has no snippet for ${engine}`);
  return snippet;
}
