import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { ThriftClient } from '../warehouse/client.fixture.js';

let weir: TestWeir;
let ana: WeirClient;

const definitionOf = async (table: string, client: WeirClient = weir): Promise<string> =>
  String((await client.rows(`SHOW CREATE TABLE ${table}`))[0]?.['createtab_stmt']);
const keysOf = async (table: string, client: WeirClient = weir): Promise<string[]> =>
  [...(await definitionOf(table, client)).matchAll(/CONSTRAINT (.*?),?\n/g)].map(([, key]) =>
    key!.replaceAll('`', ''),
  );

const PRIMARY = 'orders_pk PRIMARY KEY (id, day TIMESERIES) RELY';
const FOREIGN = 'to_patients FOREIGN KEY (who) REFERENCES c.closed.patients (id)';

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql('CREATE USER ana');
  ana = await weir.as('ana');
});
beforeEach(() =>
  weir.sql(`
    DROP CATALOG IF EXISTS c CASCADE; CREATE CATALOG c; CREATE SCHEMA c.s; CREATE SCHEMA c.closed; USE c.s;
    CREATE TABLE closed.patients (id INT PRIMARY KEY NOT ENFORCED COMMENT 'x', name STRING);
    CREATE TABLE orders (
      id BIGINT, PRIMARY KEY (ID, day TIMESERIES) RELY, day DATE,
      who INT CONSTRAINT To_Patients REFERENCES closed.patients MATCH FULL ON DELETE NO ACTION
    ) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
    GRANT USE CATALOG ON CATALOG c TO ana; GRANT USE SCHEMA, SELECT, MODIFY, CREATE TABLE ON SCHEMA c.s TO ana`),
);
afterAll(() => weir?.stop());

test('keys are shown in a statement that makes them again, and no write checks them', async () => {
  expect(await keysOf('c.s.orders')).toEqual([PRIMARY, FOREIGN]);
  const definition = await definitionOf('c.s.orders');
  expect(definition).toContain('id BIGINT NOT NULL');
  await weir.sql(definition.replace('c.s.orders', 'c.s.again'));
  expect(await keysOf('c.s.again')).toEqual([PRIMARY, FOREIGN]);
  await weir.sql("INSERT INTO c.s.orders VALUES (1, DATE '2024-01-01', 7), (1, DATE '2024-01-01', 7)");
  expect(await weir.rows('SELECT count(*) AS n FROM c.s.orders')).toEqual([{ n: 2 }]);
});

test('a key is there only for those who see its tables and columns', async () => {
  expect(await keysOf('c.s.orders', ana)).toEqual([PRIMARY]);
  const refer = (table: string) => ana.refusal(`CREATE TABLE c.s.mine (a INT REFERENCES c.closed.${table})`);
  expect((await refer('patients')).message).toBe(
    (await refer('nothing')).message.replace('nothing', 'patients'),
  );

  await weir.sql('GRANT BROWSE ON TABLE c.closed.patients TO ana');
  expect(await keysOf('c.s.orders', ana)).toEqual([PRIMARY, FOREIGN]);
  await weir.sql(`CREATE COLUMN MASK a ON c.closed.patients COLUMN id USING HIDE;
    CREATE COLUMN MASK b ON c.s.orders COLUMN day USING HIDE`);
  expect(await keysOf('c.s.orders', ana)).toEqual([]);
  expect(await ana.graphql('{ table(name: "c.s.orders") { keys { name } } }')).toEqual({
    table: { keys: [] },
  });
  expect((await refer('patients')).message).toContain('has no primary key');
});

test('keys are added and dropped by stewards, beside CHECK constraints', async () => {
  for (const change of [
    'DROP PRIMARY KEY',
    'DROP CONSTRAINT orders_pk',
    'ADD FOREIGN KEY (id, day) REFERENCES c.s.orders',
  ])
    expect(await ana.refusal(`ALTER TABLE c.s.orders ${change}`)).toMatchObject({
      code: 'PERMISSION_DENIED',
    });
  expect((await weir.refusal('ALTER TABLE c.closed.patients DROP PRIMARY KEY')).message).toContain(
    'to_patients of c.s.orders',
  );
  await weir.sql(`USE c.s; ALTER TABLE closed.patients DROP CONSTRAINT patients_pk CASCADE;
    ALTER TABLE closed.patients DROP PRIMARY KEY IF EXISTS; ALTER TABLE closed.patients ADD CONSTRAINT pk PRIMARY KEY (id)`);
  expect(await keysOf('c.s.orders')).toEqual([PRIMARY]);
  await weir.sql(`USE c.s; ALTER TABLE orders ADD FOREIGN KEY (who) REFERENCES closed.patients (id);
    ALTER TABLE orders ADD CONSTRAINT positive CHECK (id > 0); ALTER TABLE orders DROP CONSTRAINT positive;
    INSERT INTO orders VALUES (-1, DATE '2024-01-01', 1)`);
  expect(await keysOf('c.s.orders')).toEqual([PRIMARY, FOREIGN.replace('to_patients', 'orders_who_fk')]);
  await weir.sql('ALTER TABLE c.s.orders DROP FOREIGN KEY (who)');
  expect(await weir.refusal('ALTER TABLE c.s.orders DROP FOREIGN KEY (who)')).toMatchObject({
    code: 'NOT_FOUND',
  });
});

