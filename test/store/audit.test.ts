import { setTimeout as pause } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import type { AuditFilter, ReadStart } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { allPages } from '#lib/store';
import { openStore, type Database } from '#lib/store/internal';
import { migrations } from '#migrations';
import { createTestDatabase, type TestDatabase } from '../support/database.js';

const ana = {
  principalId: '11111111-1111-4111-8111-111111111111',
  principalName: 'Ana',
  door: 'sql',
  statement: 'SELECT 1',
};
const bo = { principalId: '22222222-2222-4222-8222-222222222222', principalName: 'bo', door: 'graphql' };
const vitals: ReadStart = {
  action: 'SELECT',
  object: { id: 'vitals-id', kind: 'TABLE', name: 'c.s.Vitals' },
  version: 3,
  revision: 7,
  columns: [{ name: 'email', served: 'CLEAR' as const, tags: { pii_type: 'email' } }],
  tags: { ['__proto__']: null },
  predicate: "dept = 'CARDIO'",
};

let store: TestDatabase;
let database: Database;
let audit: AuditTrail;

beforeAll(async () => {
  store = await createTestDatabase();
  const opened = await openStore({ ...store, migrations });
  database = opened.database;
  audit = new AuditTrail(database, opened.keyring);
});
beforeEach(() =>
  tamper(`SELECT pg_advisory_xact_lock(hashtext('weir.audit_chain'));
    TRUNCATE audit_records, audit_texts, audit_unsealed, audit_chain RESTART IDENTITY`),
);
afterAll(async () => {
  await database.close();
  await store.drop();
});

/** As the database's owner can, with the triggers off. */
const tamper = (sql: string) =>
  database.transaction(() => database.query(`SET LOCAL session_replication_role = replica; ${sql}`));

describe('records', () => {
  it('give one entry for a read, with its finish merged in', async () => {
    const read = await audit.startRead(ana, vitals);
    expect((await audit.query({})).items).toMatchObject([{ outcome: 'ALLOWED', finishedAt: undefined }]);
    await read.finish({ rows: 5, bytes: 90, outcome: 'CANCELLED', reason: 'gone' });
    await read.finish({ rows: 6, bytes: 99, outcome: 'ALLOWED' });
    read.finishSoon({ rows: 7, bytes: 99, outcome: 'ALLOWED' });
    expect((await audit.query({})).items).toEqual([
      {
        ...ana,
        ...vitals,
        rows: 5,
        bytes: 90,
        outcome: 'CANCELLED',
        reason: 'gone',
        id: expect.any(String),
        time: expect.any(Date),
        finishedAt: expect.any(Date),
      },
    ]);
  });

  it('that end a read share the commit of the next, and reach the trail before it is searched', async () => {
    const end = { rows: 5, bytes: 90, outcome: 'ALLOWED' } as const;
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldClearNativeTimers: true });
    try {
      for (let n = 0; n < 3; n++) (await audit.startRead(ana, vitals)).finishSoon(end);
      expect((await audit.query({})).items).toMatchObject([end, end, end]);
    } finally {
      vi.useRealTimers();
    }
    expect(await database.query('SELECT DISTINCT xmin::text FROM audit_records')).toHaveLength(4);
  });

  it('commit with their change or not at all', async () => {
    const change = { action: 'GRANT', object: vitals.object, before: [], after: new Set(['SELECT']) };
    await database.change(() => audit.recordChange(ana, change));
    const failed = database.change(() =>
      audit.recordChange(bo, change).then(() => Promise.reject(new Error('no'))),
    );
    await expect(failed).rejects.toThrow('no');
    expect((await audit.query({})).items).toMatchObject([
      { principalName: 'Ana', before: [], after: ['SELECT'] },
    ]);
  });

  it('share commits, page without gaps and are sealed in the background', async () => {
    await Promise.all(
      Array.from({ length: 1100 }, (_, n) => audit.record(bo, { action: `A${n}`, outcome: 'DENIED' })),
    );
    expect((await database.query('SELECT DISTINCT xmin::text FROM audit_records')).length).toBeLessThan(10);
    const entries = await allPages((page) => audit.query({}, { ...page, first: 300 }));
    expect(entries.map(({ action }) => action)).toEqual(
      Array.from({ length: 1100 }, (_, n) => `A${1099 - n}`),
    );
    await vi.waitFor(async () => expect(await database.query('TABLE audit_unsealed')).toEqual([]), 30_000);
    expect(await audit.verify()).toEqual({ ok: true, records: 1100 });
  });

  it('are kept whatever text they hold', async () => {
    const odd = `\0\ud800😀${'x'.repeat(200_000)}`;
    const object = { id: odd, kind: 'TABLE', name: odd };
    await audit.record(
      { ...ana, principalName: odd, statement: odd },
      { action: 'X', outcome: 'DENIED', object, reason: odd, tags: { '\0': '\ud800' } },
    );
    expect((await audit.query({})).items[0]?.statement).toMatch(
      /^\uFFFD\uFFFD😀x+… \(100004 more characters\)$/u,
    );
    expect(await audit.verify()).toEqual({ ok: true, records: 1 });
  });

  it('are found by principal, object, tag and time', async () => {
    await audit.startRead(ana, vitals);
    await pause(3);
    const between = new Date();
    await audit.startRead(bo, {
      ...vitals,
      object: { id: 'other', kind: 'TABLE', name: 'c.s.o' },
      columns: [],
      tags: { residency: 'EU' },
    });
    const cases: [AuditFilter, string][] = [
      [{ principal: 'ANA' }, 'Ana'],
      [{ principal: bo.principalId }, 'bo'],
      [{ objectId: 'other' }, 'bo'],
      [{ objectName: 'C.s.vitals' }, 'Ana'],
      [{ tag: { key: 'PII_type' } }, 'Ana'],
      [{ tag: { key: 'pii_type', value: 'phone' } }, ''],
      [{ tag: { key: 'residency', value: 'EU' } }, 'bo'],
      [{ tag: { key: '__proto__' } }, 'Ana'],
      [{ since: between }, 'bo'],
      [{ until: between }, 'Ana'],
      [{ action: 'select' }, 'bo,Ana'],
      [{ principal: 'ana', since: between }, ''],
    ];
    for (const [filter, names] of cases) {
      const { items } = await audit.query(filter);
      expect([filter, items.map(({ principalName }) => principalName).join()]).toEqual([filter, names]);
    }
  });
});

