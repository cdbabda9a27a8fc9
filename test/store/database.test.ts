import { setTimeout as pause } from 'node:timers/promises';
import { Any, getMetadataArgsStorage } from 'typeorm';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { PrincipalEntity } from '#lib/identity/internal';
import { violates } from '#lib/store';
import { Keyring, openStore, type Database } from '#lib/store/internal';
import { migrations } from '#migrations';
import { createTestDatabase, type TestDatabase } from '../support/database.js';

import.meta.glob('../../libs/**/*.entit{y,ies}.ts', { eager: true });

let store: TestDatabase;
let database: Database;

beforeAll(async () => {
  store = await createTestDatabase();
  const Notes1798999999999 = class {
    async up(runner: { query(sql: string): Promise<unknown> }) {
      await runner.query(`CREATE TABLE notes (id int PRIMARY KEY, text text); SELECT keep_history('notes')`);
    }
    async down() {}
  };
  ({ database } = await openStore({ ...store, migrations: [...migrations, Notes1798999999999] }));
});
afterAll(async () => {
  await database.close();
  await store.drop();
});

const put = (id: number, text = '') =>
  database.query('INSERT INTO notes (id, text) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET text = $2', [
    id,
    text,
  ]);
const ids = async () =>
  (await database.query<{ id: number }>('SELECT id FROM notes ORDER BY id')).map(({ id }) => id);
const textOf = async (id: number) =>
  (await database.query<{ text: string }>('SELECT text FROM notes WHERE id = $1', [id]))[0]?.text;

describe('distinct', () => {
  it('gives each value once, in order, from the rows that meet any condition', async () => {
    expect(await database.distinct(PrincipalEntity, 'kind')).toEqual(['GROUP']);
    const either = [{ nameKey: 'everyone' }, { nameKey: 'admins' }];
    expect(await database.distinct(PrincipalEntity, 'name', either)).toEqual(['admins', 'everyone']);
  });

  it('does not take an empty list or a missing value for every row', async () => {
    expect(await database.distinct(PrincipalEntity, 'id', { id: Any([]) })).toEqual([]);
    for (const name of [undefined, null])
      await expect(database.distinct(PrincipalEntity, 'id', { name } as object)).rejects.toThrow(
        /value encountered/,
      );
  });
});

describe('transactions', () => {
  beforeEach(() => database.change(() => database.query('DELETE FROM notes')));

  it.each(['transaction', 'change'] as const)(
    'of 20 concurrent %s calls, half rolled back, keeps the other half',
    async (kind) => {
      await Promise.allSettled(
        Array.from({ length: 20 }, (_, id) =>
          database[kind](async () => {
            await put(id);
            await pause(2);
            if (id % 2 === 1) throw new Error('roll back');
          }),
        ),
      );
      expect(await ids()).toEqual([0, 2, 4, 6, 8, 10, 12, 14, 16, 18]);
    },
  );

  it('runs changes one at a time, each with the next revision', async () => {
    await put(1, '0');
    const revisions = await Promise.all(
      Array.from({ length: 10 }, () =>
        database.change(async () => {
          await database.change(async () => put(1, String(Number(await textOf(1)) + 1)));
          return database.revision;
        }),
      ),
    );
    expect([
      await textOf(1),
      new Set(revisions).size,
      Math.max(...revisions) - Math.min(...revisions),
    ]).toEqual(['10', 10, 9]);
  });

  it('does not acknowledge a change in which a failed statement was ignored', async () => {
    const change = database.change(async () => {
      await put(1);
      await database.query('SELECT 1 / 0').catch(() => undefined);
    });
    await expect(change).rejects.toThrow('rolled back');
    expect(await ids()).toEqual([]);
  });

  it('lets no leftover of a failed transaction write', async () => {
    let leftover: Promise<unknown> | undefined;
    const failed = database.transaction(async () => {
      leftover = pause(5)
        .then(() => put(1))
        .catch((error: unknown) => error);
      throw new Error('roll back');
    });
    await expect(failed).rejects.toThrow('roll back');
    expect([await leftover, await ids()]).toEqual([expect.any(Error), []]);
  });

  it('refuses to write inside a read', async () => {
    await expect(database.read(() => put(1))).rejects.toThrow('read-only');
    await expect(database.read(() => database.change(() => put(1)))).rejects.toThrow('inside a read');
  });
});