test('a foreign key in a hidden table neither shows nor stops a drop', async () => {
  await ana.sql(
    'CREATE TABLE c.s.mine (up INT REFERENCES c.s.mine, id INT PRIMARY KEY); ALTER TABLE c.s.mine DROP FOREIGN KEY (up)',
  );
  await weir.sql('CREATE TABLE c.closed.child (id INT REFERENCES c.s.mine)');
  await ana.sql('ALTER TABLE c.s.mine DROP PRIMARY KEY');
  expect(await keysOf('c.closed.child')).toEqual([]);
});

test.each([
  ['a INT PRIMARY KEY, b INT PRIMARY KEY', 'already has the primary key'],
  ['a INT, PRIMARY KEY (a, A)', 'each once'],
  ['abc INT, PRIMARY KEY (abd)', 'Did you mean abc?'],
  ['a STRING REFERENCES c.closed.patients', 'a is STRING, and refers to id, which is INT'],
  ['a STRING REFERENCES c.closed.patients (name)', 'whole primary key'],
  ['a BIGINT REFERENCES c.s.orders', 'which is (id, day)'],
  ['a INT CONSTRAINT k PRIMARY KEY CONSTRAINT k REFERENCES c.closed.patients', 'a key named k'],
])('(%s) is refused before anything is written', async (columns, message) => {
  const location = `LOCATION '${weir.lake}/refused'`;
  expect((await weir.refusal(`CREATE TABLE c.s.bad (${columns}) ${location}`)).message).toContain(message);
  expect(await weir.refusal(`CREATE TABLE c.s.bad ${location}`)).toMatchObject({ code: 'PATH_NOT_FOUND' });
});

test('keys follow renames, drops, UNDROP and OR REPLACE', async () => {
  await weir.sql(
    'USE c.s; ALTER TABLE orders RENAME COLUMN who TO patient; ALTER TABLE closed.patients RENAME TO c.closed.people',
  );
  const renamed = 'to_patients FOREIGN KEY (patient) REFERENCES c.closed.people (id)';
  await weir.sql('DROP TABLE c.closed.people');
  expect(await keysOf('c.s.orders')).toEqual([PRIMARY]);
  await weir.sql('DROP TABLE c.s.orders; UNDROP TABLE c.s.orders; UNDROP TABLE c.closed.people');
  expect(await keysOf('c.s.orders')).toEqual([PRIMARY, renamed]);
  await weir.sql('ALTER TABLE c.s.orders DROP COLUMN day; ALTER TABLE c.s.orders ADD PRIMARY KEY (id)');
  expect(await keysOf('c.s.orders')).toEqual(['orders_pk PRIMARY KEY (id)', renamed]);

  const replace = 'CREATE OR REPLACE TABLE c.s.orders (n INT PRIMARY KEY)';
  expect(await ana.refusal(replace)).toMatchObject({ code: 'PERMISSION_DENIED' });
  await weir.sql(`${replace}; CREATE TABLE IF NOT EXISTS c.s.orders (other INT PRIMARY KEY)`);
  expect(await keysOf('c.s.orders')).toEqual(['orders_pk PRIMARY KEY (n)']);
});

test('GraphQL reads and changes keys', async () => {
  expect(
    await weir.graphql(`mutation {
      dropKey(table: "c.s.orders", name: "to_patients") { warnings }
      addKey(table: "c.s.orders", name: "k", columns: ["who"], references: { table: "c.closed.patients" }) {
        table { keys { name columns references { table columns } } } } }`),
  ).toMatchObject({
    addKey: {
      table: {
        keys: [
          { name: 'orders_pk', columns: ['id', 'day'], references: null },
          { name: 'k', columns: ['who'], references: { table: 'c.closed.patients', columns: ['id'] } },
        ],
      },
    },
  });
});

test('drivers list the keys that their user may see', async () => {
  const [admin, reader] = [new ThriftClient(weir.url, weir.token), new ThriftClient(weir.url, ana.token)];
  const orders = { foreignCatalogName: 'c', foreignSchemaName: 's', foreignTableName: 'orders' };
  const patients = { parentCatalogName: 'c', parentSchemaName: 'closed', parentTableName: 'patients' };
  const references = async (client: ThriftClient, request: object) =>
    client.page(await client.call('GetCrossReference', { ...(await client.open()), ...request }));
  expect(await references(admin, orders)).toEqual(['c']);
  expect(await references(admin, patients)).toEqual(['c']);
  expect(await references(admin, { ...orders, parentTableName: 'other' })).toEqual([]);
  expect([await references(reader, orders), await references(reader, patients)]).toEqual([[], []]);
  const table = { catalogName: 'c', schemaName: 's', tableName: 'orders' };
  expect(
    await reader.page(await reader.call('GetPrimaryKeys', { ...(await reader.open()), ...table })),
  ).toHaveLength(2);

  const shown = async (client: ThriftClient, sql: string) => client.page(await client.execute(sql));
  const foreign = 'SHOW FOREIGN KEYS IN CATALOG c IN SCHEMA s IN TABLE orders';
  expect([await shown(admin, foreign), await shown(reader, foreign)]).toEqual([['c'], []]);
  expect((await shown(reader, 'DESCRIBE EXTENDED c.s.orders')).slice(-2)).toEqual([
    '# Constraints',
    'orders_pk',
  ]);
});
