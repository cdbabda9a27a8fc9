import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import type { Caller } from '#lib/audit';
import { Grants, tableNamed, Tags, type TagChange } from '#lib/catalog';
import { Gatekeeper } from '#lib/identity';
import { PolicyFolders } from '#lib/policy-apply';
import { Database } from '#lib/store/internal';
import { SHARED_CHECKS, statementsOf } from '../support/statements.js';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;
let admin: Caller;
let steward: Caller;

const numbers = (count: number) => Array.from({ length: count }, (_, index) => index);
const apply = (caller: Caller, schema: string, tables: string[]) =>
  weir.service(PolicyFolders).apply(caller, {
    files: [
      {
        path: 'weir.yaml',
        text: `version: 1\nname: ${schema}\nmanages: c.${schema}\nschemas: {c.${schema}: {grants: {steward: MANAGE}}}\ntables: {${tables.join(', ')}}`,
      },
    ],
  });

async function schemaWith(schema: string, tables: number, columns = 2): Promise<void> {
  const spec = { columns: Object.fromEntries(numbers(columns).map((n) => [`k${n}`, 'string' as const])) };
  for (const n of numbers(tables)) await weir.createTable(`c.${schema}.t${n}`, spec);
  await weir.sql(`GRANT MANAGE ON SCHEMA c.${schema} TO steward`);
}

async function recordsOn(table: string): Promise<unknown[]> {
  const rows = await weir
    .service(Database)
    .query<{ action: string; details: string }>(
      `SELECT action, details FROM audit_records WHERE object_name = $1 AND action <> 'CREATE TABLE' ORDER BY seq`,
      [table],
    );
  return rows.map(({ action, details }) => {
    const { before, after } = JSON.parse(details);
    return { action, before, after };
  });
}

beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0 });
  await weir.sql(`
    CREATE USER steward; CREATE USER ana; CREATE USER bo; CREATE TAG pii; CREATE TAG team; CREATE TAG region;
    CREATE CATALOG c; GRANT USE CATALOG ON CATALOG c TO everyone;
    CREATE COLUMN MASK m ON CATALOG c USING NULL WITH TAGS (pii = 'email')`);
  [admin, steward] = [await weir.caller(), await weir.caller('steward')];
});
afterAll(() => weir?.stop());

describe("under someone else's mask, an apply sends a fixed number of statements", () => {
  test('for a grant and tags on each of many tables', async () => {
    const counts: number[] = [];
    for (const size of [3, 12]) {
      const schema = `long${size}`;
      await schemaWith(schema, size);
      const tables = numbers(size).map(
        (n) =>
          `c.${schema}.t${n}: {grants: {${n % 2 ? 'ana' : 'bo'}: SELECT}, tags: {team: v${n}}, columns: {k0: {tags: {pii: email}}}}`,
      );
      counts.push((await statementsOf(() => apply(steward, schema, tables))).length);
      expect(await recordsOn(`c.${schema}.t${size - 1}`)).toHaveLength(3);
    }
    expect(counts[1]).toBeLessThanOrEqual(counts[0]! + SHARED_CHECKS);
    expect(counts[1]).toBeLessThanOrEqual(110);
  });

  test('for tags on many columns of one table', async () => {
    const counts: number[] = [];
    for (const size of [4, 40]) {
      const schema = `wide${size}`;
      await schemaWith(schema, 1, size);
      const columns = numbers(size).map((n) => `k${n}: {tags: {pii: email}}`);
      const table = `c.${schema}.t0: {columns: {${columns.join(', ')}}}`;
      counts.push((await statementsOf(() => apply(steward, schema, [table]))).length);
      expect(await recordsOn(`c.${schema}.t0`)).toHaveLength(size);
    }
    expect(counts[1]).toBeLessThanOrEqual(counts[0]! + SHARED_CHECKS);
    expect(counts[1]).toBeLessThanOrEqual(100);
  });
});

describe('an apply that another change overtakes', () => {
  /** Runs each statement just before one of the apply's changes begins. */
  async function overtaken(statements: string[], schema: string): Promise<void> {
    const gatekeeper = weir.service(Gatekeeper);
    const change = gatekeeper.change.bind(gatekeeper);
    const spy = vi.spyOn(gatekeeper, 'change').mockImplementation(async (caller, action, fn) => {
      const statement = action === 'APPLY POLICIES' && statements.shift();
      if (statement) await weir.sql(statement);
      return change(caller, action, fn);
    });
    const table = `c.${schema}.t0: {grants: {ana: SELECT}, tags: {team: amber}}`;
    await apply(steward, schema, [table]).finally(() => spy.mockRestore());
  }

  test.each([1, 3])('%i times starts from the new state', async (times) => {
    const schema = `raced${times}`;
    await schemaWith(schema, 1);
    const tagging = numbers(times).map((n) => `ALTER TABLE c.${schema}.t0 SET TAGS ('team' = 'v${n}')`);
    await overtaken(tagging, schema);
    expect((await recordsOn(`c.${schema}.t0`)).slice(times)).toMatchObject([
      { action: 'GRANT' },
      { before: { tags: { team: `v${times - 1}` } }, after: { tags: { team: 'amber' } } },
    ]);
  });

  test('writes nothing once its caller has lost MANAGE', async () => {
    await schemaWith('lost', 1);
    const revoking = ['REVOKE MANAGE ON SCHEMA c.lost FROM steward'];
    await expect(overtaken(revoking, 'lost')).rejects.toThrow('Nothing was applied');
    expect(await recordsOn('c.lost.t0')).toEqual([]);
  });
});