describe('reads', () => {
  it('load a cached value once for each revision', async () => {
    const load = vi.fn<() => Promise<string | undefined>>(() => textOf(1));
    const read = () => database.read(() => database.cached('note', load));
    await database.change(() => put(1, 'old'));
    expect([await read(), await read(), load.mock.calls.length]).toEqual(['old', 'old', 1]);
    await database.change(() => put(1, 'new'));
    expect([await read(), await read(), load.mock.calls.length]).toEqual(['new', 'new', 2]);
  });

  it('never mix cached and newer values, even if they ignore errors', async () => {
    await database.change(() => put(1, 'old'));
    await database.read(() => database.cached('note', () => textOf(1)));
    let change: Promise<unknown> | undefined;
    const seen = await database.read(async () => {
      const cached = await database.cached('note', () => textOf(1));
      await (change ??= database.detached(() => database.change(() => put(1, 'new'))));
      return [cached, await database.cached('again', () => textOf(1).catch(() => 'ignored'))];
    });
    expect(seen).toEqual(['new', 'new']);
  });

  it('see every acknowledged change while other reads share the check', async () => {
    const read = () => database.read(() => database.cached('note', () => textOf(1)));
    const stop = new AbortController();
    const crowd = Array.from({ length: 4 }, async () => {
      while (!stop.signal.aborted) await read().then(() => pause(0));
    });
    const seen = [];
    for (let round = 0; round < 30; round++) {
      await database.change(() => put(1, String(round)));
      seen.push(Number(await read()));
    }
    stop.abort();
    await Promise.all(crowd);
    expect(seen).toEqual([...seen.keys()]);
  });

  it('see the past', async () => {
    const times: Date[] = [];
    for (const change of [
      () => database.query('DELETE FROM notes'),
      () => put(1, 'first'),
      () => put(1, 'never visible').then(() => put(1, 'second')),
      () => put(1, 'second'),
      () => database.query('DELETE FROM notes'),
      () => put(1, 'again'),
    ]) {
      await database.change(change);
      times.push(new Date());
      await pause(3);
    }
    const past = await Promise.all(
      times.map((time) => database.readAsOf(time, () => database.cached('note', () => textOf(1)))),
    );
    expect(past).toEqual([undefined, 'first', 'second', 'second', undefined, 'again']);
  });
});

describe('both databases', () => {
  it('give the same types', async () => {
    const sent = [
      '9007199254740993',
      new Date('2024-02-29T12:00:00.123Z'),
      Buffer.from([0, 255]),
      ['a"b', null],
      { a: 1 },
    ];
    const [row] = await database.query<object>(
      'SELECT $1::int8 AS a, $2::timestamptz AS b, $3::bytea AS c, $4::text[] AS d, $5::jsonb AS e',
      sent,
    );
    expect(Object.values(row!)).toEqual(sent);
  });

  it('carry large values', async () => {
    const text = 'é😀'.repeat(600_000);
    expect(
      (await database.query<{ text: string }>('SELECT $1::text AS text', [text]))[0]?.text === text,
    ).toBe(true);
  });

  it('have trigrams, and no JIT', async () => {
    await database.query('CREATE EXTENSION IF NOT EXISTS pg_trgm');
    expect(
      await database.query(`SELECT 'patients' % 'pateints' AS alike, current_setting('jit') AS jit`),
    ).toEqual([{ alike: true, jit: 'off' }]);
  });

  it.each([
    ['text', 'a\0b', 'NUL'],
    ['text[]', ['\0'], 'NUL'],
    ['jsonb', { a: '\0' }, 'NUL'],
    ['jsonb', { a: '\ud800' }, 'malformed'],
    ['uuid', 'nonsense', 'malformed'],
  ])('refuse a bad %s as bad input, and carry on', async (type, value, message) => {
    await expect(database.query(`SELECT $1::${type}`, [value])).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining(message),
    });
    expect(await database.query('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  it('name a broken constraint without the values', async () => {
    const error = await database
      .query('INSERT INTO notes (id, text) VALUES (77, $1), (77, $1)', ['secret'])
      .catch((thrown: unknown) => thrown);
    expect([violates(error, 'unique', 'notes_pkey'), violates(error, 'foreignKey')]).toEqual([true, false]);
    expect(JSON.stringify(error, Object.getOwnPropertyNames(error))).not.toContain('secret');
  });

  it('make exactly the tables, columns and keys that the entities declare', async () => {
    const stored = await database.query<{ table: string; column: string; isKey: boolean | null }>(
      `SELECT relname AS table, attname AS column, format_type(atttypid, NULL) AS type, NOT attnotnull AS nullable,
         (SELECT attnum = ANY(conkey) FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p') AS "isKey"
       FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
       WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p')
         AND relname NOT IN ('migrations', 'notes') AND attnum > 0 AND NOT attisdropped`,
    );
    // TypeORM needs a key even for a table that has none.
    const keyless = new Set(stored.filter(({ isKey }) => isKey === null).map(({ table }) => table));
    const declared = getMetadataArgsStorage().tables.flatMap(({ target }) => {
      const { tableName, columns, dataSource } = database.repository(target).metadata;
      return columns.map((column) => ({
        table: tableName,
        column: column.databaseName,
        type: dataSource.driver.normalizeType(column) + (column.isArray ? '[]' : ''),
        nullable: column.isNullable,
        isKey: keyless.has(tableName) ? null : column.isPrimary,
      }));
    });
    const byName = (columns: typeof stored) =>
      Object.fromEntries(columns.map(({ table, column, ...facts }) => [`${table}.${column}`, facts]));
    expect(byName(declared)).toEqual(byName(stored));
  });
});

