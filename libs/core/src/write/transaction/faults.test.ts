import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { WeirError } from '#lib/errors';
import { Types } from '#lib/expr';
import { THOROUGH } from '../../../../../test/properties/random.fixture.js';
import {
  type DeltaTable,
  LocalStorage,
  type Storage,
  UnknownOutcome,
  type WriteResult,
} from '../../index.js';
import { failureOf, field, ID } from '../../read/tables.fixture.js';
import { tryCommit } from './commit.js';
import { dataFiles, FEED, read, useWriting } from '../writing.fixture.js';

const FULL = new WeirError('STORAGE_UNAVAILABLE', 'Cannot write: the disk is full');
const CHANGING = ['upload', 'putIfAbsent', 'put', 'delete'];

/** `before` and `after` fail one call, before or after it has had its effect. After a `crash` every call fails. */
type Fault = 'before' | 'after' | 'crash';
let plan: { at: number; fault: Fault } | undefined;
let calls: string[] = [];

const faulty = new Proxy(new LocalStorage(), {
  get(real, name: keyof Storage) {
    const method = (real[name as 'head'] as ((...args: unknown[]) => unknown) | undefined)?.bind(real);
    return (
      method &&
      ((...args: unknown[]) => {
        const index = calls.push(name) - 1;
        if (!plan || index < plan.at || (index > plan.at && plan.fault !== 'crash')) return method(...args);
        if (name === 'list') throw FULL;
        const effect = index === plan.at && plan.fault === 'after' ? method(...args) : undefined;
        return Promise.resolve(effect).then(() => Promise.reject(FULL));
      })
    );
  },
});

const { create, lakehouse, newPath } = useWriting({ storageFor: () => faulty });

const WRITES: Record<string, (table: DeltaTable) => Promise<WriteResult>> = {
  delete: (table) => table.delete({ where: 'id = 1' }),
  ...(THOROUGH && {
    append: (table) => table.append([{ id: 7, p: 'c' }, { id: 8 }]),
    update: (table) => table.update({ set: { p: "'z'" }, where: 'id < 4' }),
    merge: (table) =>
      table.merge({
        source: [{ id: 1 }, { id: 9 }],
        on: 'target.id = source.id',
        matched: [{ action: 'delete' }],
        notMatched: [{ values: '*' }],
      }),
    overwrite: (table) => table.overwrite([{ id: 9 }]),
    optimize: (table) => table.optimize({ zorderBy: ['id'] }),
    alter: (table) => table.alter([{ kind: 'addConstraint', name: 'c', check: 'id > 0' }]),
  }),
};

it.for(Object.keys(WRITES))(
  'a failure at any storage call of %s leaves the old version or the new one, and says which',
  { timeout: 600_000 },
  async (name) => {
    const original = await create([ID, field('p', Types.string)], {
      partitionColumns: THOROUGH ? ['p'] : [],
      properties: { ...FEED, 'delta.checkpointInterval': '1' },
      rows: [1, 2, 3].map((id) => ({ id, p: id < 3 ? 'a' : 'b' })),
    });
    async function attempt(planned: typeof plan) {
      const path = newPath();
      cpSync(fileURLToPath(original.location), path, { recursive: true });
      const table = lakehouse.table(path);
      [plan, calls] = [planned, []];
      const outcome = await WRITES[name]!(table).catch((error: unknown) => error as WeirError);
      const made = calls;
      [plan, calls] = [undefined, []];
      return { table, outcome, made };
    }
    const clean = await attempt(undefined);
    const states = [await read(original), await read(clean.table)];
    const seen = new Set<string>();
    for (const [at, call] of clean.made.entries()) {
      for (const fault of CHANGING.includes(call)
        ? (['before', 'after', 'crash'] as const)
        : (['before'] as const)) {
        const { table, outcome } = await attempt({ at, fault });
        const { version } = await lakehouse.snapshots.uncached(table);
        const place = `${fault} ${call} (call ${at})`;
        expect(await read(table), place).toEqual(states[version]);
        const said =
          outcome instanceof UnknownOutcome ? 'unknown' : outcome instanceof Error ? 'failed' : 'done';
        seen.add(said);
        if (said === 'unknown') continue;
        expect(version, place).toBe(said === 'done' ? 1 : 0);
        if (said === 'done' || fault === 'crash') continue;
        expect([outcome, dataFiles(table)], place).toEqual([FULL, dataFiles(original)]);
      }
    }
    expect([...seen].sort()).toEqual(['done', 'failed', 'unknown']);
  },
);

describe('a remote commit whose answer is lost', () => {
  const LOST = new WeirError('STORAGE_UNAVAILABLE', 'Timed out');
  type Step = 'lands' | 'vanishes' | 'taken' | 'works';

  /** A store in which each request to write meets the next fate. */
  function commitThrough(...steps: Step[]) {
    let stored: Uint8Array | undefined;
    const storage = {
      async putIfAbsent(_url: string, bytes: Uint8Array) {
        const step = steps.shift() ?? 'vanishes';
        if (step !== 'vanishes') stored ??= step === 'taken' ? Buffer.from('{}') : bytes;
        return step === 'works' || Promise.reject(LOST);
      },
      read: async () => stored ?? Promise.reject(new WeirError('PATH_NOT_FOUND', 'No such key')),
    };
    const table = { location: 's3://lake/t', storage: async () => storage } as unknown as DeltaTable;
    return tryCommit(table, 1, [{ commitInfo: { txnId: 'own' } }]);
  }

  it('is recognised, or sent again', async () => {
    expect(await commitThrough('lands')).toBe(true);
    expect(await commitThrough('vanishes', 'works')).toBe(true);
    expect(await commitThrough('vanishes', 'taken')).toBe(false);
  });

  it('is never reported as failed while it may still land', async () => {
    expect(await failureOf(commitThrough())).toBeInstanceOf(UnknownOutcome);
  });
});