test('a batch of many changes has a record of each, in their order', async () => {
  await schemaWith('many', 1);
  const values = numbers(450).map((n) => `v${n}`);
  const target = tableNamed(['c', 'many', 't0']);
  const changes = values.map((value) => ({ target, set: [{ key: 'region', value }] }));
  await weir.service(Tags).changeEach(admin, changes);
  expect(await recordsOn('c.many.t0')).toMatchObject(
    values.map((region) => ({ after: { tags: { region } } })),
  );
});

describe('a batch does what its changes do one at a time', () => {
  const on = (schema: string, n = 0) => tableNamed(['c', schema, `t${n}`]);
  const tag = (schema: string, column: string, key: string, value: string): TagChange => ({
    target: on(schema),
    column: [column],
    set: [{ key, value }],
  });
  /** The place of the change that is refused, and why. */
  async function refusalOf(batch: (options: Parameters<Tags['changeEach']>[2]) => Promise<unknown>) {
    let blamed: number | undefined;
    const blame = <Failure>(error: Failure, index: number) => ((blamed = index), error);
    const code = await batch({ blame }).then(
      () => 'allowed',
      (error) => error.code,
    );
    return [blamed, code];
  }
  const tagRefusal = (changes: TagChange[]) =>
    refusalOf((options) => weir.service(Tags).changeEach(steward, changes, options));

  test('with the same warnings and audit records', async () => {
    await schemaWith('same', 2);
    const grantsOn = (n: number) =>
      (['DENY', 'GRANT', 'REVOKE', 'REVOKE', 'GRANT'] as const).map((change) => ({
        change,
        on: on('same', n),
        privileges: ['SELECT', 'MODIFY'],
        principals: ['ana', 'BO', 'ana'],
      }));
    const tagsOn = (n: number): TagChange[] =>
      [
        { set: [{ key: 'team', value: 'Blue' }] },
        { set: [{ key: 'team', value: 'blue' }] },
        { column: ['k0'], set: [{ key: 'region', value: null }] },
        { column: ['k0'], unset: ['region', 'team'] },
        { unset: ['team'] },
      ].map((change) => ({ target: on('same', n), ...change }));
    const [grants, tags] = [weir.service(Grants), weir.service(Tags)];
    const singly: string[] = [];
    for (const change of grantsOn(0)) singly.push(...(await grants.change(steward, change)));
    for (const change of tagsOn(0)) singly.push(...(await tags.change(steward, change)));
    const together = [
      ...(await grants.changeEach(steward, grantsOn(1))),
      ...(await tags.changeEach(steward, tagsOn(1))),
    ];

    expect(together).toEqual(singly.map((warning) => warning.replace('t0', 't1')));
    expect(await recordsOn('c.same.t1')).toHaveLength(20);
    expect(await recordsOn('c.same.t1')).toEqual(await recordsOn('c.same.t0'));
    const held = async (n: number) =>
      (await weir.rows(`SHOW GRANTS ON TABLE c.same.t${n}`)).map(({ principal, privilege, effect }) => [
        principal,
        privilege,
        effect,
      ]);
    expect(await held(1)).toEqual(await held(0));
  });

  test('a caller who gives up MANAGE is refused what follows', async () => {
    await schemaWith('quit', 1);
    const changes = [
      {
        change: 'REVOKE',
        on: { kind: 'SCHEMA', name: ['c', 'quit'] },
        privileges: ['MANAGE'],
        principals: ['steward'],
      },
      { change: 'GRANT', on: on('quit'), privileges: ['SELECT'], principals: ['ana'] },
    ] as const;
    const grants = weir.service(Grants);
    expect(await refusalOf((options) => grants.changeEach(steward, changes, options))).toEqual([
      1,
      'NOT_FOUND',
    ]);
    await grants.change(steward, changes[1]);
  });

  test('two spellings of one value are refused', async () => {
    await schemaWith('spell', 1);
    const changes = [tag('spell', 'k0', 'team', 'red'), tag('spell', 'k1', 'team', 'Red')];
    expect(await tagRefusal(changes)).toEqual([1, 'INVALID_ARGUMENT']);
  });

  test('the change that loosens a policy is named, even if another makes up for it', async () => {
    await schemaWith('loose', 1, 5);
    const values = ['name', 'name', 'name', 'email', 'name'];
    await weir.service(Tags).changeEach(
      admin,
      values.map((value, n) => tag('loose', `k${n}`, 'pii', value)),
    );
    const removals = numbers(5).map((n) => ({ target: on('loose'), column: [`k${n}`], unset: ['pii'] }));
    expect(await tagRefusal(removals)).toEqual([3, 'PERMISSION_DENIED']);
    expect(await tagRefusal([removals[3]!, tag('loose', 'k3', 'pii', 'email')])).toEqual([
      0,
      'PERMISSION_DENIED',
    ]);
  });

  test('a tag that lineage brings binds the next change', async () => {
    await schemaWith('copy', 1);
    await weir.sql('CREATE TABLE c.copy.t1 AS SELECT k0 FROM c.copy.t0');
    const changes = [
      tag('copy', 'k0', 'pii', 'email'),
      { ...tag('copy', 'k0', 'pii', 'name'), target: on('copy', 1) },
    ];
    expect(await tagRefusal(changes)).toEqual([1, 'PERMISSION_DENIED']);
  });
});