describe('the chain', () => {
  let head: string;
  beforeEach(async () => {
    for (let n = 0; n < 4; n++) await audit.startRead(ana, vitals);
    head = await audit.head();
  });

  it.each([
    `UPDATE audit_records SET outcome = 'DENIED'`,
    'DELETE FROM audit_records',
    'TRUNCATE audit_records',
    'DELETE FROM audit_chain',
    'DELETE FROM audit_texts',
    `UPDATE audit_texts SET statement = 'other'`,
  ])('is append-only: %s', async (sql) => {
    await expect(database.query(sql)).rejects.toThrow('append-only');
  });

  it('stays sound when texts are blanked, and when it grows past a head', async () => {
    await database.query('UPDATE audit_texts SET statement = NULL, predicate = NULL');
    await audit.record(bo, { action: 'LATER', outcome: 'ALLOWED' });
    expect(await audit.verify(head)).toEqual({ ok: true, records: 5 });
    expect(JSON.stringify(await database.query('TABLE audit_records'))).not.toContain('CARDIO');
  });

  const removeTail = 'DELETE FROM audit_records WHERE seq = 4; DELETE FROM audit_chain WHERE seq = 4';
  it.each([
    [`UPDATE audit_records SET principal_name = 'bo' WHERE seq = 2`, /^Record 2 .* was altered/],
    [`UPDATE audit_records SET tags = '[]' WHERE seq = 3`, /^Record 3 .* was altered/],
    [`UPDATE audit_records SET time = time - interval '1 ms' WHERE seq = 1`, /^Record 1 .* was altered/],
    [`UPDATE audit_texts SET predicate = 'TRUE'`, /^Record 1 .* predicate altered/],
    [`UPDATE audit_texts SET reason = 'made up'`, /^Record 1 .* reason altered/],
    ['DELETE FROM audit_texts', /^Record 1 .* statement removed/],
    ['DELETE FROM audit_records WHERE seq = 2', /^Record 2 was removed/],
    [
      'DELETE FROM audit_records WHERE seq = 2; DELETE FROM audit_chain WHERE seq = 2',
      /^Record 2 was removed/,
    ],
    [
      'DELETE FROM audit_chain WHERE seq >= 2; INSERT INTO audit_unsealed VALUES (3), (4)',
      /tail was removed/,
    ],
    [
      'DELETE FROM audit_chain WHERE seq IN (2, 4); UPDATE audit_chain SET position = 2 WHERE seq = 3',
      /^Record 2 .* does not follow/,
    ],
    [removeTail, /tail was removed/],
    [
      `INSERT INTO audit_records (id, time, principal_name, door, action, outcome, tags, details, signature)
       VALUES (gen_random_uuid(), now(), 'bo', 'sql', 'SELECT', 'ALLOWED', '[]', '{}', '')`,
      /outside the chain/,
    ],
  ])('shows %s', async (sql, problem) => {
    await tamper(sql);
    expect(await audit.verify(head)).toMatchObject({ ok: false, problem: expect.stringMatching(problem) });
  });

  it('shows a removed tail that has grown back', async () => {
    await tamper(removeTail);
    await audit.record(bo, { action: 'LATER', outcome: 'ALLOWED' });
    expect((await audit.verify()).ok).toBe(true);
    expect((await audit.verify(head)).problem).toContain('not the one that the given head was taken from');
    await expect(audit.verify('nonsense')).rejects.toThrow('not a head');
  });
});
