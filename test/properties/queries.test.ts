import { join } from 'node:path';
import { DuckDBInstance, type DuckDBConnection } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import type { Caller } from '#lib/audit';
import { Lake } from '#lib/catalog/internal';
import { hasCode } from '#lib/errors';
import type { Field } from '#lib/expr';
import { StatementRunner } from '#lib/statements';
import { viewOf } from '../reference/view.js';
import { tablesOf, type World } from '../reference/world.js';
import { Stage, type Outcome } from './installed-world.fixture.js';
import { RandomQueries, type Readable } from './random-queries.fixture.js';
import { randomWorld } from './random-world.fixture.js';
import { Coverage, Random, seeds } from './random.fixture.js';
import { inAnyOrder } from './typed-rows.fixture.js';

const QUERIES_IN_WORLD = 50;
const stage = new Stage();

/** Of the same length, so that errors give the same positions. */
const twinned = (sql: string): string => sql.replaceAll(/\bzone_(?=\d)/g, 'twin_');

/** The next world whose first user may read everything, and gets some but not all rows of its first table. */
function filteredWorld(seed: number): World {
  for (let next = seed * 1000; ; next++) {
    const world = randomWorld(next);
    const [table] = tablesOf(world);
    const { unbound, shows, columns } = viewOf(world, world.users[0]!, table!);
    const rows = table!.commits.flat();
    if (unbound.length > 0 || columns.length === 0 || rows.filter(shows).length < 2 || rows.every(shows))
      continue;
    const grants = world.securables
      .filter(({ kind }) => kind === 'CATALOG')
      .flatMap(({ name: on }) =>
        ['USE CATALOG', 'USE SCHEMA', 'SELECT'].map(
          (privilege) => ({ effect: 'GRANT', privilege, on, to: 'everyone' }) as const,
        ),
      );
    return { ...world, grants, securables: world.securables.map((each) => ({ ...each, owner: 'admin' })) };
  }
}

/** Stores what the reader gets of a table or a view in a table without policies, and in bare DuckDB. */
async function makeTwin(reader: Caller, name: string, duckdb: DuckDBConnection): Promise<Readable[]> {
  const { weir } = stage;
  const result = await weir
    .service(StatementRunner)
    .run(reader, `SELECT * FROM ${name}`)
    .catch((error: unknown) =>
      hasCode(error, 'POLICY_UNBOUND', 'UNKNOWN_COLUMN', 'INVALID_ARGUMENT')
        ? undefined
        : Promise.reject(error),
    );
  if (!result) return [];
  const twin = twinned(name);
  const [catalog, schema] = twin.split('.');
  const folder = join(weir.lake, twin);
  const fields = result.rows.columns.map((column) => ({ ...column, nullable: true }));
  await result.rows.writeParquet(`${folder}.parquet`);
  await (await weir.service(Lake).house.createTable(folder, { fields })).copyInto(`${folder}.parquet`);
  await weir.sql(`
    CREATE CATALOG IF NOT EXISTS ${catalog}; CREATE SCHEMA IF NOT EXISTS ${catalog}.${schema};
    CREATE TABLE ${twin} USING DELTA LOCATION '${folder}'`);
  await duckdb.run(`
    ATTACH IF NOT EXISTS ':memory:' AS ${catalog}; CREATE SCHEMA IF NOT EXISTS ${catalog}.${schema};
    CREATE TABLE ${twin} AS FROM '${folder}.parquet'`);
  const pathsOf = (all: readonly Field[], kind: string): string[] =>
    all.flatMap(({ name: own, type }) =>
      type.kind === 'struct'
        ? pathsOf(type.fields, kind).map((path) => `${own}.${path}`)
        : type.kind === kind
          ? own
          : [],
    );
  return [{ name, numbers: pathsOf(fields, 'long'), texts: pathsOf(fields, 'string') }];
}

/** The rows by bare DuckDB, where it means the same by the query. */
async function peerRows(duckdb: DuckDBConnection, sql: string, outcome: Outcome): Promise<Outcome> {
  if (!('rows' in outcome) || RandomQueries.overflows(sql)) return outcome;
  const rows = (await duckdb.runAndReadAll(twinned(sql))).getRowsJS();
  return {
    ...outcome,
    rows: rows.map(([n, s]) => ({ n: n === null ? null : Number(n), s: s as string | null })),
  };
}

const comparable = (outcome: Outcome) =>
  'rows' in outcome ? { ...outcome, rows: inAnyOrder(outcome.rows) } : outcome;

test(
  'a query gives what it would on tables that hold only what the reader may see, errors included',
  { timeout: 60 * 60_000 },
  async () => {
    const coverage = new Coverage([
      'rows',
      'a subquery with two rows',
      'one with at most one',
      'a hidden column',
      'a view',
      'an overflow',
    ]);
    const duckdb = await (
      await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
    ).connect();
    // As plain a peer as can be had, for how Weir moves conditions and prints subqueries.
    await duckdb.run('PRAGMA disable_optimizer; SET scalar_subquery_error_on_multiple_rows = false');
    for (const seed of seeds(4, 100)) {
      const world = filteredWorld(seed);
      const random = new Random(-seed - 7);
      const names = tablesOf(world).map(({ name }) => name);
      const view = `${names[0]}_view`;
      await stage.within(world, async ([reader]) => {
        await stage.weir.sql(
          `CREATE VIEW ${view} AS SELECT * FROM ${names[0]} WHERE age IS DISTINCT FROM ${random.below(3)}`,
        );
        const readables: Readable[] = [];
        for (const name of [view, ...names.slice(0, 2)])
          readables.push(...(await makeTwin(reader!, name, duckdb)));
        for (let count = 0; count < QUERIES_IN_WORLD; count++) {
          const queries = new RandomQueries(random, readables);
          const sql = count % 5 < 2 ? queries.probe() : queries.query(1 + (count % 3));
          const about = `seed ${seed}: ${sql}`;
          const outcome = await stage
            .run(reader!, sql)
            .catch((cause: unknown) => Promise.reject(new Error(about, { cause })));
          expect
            .soft(comparable(outcome), about)
            .toEqual(comparable(await stage.run(stage.admin, twinned(sql))));

          expect
            .soft(comparable(outcome), `${about}, against DuckDB`)
            .toEqual(comparable(await peerRows(duckdb, sql, outcome)));
          const hasRows = 'rows' in outcome && outcome.rows.length > 0;
          coverage.note('rows', hasRows);
          coverage.note('a view', hasRows && sql.includes(view));
          coverage.note('an overflow', hasRows && RandomQueries.overflows(sql));
          coverage.note('one with at most one', hasRows && /\(SELECT t\d+\.n FROM.*\) AS n/.test(sql));
          coverage.note(
            'a subquery with two rows',
            'code' in outcome && outcome.message.includes('more than one row'),
          );
          coverage.note('a hidden column', 'code' in outcome && outcome.code === 'UNKNOWN_COLUMN');
        }
      });
    }
    duckdb.closeSync();
    expect(coverage.missed).toEqual([]);
  },
);