describe('the keyring', () => {
  const masterKey = 'm'.repeat(32);
  const open = (keys = {}) => Keyring.open(database, { ...store, masterKey, ...keys });
  beforeAll(() => database.query('DELETE FROM keyring'));

  it('signs and encrypts for one purpose and one place only', async () => {
    const [one, other] = [await open(), await open()];
    const signature = await one.sign('url', 'text');
    expect(await other.verify('url', 'text', signature)).toBe(true);
    for (const [purpose, text, given] of [
      ['other', 'text', signature],
      ['url', 'other', signature],
      ['url', 'text', signature.replace('v1', 'v2')],
      ['url', 'text', signature.slice(0, -1)],
      ['url', 'text', ''],
    ] as const) {
      expect(await other.verify(purpose, text, given)).toBe(false);
    }
    const sealed = await one.encrypt('secret', 'here');
    expect(await other.decrypt(sealed, 'here')).toBe('secret');
    await expect(other.decrypt(sealed, 'there')).rejects.toThrow('cannot be decrypted');
  });

  it('reads what a replica with a newer key has written', async () => {
    const [older, newer] = [await open(), await open()];
    await newer.addVersion();
    expect([older.currentVersion, newer.currentVersion]).toEqual([1, 2]);
    expect(await older.decrypt(await newer.encrypt('a', ''), '')).toBe('a');
    expect(await newer.decrypt(await older.encrypt('b', ''), '')).toBe('b');
  });

  it('needs its master key, and trusts no clear key beside wrapped ones', async () => {
    await expect(open({ masterKey: 'x'.repeat(32) })).rejects.toThrow('WEIR_MASTER_KEY is not the key');
    await expect(open({ masterKey: 'short' })).rejects.toThrow('at least 32');
    await database.query('INSERT INTO keyring (version, material, wrapped) VALUES (3, $1, false)', [
      Buffer.alloc(32, 7),
    ]);
    expect((await open()).currentVersion).toBe(2);
    await database.query('DELETE FROM keyring WHERE version = 3');
  });

  it('wraps keys that were kept in the clear, and leaves no copy in the statistics', async () => {
    await database.query('UPDATE keyring SET wrapped = false, material = sha256(material)');
    await database.query('ANALYZE keyring');
    const clear = await database.query<{ hex: string }>(`SELECT encode(material, 'hex') AS hex FROM keyring`);
    const copies = async () => {
      const stored = JSON.stringify(
        await database.query(`SELECT keyring::text FROM keyring UNION ALL SELECT content::text FROM past_rows
          UNION ALL SELECT histogram_bounds::text FROM pg_stats WHERE tablename = 'keyring'`),
      );
      return clear.map(({ hex }) => stored.split(hex).length - 1);
    };
    expect(await copies()).toEqual([2, 2]);
    await open();
    expect(await copies()).toEqual([0, 0]);
  });

  it('moves to a new master key, after which the old one opens and adds nothing', async () => {
    const old = await open();
    const sealed = await old.encrypt('secret', '');
    const next = 'n'.repeat(32);
    await open({ masterKey: next, previousMasterKey: masterKey });
    expect(await (await open({ masterKey: next })).decrypt(sealed, '')).toBe('secret');
    await expect(open()).rejects.toThrow('is not the key');
    await expect(old.addVersion()).rejects.toThrow('is not the key');
  });

  it('takes a replaced key for a day on what is short-lived, and for good on records', async () => {
    const keyring = await open({ masterKey: 'n'.repeat(32) });
    const signed = await keyring.sign('url', 'text');
    await keyring.addVersion();
    expect(await keyring.sign('url', 'text')).not.toBe(signed);
    expect(await keyring.verify('url', 'text', signed)).toBe(true);
    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 25 * 3_600_000);
    expect(await keyring.verify('url', 'text', signed)).toBe(false);
    expect(await keyring.verifyRecord('url', 'text', signed)).toBe(true);
  });
});

it('refuses a store from a newer Weir', async () => {
  await database.close();
  await expect(database.read(async () => 'served')).rejects.toMatchObject({ code: 'DATABASE_UNAVAILABLE' });
  await expect(openStore({ ...store, migrations })).rejects.toThrow(/newer Weir.*Notes1798999999999/);
});
