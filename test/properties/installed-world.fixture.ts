import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import type { Caller } from '#lib/audit';
import { Lake } from '#lib/catalog/internal';
import { rowsOf } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { Field, Value } from '#lib/expr';
import { StatementRunner } from '#lib/statements';
import { Database } from '#lib/store/internal';
import { literalSql, sqlOf } from '../reference/expression.js';
import { sqlOfTest } from '../reference/reach.js';
import { flatten, MAPPING_TABLE, tablesOf } from '../reference/world.js';
import type { Masking, Policy, Row, Table, Tags, World } from '../reference/world.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { namesIn } from './random-world.fixture.js';
import { fieldsOf, MAPPING_FIELDS, rowOf, valueOf } from './typed-rows.fixture.js';

export type Outcome = { columns: string[]; rows: Row[] } | { code: string; message: string };

/** One server for a test file, which holds one world at a time. Worlds are made with SQL, as users make them. */
export class Stage {
  weir!: TestWeir;
  admin!: Caller;

  constructor() {
    beforeAll(async () => {
      this.weir = await startWeir();
      this.admin = await this.weir.caller();
      await this.weir.sql('CREATE CATALOG security; CREATE SCHEMA security.maps');
    });
    afterAll(() => this.weir.stop());
  }

  /** Gives `work` a caller for each of the world's users, in their order. */
  async within(world: World, work: (callers: Caller[]) => Promise<void>): Promise<void> {
    const folder = join(this.weir.lake, world.users[0]!.name);
    const usesMapping = world.filters.some(({ condition }) => sqlOf(condition).includes(MAPPING_TABLE));
    const database = this.weir.service(Database);
    try {
      if (usesMapping) await this.write(join(folder, MAPPING_TABLE), MAPPING_FIELDS, [], [world.mapping]);
      for (const table of tablesOf(world)) await this.writeTable(world, table);
      const mapping = `CREATE TABLE ${MAPPING_TABLE} USING DELTA LOCATION '${join(folder, MAPPING_TABLE)}'`;
      await this.weir.sql([...(usesMapping ? [mapping] : []), ...statementsOf(world, folder)].join(';\n'));
      const principals = await database.query<{ id: string; name: string }>(
        'SELECT id, name FROM principals',
      );
      const idOf = new Map(principals.map(({ id, name }) => [name, id]));
      await work(
        world.users.map(({ name }) => ({ principalId: idOf.get(name)!, principalName: name, door: 'test' })),
      );
    } finally {
      const catalogs = world.securables.filter(({ kind }) => kind === 'CATALOG').map(({ name }) => name);
      await database.change(async () => {
        await database.query('DELETE FROM securables WHERE name = ANY($1)', [[...catalogs, 'assignments']]);
        await database.query(`DELETE FROM principals WHERE name = ANY($1) AND name <> 'admins'`, [
          namesIn(world),
        ]);
      });
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Replaces the table's files, if it has any. */
  async writeTable(world: World, table: Table): Promise<void> {
    const path = join(this.weir.lake, world.users[0]!.name, table.name);
    await rm(path, { recursive: true, force: true });
    await this.write(path, fieldsOf(table.columns), table.partitionBy, table.commits);
  }

  async run(caller: Caller, sql: string): Promise<Outcome> {
    try {
      const result = (await this.weir.service(StatementRunner).run(caller, sql)).rows;
      const rows: Row[] = [];
      for await (const batch of result.values()) rows.push(...batch.map((row) => rowOf(result.columns, row)));
      return { columns: result.columns.map(({ name }) => name), rows };
    } catch (error) {
      if (error instanceof WeirError && error.status < 500)
        return { code: error.code, message: error.message };
      throw error;
    }
  }

  private async write(
    path: string,
    fields: readonly Field[],
    partitionColumns: readonly string[],
    commits: Table['commits'],
  ) {
    const table = await this.weir.service(Lake).house.createTable(path, { fields, partitionColumns });
    for (const rows of commits.filter(({ length }) => length > 0)) {
      await table.append(
        rowsOf(
          fields,
          rows.map((row) => valueOf(row) as Value[]),
        ),
      );
    }
  }
}

function tagsSql(tags: Tags): string {
  const pairs = Object.entries(tags).map(
    ([key, value]) => `'${key}'${value === null ? '' : ` = '${value}'`}`,
  );
  return `TAGS (${pairs.join(', ')})`;
}

function maskingSql(masking: Masking): string {
  if (masking.kind === 'EXPRESSION') return `AS (${sqlOf(masking.term)})`;
  if (masking.kind === 'LAST') return `USING LAST(${masking.count})`;
  const constant = masking.kind === 'REDACT' ? masking.constant : undefined;
  return `USING ${masking.kind}${constant === undefined ? '' : `(${literalSql(constant)})`}`;
}

export function statementsOf(world: World, folder: string): string[] {
  const isEmpty = (tags: Tags) => Object.keys(tags).length === 0;
  const labels = new Map(world.securables.map(({ kind, name }) => [name, `${kind} ${name}`]));
  // The admin, who is none of the world's users, writes every policy and so must see every column.
  const clauses = ({ withTags, when, to, except }: Policy) =>
    `${isEmpty(withTags) ? '' : `WITH ${tagsSql(withTags)}`} ${when ? `WHEN ${sqlOfTest(when)}` : ''}
    ${to ? `TO ${to.join(', ')}` : ''} EXCEPT ${['admin', ...except].join(', ')}`;
  return [
    ...world.users.map(
      ({ kind, name, attributes: { unit } }) =>
        `CREATE ${kind} ${name} ${unit === undefined ? '' : `WITH ATTRIBUTES (unit = ${literalSql(unit)})`}`,
    ),
    ...world.groups.flatMap(({ name, members }) => [
      ...(name === 'admins' ? [] : [`CREATE GROUP ${name}`]),
      ...(members.length > 0 ? [`ALTER GROUP ${name} ADD ${members.join(', ')}`] : []),
    ]),
    ...world.securables.flatMap(({ kind, name, tags }) => [
      `CREATE ${kind} ${name} ${kind === 'TABLE' ? `USING DELTA LOCATION '${join(folder, name)}'` : ''}`,
      ...(isEmpty(tags) ? [] : [`ALTER ${kind} ${name} SET ${tagsSql(tags)}`]),
    ]),
    ...tablesOf(world).flatMap(({ name, columns }) =>
      flatten(columns)
        .filter(({ tags }) => !isEmpty(tags))
        .map(({ path, tags }) => `ALTER TABLE ${name} ALTER COLUMN ${path} SET ${tagsSql(tags)}`),
    ),
    ...world.filters.flatMap(
      (filter) =>
        filter.written ??
        `CREATE ${filter.restrictive ? 'RESTRICTIVE' : ''} ROW FILTER ${filter.name}
        ON ${labels.get(filter.on)} AS (${sqlOf(filter.condition)}) ${clauses(filter)}`,
    ),
    ...world.masks.flatMap(
      (mask) =>
        mask.written ??
        `CREATE COLUMN MASK ${mask.name} ON ${labels.get(mask.on)}
        ${mask.column ? `COLUMN ${mask.column}` : ''} ${maskingSql(mask.masking)}
        ${mask.matchColumns ? `MATCH COLUMNS ${sqlOfTest(mask.matchColumns)}` : ''} ${clauses(mask)}`,
    ),
    ...world.grants.map(
      ({ effect, privilege, on, to }) => `${effect} ${privilege} ON ${labels.get(on)} TO ${to}`,
    ),
    ...world.securables
      .filter(({ owner }) => owner !== 'admin')
      .map(({ kind, name, owner }) => `ALTER ${kind} ${name} OWNER TO ${owner}`),
  ];
}
