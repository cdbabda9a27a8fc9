// Engines read the gateway's log one request at a time, while commits and changes of policy fall in between.
import assert from 'node:assert/strict';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Action, AddAction } from '#lib/core';
import { accessKeyFor, s3ClientOf } from '../gateway/client.fixture.js';
import { logName, ServedLog, versionIn } from '../gateway/history.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { Coverage, Random, seeds } from './random.fixture.js';

const STEPS = 200;
const DEPTS = ['A', 'B', 'C'];
/** The departments that each policy shows. */
const POLICIES = [['A'], ['B'], ['A', 'B'], ['none']];

type Listed = Awaited<ReturnType<ServedLog['list']>>[number];
/** Each step says what it will request next. */
type Steps<T> = AsyncGenerator<string, T>;
interface Part {
  readonly listed: Listed;
  readonly actions: readonly Action[];
  readonly policy: number;
}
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
  'a fenced commit that was pruned',
  'a commit that no listing named',
  'commits joined to a handle',
  'a fallback',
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
  /** Whether several engines read it at once. */
  isShared = false;
  private lastId = 0;

  constructor(
    private readonly random: Random,
    readonly table: string,
  ) {}

  async create(depts?: readonly string[]): Promise<void> {
    await weir.sql(`CREATE TABLE ${this.table} (id INT, dept STRING) PARTITIONED BY (dept)
      LOCATION '${weir.lake}/${this.table}'; ${this.filter}`);
    await (depts ? this.insert(depts) : this.commit());
  }

  commit(): Promise<void> {
    const rows = this.versions.at(-1)!;
    return rows.length > 0 && this.random.chance(0.5)
      ? this.delete(this.random.pick(rows).id)
      : this.insert(this.random.several(2, 4, () => this.random.pick(DEPTS)));
  }

  async delete(gone: number): Promise<void> {
    await weir.sql(`DELETE FROM ${this.table} WHERE id = ${gone}`);
    this.versions.push(this.versions.at(-1)!.filter(({ id }) => id !== gone));
  }

  async insert(depts: readonly string[]): Promise<void> {
    const added = depts.map((dept) => ({ id: ++this.lastId, dept }));
    await weir.sql(`INSERT INTO ${this.table} VALUES ${added.map(({ id, dept }) => `(${id}, '${dept}')`)}`);
    this.versions.push([...this.versions.at(-1)!, ...added]);
  }

  async changePolicy(
    to = this.random.pick(POLICIES.filter((each) => each !== this.policies.at(-1))),
  ): Promise<void> {
    this.policies.push(to);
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

interface Held {
  readonly base: number;
  readonly version: number;
  readonly checkpoint: readonly Listed[];
  readonly files: readonly AddAction[];
  /** Those under which its parts were read. */
  readonly policies: readonly number[];
}

const isUnreadable = ({ path }: AddAction): boolean => path.includes(' ');

/** The newest checkpoint of a listing up to a version, and the commits after it. */
function segmentOf(listed: readonly Listed[], most = Infinity): Listed[] {
  const base = listed
    .filter(isCheckpoint)
    .map(({ path }) => versionIn(path))
    .findLast((each) => each <= most);
  return listed.filter((each) =>
    isCheckpoint(each) ? versionIn(each.path) === base : versionIn(each.path) > (base ?? -1),
  );
}

/** It pauses after every request. */
abstract class Engine {
  protected held: Held | undefined;

  constructor(
    protected readonly random: Random,
    protected readonly world: World,
    protected readonly log: ServedLog,
  ) {}

  /** Checks its own result, which is undefined after an error. */
  async *query(depts: readonly string[], onlyCounts: boolean): Steps<number[] | undefined> {
    const { world } = this;
    const [firstVersion, firstPolicy] = [world.versions.length - 1, world.policies.length - 1];
    if (!(yield* this.update())) return undefined;
    const { base, version, files, policies } = this.held!;
    assert.ok(version >= firstVersion);
    const wanted = files.filter(({ partitionValues }) => depts.includes(partitionValues['dept']!));
    if (wanted.some(isUnreadable)) return undefined;
    // Then the engine has not moved past the change of policy.
    const isBehind = files.some(isUnreadable);
    coverage.note('a fenced commit that was pruned', isBehind);
    const versions = [...world.versions.keys()].slice(isBehind ? base : version, version + 1);
    const allowed = versions.flatMap((each) => policies.map((policy) => world.ids(each, policy, depts)));
    const counted = wanted.reduce((sum, { stats }) => sum + JSON.parse(stats!).numRecords, 0);
    assert.ok(
      allowed.some(({ length }) => length === counted),
      `No version has ${counted} rows`,
    );
    if (onlyCounts) return undefined;

    const ids: number[] = [];
    for (const file of wanted) {
      const rows = await this.log.rows([file]).catch(denied);
      coverage.note('a refused file', !rows);
      const isCurrent = policies.map((policy) => world.policies[policy] === world.policies.at(-1));
      assert.ok(isCurrent.includes(rows !== undefined));
      if (!rows) return undefined;
      ids.push(...rows.map((row) => Number(row['id'])));
      yield 'file';
    }
    ids.sort((a, b) => a - b);
    assert.ok(allowed.map(String).includes(String(ids)), `No version has the rows ${ids}`);
    coverage.note('a result across a change of policy', ids.length > 0 && policies.at(-1)! > firstPolicy);
    coverage.note('a result across a commit', ids.length > 0 && world.versions.length - 1 > firstVersion);
    return ids;
  }

  /** False after an error. */
  protected abstract update(): Steps<boolean>;

  /** Reads the parts in any order, or in the given one. */
  protected async *read(parts: readonly Listed[], isOrdered = false): Steps<Part[] | undefined> {
    const read: Part[] = [];
    for (const left = [...parts]; left.length > 0;) {
      const listed = left.splice(isOrdered ? 0 : left.indexOf(this.random.pick(left)), 1)[0]!;
      yield listed.path;
      const actions = await this.log.actions(listed).catch(denied);
      coverage.note('a fenced checkpoint', !actions);
      if (!actions) return undefined;
      read.push({ listed, actions, policy: this.world.policies.length - 1 });
    }
    return read;
  }

  protected replay(parts: readonly Part[], onto?: Held): Held {
    const sorted = parts.toSorted((a, b) => versionIn(a.listed.path) - versionIn(b.listed.path));
    const files = new Map(onto?.files.map((file) => [file.path, file]));
    for (const { add, remove } of sorted.flatMap(({ actions }) => actions)) {
      if (remove) files.delete(remove.path);
      if (add) files.set(add.path, add);
    }
    const listed = sorted.map((part) => part.listed);
    const [base, version] = [onto?.base ?? versionIn(listed[0]!.path), versionIn(listed.at(-1)!.path)];
    const policies = parts.flatMap(({ actions, policy }) => (actions.length > 0 ? policy : []));
    const isFenced = [...files.values()].some(isUnreadable);
    coverage.note('a snapshot of several commits', !isFenced && version > base + 1);
    coverage.note('a fenced commit', isFenced && version > base);
    return (this.held = {
      base,
      version,
      checkpoint: listed.filter(isCheckpoint),
      files: [...files.values()],
      policies: [...new Set([...(onto?.policies ?? []), ...policies])],
    });
  }
}

/** It keeps its snapshot while the log looks the same, and parses every path before it skips any. */
class Spark extends Engine {
  protected async *update(): Steps<boolean> {
    return (yield* this.load()) && (yield* this.load()) && this.isUsable;
  }

  private get isUsable(): boolean {
    return !this.held!.files.some(isUnreadable);
  }

  private async *load(): Steps<boolean> {
    const { log, world, held } = this;
    if (!held) await log.hint();
    yield 'list';
    const segment = segmentOf(await log.list());
    const [base, version] = [versionIn(segment[0]!.path), versionIn(segment.at(-1)!.path)];
    if (held?.base === base && held.version === version && this.isUsable) return true;
    coverage.note('a detour', version === world.versions.length);
    // It keeps the files that it knows for that version.
    const checkpoint = held?.base === base ? held.checkpoint : segment.filter(isCheckpoint);
    const policy = world.policies.at(-1);
    let parts = yield* this.read([...checkpoint, ...segment.filter((each) => !isCheckpoint(each))]);
    // A checkpoint also fails where it has another size than was listed.
    const hasFailed =
      !parts || parts.some((part) => isCheckpoint(part.listed) && world.policies[part.policy] !== policy);
    if (hasFailed) {
      yield 'list';
      coverage.note('a fallback', true);
      const listed = (await log.list()).filter(({ path }) => versionIn(path) <= version);
      if (!listed.some(({ path }) => path === logName(version, 'json'))) return false;
      parts = yield* this.read(segmentOf(listed, base - 1));
    }
    if (parts) this.replay(parts);
    return parts !== undefined;
  }
}

/** delta-rs joins new commits to the files of its handle, unless a checkpoint is ahead of it. */
class Kernel extends Engine {
  protected async *update(): Steps<boolean> {
    const { log } = this;
    if (this.random.chance(0.2)) this.held = undefined;
    const { held } = this;
    const start = held ? held.base + 1 : await log.hint();
    yield 'list';
    const listed = await log.list(start);
    const isAhead = !held || listed.some((each) => isCheckpoint(each) && versionIn(each.path) > held.version);
    const wanted = isAhead ? segmentOf(listed) : listed.filter(({ path }) => versionIn(path) > held.version);
    if (wanted.length === 0) return (await log.hint()) >= 0;
    // It reads the newest first. The manual says what that can do to a handle if another engine lists meanwhile.
    const parts = yield* this.read(isAhead || !this.world.isShared ? wanted.toReversed() : wanted, true);
    coverage.note('commits joined to a handle', !isAhead);
    if (parts) this.replay(parts, isAhead ? undefined : held);
    return parts !== undefined;
  }
}

/** It lists nothing: it tries the commits after the hint until one is missing, and then reads the checkpoint. */
class Trino extends Engine {
  protected async *update(): Steps<boolean> {
    const named = (version: number, ending: string): Listed => ({
      path: logName(version, ending),
      size: 0,
      time: 0,
    });
    const base = await this.log.hint();
    const known = this.world.versions.length;
    const commits: Part[] = [];
    for (let version = base + 1; ; version++) {
      yield 'try';
      if (version === this.world.versions.length) break;
      coverage.note('a commit that no listing named', version >= known);
      const commit = yield* this.read([named(version, 'json')]);
      if (!commit) return false;
      commits.push(...commit);
    }
    const checkpoint = yield* this.read([named(base, 'checkpoint.parquet')]);
    if (checkpoint) this.replay([...checkpoint, ...commits]);
    return checkpoint !== undefined;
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
  const engines = [Spark, Spark, Kernel, Trino].map(
    (Kind) => new Kind(random, world, new ServedLog(s3, world.table)),
  );
  // A listing by one engine would hide what goes wrong for another alone.
  const racing = seed % 2 === 0 ? engines : [engines[1 + (((seed - 1) / 2) % 3)]!];
  world.isShared = racing.length > 1;
  const running = new Map<Engine, Steps<unknown>>();
  for (let step = 0; step < STEPS; step++) {
    if (random.chance(racing.length > 1 ? 0.15 : 0.3))
      await (random.chance(0.65) ? world.commit() : world.changePolicy());
    const engine = random.pick(racing);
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

class NewestFirst extends Random {
  override pick<const T>(items: readonly T[]): T {
    return items.at(-1)!;
  }
}

/** Before a request that holds the first text, the others happen: a row comes or goes, a policy, or another's listing. */
const SCRIPTS: [
  string,
  new (...terms: ConstructorParameters<typeof Spark>) => Engine,
  string[],
  string[][],
][] = [
  [
    'a commit that Trino read before the change',
    Trino,
    DEPTS,
    [
      ['try', '-1'],
      ['checkpoint', 'A,B'],
    ],
  ],
  [
    'one that it read under a policy that ended',
    Trino,
    DEPTS,
    [
      ['try', '-1', 'B'],
      ['checkpoint', 'A'],
    ],
  ],
  [
    'a partition that the old policy hid',
    Kernel,
    ['B'],
    [
      ['list', '+B'],
      ['2.json', 'A,B'],
    ],
  ],
  [
    'a handle that reads the newest first',
    Kernel,
    ['A'],
    [
      ['list', '-1', '+A', '+A'],
      ['2.json', 'B'],
    ],
  ],
  [
    'a handle at the new checkpoint',
    Kernel,
    ['B'],
    [
      ['list', '+A'],
      ['list', 'A,B', 'list', '+B'],
    ],
  ],
  [
    'a fallback',
    Spark,
    DEPTS,
    [['list'], ['list', '-1', 'B'], ['2.checkpoint', 'A,B'], ['1.checkpoint', 'A']],
  ],
  [
    'a fallback from a detour',
    Spark,
    DEPTS,
    [['list'], ['list', 'B'], ['2.checkpoint', 'A,B'], ['list', '-1'], ['1.checkpoint', 'A']],
  ],
];

test.each(SCRIPTS)('the same with %s', async (name, Kind, depts, script) => {
  const random = new NewestFirst(0);
  const world = new World(random, `c.s.${name.replaceAll(' ', '_').toLowerCase()}`);
  await world.create(['A', 'B']);
  const log = new ServedLog(s3, world.table);
  const happen = (event: string): Promise<unknown> => {
    if (event === 'list') return log.list();
    if (event.startsWith('+')) return world.insert([event.slice(1)]);
    if (event.startsWith('-')) return world.delete(Number(event.slice(1)));
    return world.changePolicy(POLICIES.find((each) => String(each) === event));
  };
  const engine = new Kind(random, world, log);
  await finish(engine.query(depts, false));
  const left = [...script];
  for (let round = 0; round < script.length && left.length > 0; round++) {
    for await (const request of engine.query(depts, false))
      if (left[0] && request.includes(left[0][0]!))
        for (const event of left.shift()!.slice(1)) await happen(event);
  }
  expect(left).toEqual([]);
});

test('every kind of race was met', () => {
  expect(coverage.missed).toEqual([]);
});
