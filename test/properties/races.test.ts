// Engines read the gateway's log one request at a time, while commits and changes of policy fall in between.
import assert from 'node:assert/strict';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { AddAction } from '#lib/core';
import { accessKeyFor, s3ClientOf } from '../gateway/client.fixture.js';
import { ServedLog, versionIn } from '../gateway/history.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { Coverage, Random, seeds } from './random.fixture.js';

const STEPS = 150;
const DEPTS = ['A', 'B', 'C'];
/** The departments that each policy shows. */
const POLICIES = [['A'], ['B'], ['A', 'B'], ['none']];

type Listed = Awaited<ReturnType<ServedLog['list']>>[number];
type Steps<T> = AsyncGenerator<void, T>;
interface Stored {
  readonly id: number;
  readonly dept: string;
}

const coverage = new Coverage([
  'a result across a change of policy',
  'a result across a commit',
  'a refused file',
  'a detour',
  'a snapshot of several commits',
  'a fenced checkpoint',
  'a fenced commit',
]);
let weir: TestWeir;
let s3: ReturnType<typeof s3ClientOf>;

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s;
    CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`);
  s3 = s3ClientOf(weir, await accessKeyFor(weir, 'ana'));
});
afterAll(() => weir?.stop());

const isCheckpoint = ({ path }: Listed): boolean => path.endsWith('.parquet');

function denied(error: Error): undefined {
  assert.equal(error.name, 'AccessDenied');
}

/** A table, with the rows of every version and every policy that it has had. */
class World {
  readonly versions: Stored[][] = [[]];
  readonly policies = [POLICIES[0]!];
  private lastId = 0;

  constructor(
    private readonly random: Random,
    readonly table: string,
  ) {}

  async create(): Promise<void> {
    await weir.sql(`CREATE TABLE ${this.table} (id INT, dept STRING) PARTITIONED BY (dept)
      LOCATION '${weir.lake}/${this.table}'; ${this.filter}`);
    await this.commit();
  }

  async commit(): Promise<void> {
    const rows = this.versions.at(-1)!;
    if (rows.length > 0 && this.random.chance(0.5)) {
      const gone = this.random.pick(rows);
      await weir.sql(`DELETE FROM ${this.table} WHERE id = ${gone.id}`);
      this.versions.push(rows.filter((row) => row !== gone));
      return;
    }
    const added = this.random.several(2, 4, () => ({ id: ++this.lastId, dept: this.random.pick(DEPTS) }));
    await weir.sql(`INSERT INTO ${this.table} VALUES ${added.map(({ id, dept }) => `(${id}, '${dept}')`)}`);
    this.versions.push([...rows, ...added]);
  }

  async changePolicy(): Promise<void> {
    this.policies.push(this.random.pick(POLICIES.filter((each) => each !== this.policies.at(-1))));
    await weir.sql(`DROP ROW FILTER f ON ${this.table}; ${this.filter}`);
  }

  ids(version: number, policy: number, depts: readonly string[]): number[] {
    const shown = this.policies[policy]!.filter((dept) => depts.includes(dept));
    return this.versions[version]!.flatMap(({ id, dept }) => (shown.includes(dept) ? id : []));
  }

  private get filter(): string {
    const depts = this.policies.at(-1)!.map((dept) => `'${dept}'`);
    return `CREATE ROW FILTER f ON ${this.table} AS (dept IN (${depts})) EXCEPT admins`;
  }
}

/** Joins the newest listed checkpoint to the commits after it, as the protocol says, and pauses after every request. */
class Engine {
  private held:
    | { segment: string; version: number; files: AddAction[]; policy: number; checkpoint: Listed[] }
    | undefined;

  constructor(
    private readonly random: Random,
    private readonly world: World,
    private readonly log: ServedLog,
    /** As Spark does, it keeps its snapshot while the log looks the same. Otherwise it is like delta-rs. */
    private readonly isSession: boolean,
  ) {}

  /** Checks its own result, which is undefined after an error. */
  async *query(depts: readonly string[], onlyCounts: boolean): Steps<number[] | undefined> {
    const { world } = this;
    const [firstVersion, firstPolicy] = [world.versions.length - 1, world.policies.length - 1];
    if (!this.isSession) this.held = undefined;
    if (!(yield* this.update()) || (this.isSession && !(yield* this.update()))) return undefined;
    const { version, files, policy } = this.held!;
    if (files.some(({ path }) => path.includes(' '))) return undefined;
    assert.ok(version >= firstVersion);
    const wanted = files.filter(({ partitionValues }) => depts.includes(partitionValues['dept']!));
    const expected = world.ids(version, policy, depts);
    const counted = wanted.reduce((sum, { stats }) => sum + JSON.parse(stats!).numRecords, 0);
    assert.equal(counted, expected.length);
    if (onlyCounts) return undefined;

    const ids: number[] = [];
    for (const file of wanted) {
      const rows = await this.log.rows([file]).catch(denied);
      coverage.note('a refused file', !rows);
      assert.equal(rows !== undefined, world.policies.at(-1) === world.policies[policy]);
      if (!rows) return undefined;
      ids.push(...rows.map((row) => Number(row['id'])));
      yield;
    }
    assert.deepEqual(
      ids.sort((a, b) => a - b),
      expected,
    );
    coverage.note('a result across a change of policy', ids.length > 0 && policy > firstPolicy);
    coverage.note('a result across a commit', ids.length > 0 && world.versions.length - 1 > firstVersion);
    return ids;
  }

  private async *update(): Steps<boolean> {
    const { log, world } = this;
    const hinted = this.held ? undefined : await log.hint();
    yield;
    const listed = await log.list(this.isSession ? undefined : hinted);
    const checkpoints = listed.filter(isCheckpoint);
    const base = versionIn(checkpoints.at(-1)!.path);
    const parts = [
      // Spark keeps the files that it knows for that version.
      ...(this.held && versionIn(this.held.checkpoint[0]!.path) === base
        ? this.held.checkpoint
        : checkpoints.filter(({ path }) => versionIn(path) === base)),
      ...listed.filter(({ path }) => path.endsWith('.json') && versionIn(path) > base),
    ];
    const version = versionIn(parts.at(-1)!.path);
    if (this.held?.segment === `${base} ${version}`) return true;
    coverage.note('a detour', version === world.versions.length);

    const read = new Map<Listed, Awaited<ReturnType<ServedLog['actions']>>>();
    let policy = 0;
    while (read.size < parts.length) {
      yield;
      const part = this.random.pick(parts.filter((each) => !read.has(each)));
      const actions = await log.actions(part).catch(denied);
      coverage.note('a fenced checkpoint', !actions);
      if (!actions) return false;
      read.set(part, actions);
      if (actions.length > 0) policy = world.policies.length - 1;
    }
    const files = new Map<string, AddAction>();
    for (const { add, remove } of parts.flatMap((part) => read.get(part)!)) {
      if (remove) files.delete(remove.path);
      if (add) files.set(add.path, add);
    }
    // Spark caches no files from a log that it could not parse.
    const isUsable = [...files.keys()].every((path) => !path.includes(' '));
    const segment = isUsable ? `${base} ${version}` : '';
    this.held = {
      segment,
      version,
      files: [...files.values()],
      policy,
      checkpoint: parts.filter(isCheckpoint),
    };
    coverage.note('a snapshot of several commits', isUsable && version > base + 1);
    coverage.note('a fenced commit', !isUsable && version > base);
    return true;
  }
}

async function finish<T>(steps: Steps<T>): Promise<T> {
  for (;;) {
    const step = await steps.next();
    if (step.done) return step.value;
  }
}

test.each(seeds(8, 150))('a query gets one version under one policy, or an error: %i', async (seed) => {
  const random = new Random(seed);
  const world = new World(random, `c.s.t${seed}`);
  await world.create();
  const engines = [true, true, false].map(
    (isSession) => new Engine(random, world, new ServedLog(s3, world.table), isSession),
  );
  const running = new Map<Engine, Steps<unknown>>();
  for (let step = 0; step < STEPS; step++) {
    if (random.chance(0.15)) await (random.chance(0.7) ? world.commit() : world.changePolicy());
    const engine = random.pick(engines);
    if (!running.has(engine)) running.set(engine, engine.query(random.some(DEPTS, 0.7), random.chance(0.2)));
    if ((await running.get(engine)!.next()).done) running.delete(engine);
  }
  for (const steps of running.values()) await finish(steps);

  // With no further commit, a session has the latest policy's rows at once, or after one refusal.
  await world.commit();
  for (const engine of engines) await finish(engine.query(DEPTS, false));
  const hasFiles = world.ids(world.versions.length - 1, world.policies.length - 1, DEPTS).length > 0;
  await world.changePolicy();
  const expected = world.ids(world.versions.length - 1, world.policies.length - 1, DEPTS);
  expect(await finish(engines[0]!.query(DEPTS, false))).toEqual(expected);
  if (!hasFiles) return;
  await finish(engines[1]!.query(DEPTS, false));
  expect(await finish(engines[1]!.query(DEPTS, false))).toEqual(expected);
});

test('every kind of race was met', () => {
  expect(coverage.missed).toEqual([]);
});
