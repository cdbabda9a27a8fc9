import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { AccessExplainer, AccessReport, type ReaderInfo } from '#lib/access';
import type { Caller } from '#lib/audit';
import type { AccessChange } from '#lib/policy-files';
import { readAs, readsShared, sourcesOf, type WorldWithPaths } from '../reference/paths.js';
import { tablesOf } from '../reference/world.js';
import { filesOf, linesOf, rowsIn, SharingClient, tablePath } from '../sharing/client.fixture.js';
import { withConditionsFrom } from './random-conditions.fixture.js';
import { Stage } from './installed-world.fixture.js';
import {
  beforeGrants,
  blockedIn,
  grantsAndOwnersSql,
  randomWorldWithPaths,
  sharedNameOf,
  viewsAndSharesSql,
} from './random-paths.fixture.js';
import { Coverage, Random, seeds } from './random.fixture.js';
import { inAnyOrder } from './typed-rows.fixture.js';

const stage = new Stage();
const coverage = new Coverage([
  'only through a view',
  'through a view on a view',
  'through a share',
  'through a clone',
  'a gain',
  'a loss',
  'other data through a view',
  'through a join',
  'other data through a join',
]);

/** What one principal got from a door. */
interface Read {
  readonly principal: string;
  readonly object: string;
  readonly share?: string;
  readonly rows: readonly object[];
}

/** A world on the server, with a shallow clone of its first table and a view on that. */
class Scene {
  readonly tables: string[];
  readonly clone: string;
  /** What each view and the clone rest on. */
  readonly bases: Map<string, string[]>;
  readonly recipients = new Map<string, SharingClient>();

  constructor(
    readonly world: WorldWithPaths,
    readonly callers: readonly Caller[],
  ) {
    const own = tablesOf(world).map(({ name }) => name);
    this.clone = `${own[0]}_clone`;
    this.tables = [...own, this.clone];
    this.bases = new Map(world.views.map((view) => [view.name, sourcesOf(view)]));
    this.bases.set(this.clone, [own[0]!]).set(`${this.clone}_ages`, [this.clone]);
  }

  get objects(): string[] {
    return [...new Set([...this.tables, ...this.bases.keys()])];
  }

  get principals(): string[] {
    return [...this.callers.map(({ principalName }) => principalName), ...this.world.recipients];
  }

  chainOf(object: string): string[] {
    return [object, ...(this.bases.get(object) ?? []).flatMap((base) => this.chainOf(base))];
  }

  joinUnder(object: string) {
    return this.world.views.find(({ name, join }) => join && this.chainOf(object).includes(name))?.join;
  }

  async install(): Promise<void> {
    const { world, clone } = this;
    for (const name of world.recipients)
      this.recipients.set(name, await SharingClient.from(stage.weir, `CREATE RECIPIENT ${name}`));
    await stage.weir.sql(
      [
        ...viewsAndSharesSql(world),
        `CREATE TABLE ${clone} SHALLOW CLONE ${this.tables[0]}`,
        `CREATE VIEW ${clone}_ages AS SELECT age FROM ${clone}; GRANT SELECT ON VIEW ${clone}_ages TO everyone`,
        `ALTER SHARE ${world.shares[1]!.name} ADD TABLE ${clone} AS ${sharedNameOf(clone)}`,
        ...grantsAndOwnersSql(world),
      ].join(';\n'),
    );
  }

  /** Everyone tries everything: users with SQL, and recipients with Delta Sharing. */
  async reads(): Promise<Read[]> {
    const reads: Read[] = [];
    for (const object of this.objects) {
      for (const caller of this.callers) {
        const outcome = await stage.run(caller, `SELECT * FROM ${object}`);
        const rows = 'rows' in outcome ? outcome.rows : outcome.message.includes('no columns for *') && [];
        if (rows) reads.push({ principal: caller.principalName, object, rows });
      }
      for (const [principal, client] of this.tables.includes(object) ? this.recipients : []) {
        for (const { name: share } of this.world.shares) {
          const response = await client.post(`${tablePath(`${share}.${sharedNameOf(object)}`)}/query`, {});
          if (response.status >= 500) throw new Error(await response.text());
          if (!response.ok) await response.text();
          else
            reads.push({
              principal,
              object,
              share,
              rows: await rowsIn(filesOf(await linesOf(Promise.resolve(response)))),
            });
        }
      }
    }
    return reads;
  }

  async reports(): Promise<Map<string, ReaderInfo[]>> {
    const reports = new Map<string, ReaderInfo[]>();
    for (const object of this.objects) {
      const { readers } = await stage.weir.service(AccessReport).readers(stage.admin, object.split('.'));
      reports.set(
        object,
        readers.filter(({ principal }) => this.principals.includes(principal)),
      );
    }
    return reports;
  }
}

interface Observation {
  readonly reads: readonly Read[];
  readonly reports: ReadonlyMap<string, readonly ReaderInfo[]>;
}

const distinct = (texts: readonly string[]) => [...new Set(texts)].sort();
const textOf = (value: unknown) =>
  JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? `${each}` : each));

/** Every path that gives data is in the report on each object under it, and no other is. */
async function observe(scene: Scene, about: string): Promise<Observation> {
  const [reads, reports] = [await scene.reads(), await scene.reports()];
  for (const [asked, readers] of reports) {
    const giving = reads.filter(({ object }) => scene.chainOf(object).includes(asked));
    const throughOf = ({ share, object }: Read) => share ?? (object === asked ? null : object);
    expect(
      distinct(readers.map(({ principal, through }) => `${principal} ${through}`)),
      `${about}: ${asked}`,
    ).toEqual(distinct(giving.map((read) => `${read.principal} ${throughOf(read)}`)));
    for (const read of giving.filter(({ rows }) => rows.length > 0)) {
      const told = readers.filter(
        (each) => each.principal === read.principal && each.through === throughOf(read),
      );
      const join = scene.joinUnder(read.object);
      const mayAddNothing = join?.type === 'LEFT' && join.to === asked;
      expect(
        mayAddNothing || told.some(({ rows }) => rows !== 'NONE'),
        `${about}: ${read.principal} on ${read.object}`,
      ).toBe(true);
      const isDirect = giving.some(
        ({ principal, object }) => principal === read.principal && object === asked,
      );
      coverage.note('only through a view', !isDirect && !read.share);
      coverage.note('through a view on a view', scene.world.views[2]!.name === read.object);
      coverage.note('through a join', join);
      coverage.note('through a share', read.share);
      coverage.note('through a clone', read.object === scene.clone && asked !== scene.clone);
    }
  }
  return { reads, reports };
}

async function expectExplanations(scene: Scene, { reports }: Observation, about: string): Promise<void> {
  for (const [object, readers] of reports) {
    for (const principal of scene.principals) {
      const { allowed, paths } = await stage.weir
        .service(AccessExplainer)
        .explain(stage.admin, object.split('.'), principal);
      const own = readers.filter((reader) => reader.principal === principal);
      expect(
        [allowed, distinct(paths.map(({ through }) => `${through}`))],
        `${about}: ${principal} on ${object}`,
      ).toEqual([own.length > 0, distinct(own.map(({ through }) => `${through}`))]);
    }
  }
}

function expectReference({ world }: Scene, { reads }: Observation, about: string): void {
  const isHashed = world.masks.some(({ masking }) => masking.kind === 'HASH');
  for (const user of world.users) {
    for (const { name } of world.views) {
      const got = reads.find(({ principal, object }) => principal === user.name && object === name)?.rows;
      const expected = readAs(world, user, name, String)?.rows;
      // The catalog's key is not in the model.
      const shown = (rows: readonly object[] | undefined) => rows && (isHashed || inAnyOrder([...rows]));
      expect(shown(got), `${about}: ${user.name} on ${name}`).toEqual(shown(expected));
    }
  }
  for (const recipient of world.recipients)
    for (const share of world.shares)
      for (const { name } of tablesOf(world))
        expect(
          reads.some(
            (read) => read.principal === recipient && read.share === share.name && read.object === name,
          ),
          `${about}: ${recipient} on ${name} in ${share.name}`,
        ).toBe(readsShared(world, recipient, share, name));
}

function expectPlan(scene: Scene, plan: readonly AccessChange[], states: Observation[], about: string): void {
  for (const object of scene.objects) {
    for (const principal of scene.principals) {
      const where = `${about}: ${principal} on ${object}`;
      const table = scene.chainOf(object).find((each) => scene.tables.includes(each))!;
      const data = states.map(({ reads }) =>
        reads.find((read) => read.principal === principal && read.object === object),
      );
      const [old, next] = states.map(({ reports }, index) => {
        const told = (asked: string, through: string | null) => {
          const row = reports
            .get(asked)!
            .find((each) => each.principal === principal && each.through === through);
          return [row?.predicate, row?.masks.map(({ column, result }) => [column, result])];
        };
        const read = data[index];
        return read && [told(object, read.share ?? null), table === object || told(table, object)];
      });
      const change = plan.find(
        (each) => each.principals.includes(principal) && each.objects.includes(object),
      );
      const altered = Boolean(old && next && change && (change.rows !== 'SAME' || change.columns.length > 0));
      const join = scene.joinUnder(object);
      expect(
        {
          gained: change?.gained.includes('SELECT') ?? false,
          lost: change?.lost.includes('SELECT') ?? false,
          altered,
        },
        where,
      ).toEqual({
        gained: Boolean(!old && next),
        lost: Boolean(old && !next),
        // A report does not spell out a join's conditions, so only the data can check what a plan says of them.
        altered: join ? altered : Boolean(old && next && !isDeepStrictEqual(old, next)),
      });
      const [had = [], has = []] = data.map((read) => read?.rows.map(textOf).sort());
      const isOtherData = !isDeepStrictEqual(had, has);
      expect(isOtherData && !change, `${where}: other data, and the plan is silent`).toBe(false);
      expect(has.length > had.length && !change?.widens, `${where}: more rows, and no widening`).toBe(false);
      const onlyNarrows = change?.columns.length === 0 && !change.widens;
      expect(
        onlyNarrows && has.some((row) => !had.includes(row)),
        `${where}: new rows, and no widening`,
      ).toBe(false);
      coverage.note('other data through a join', old && next && isOtherData && join);
      coverage.note('a gain', !old && next);
      coverage.note('a loss', old && !next);
      coverage.note('other data through a view', old && next && isOtherData && table !== object);
    }
  }
}

/** Each as the argument of `previewAccess` and as the statement that makes it. */
function changesTo({ world, tables }: Scene, seed: number): [preview: string, sql: string][] {
  const random = new Random(seed);
  const [users, [view], [share]] = [world.users.map(({ name }) => name), world.views, world.shares];
  const [user, owner, table, recipient] = [users[0]!, random.pick(users), tables[0]!, world.recipients[0]!];
  const { kind } = world.users[0]!;
  const unit =
    tablesOf(world)[0]!
      .commits.flat()
      .find(({ dept }) => /^\w+$/.test(`${dept ?? ''}`))?.['dept'] ?? 'a';
  const memberships = world.groups
    .slice(0, 2)
    .filter(({ name }) => name.startsWith('g'))
    .map(({ name, members }): [string, string] => {
      const verb = members.includes(user) ? 'remove' : 'add';
      return [`members: {group: "${name}", ${verb}: "${user}"}`, `ALTER GROUP ${name} ${verb} ${user}`];
    });
  return [
    [
      `attributes: {principal: "${user}", set: {key: "unit", value: "${unit}"}}`,
      `ALTER ${kind} ${user} SET ATTRIBUTES (unit = '${unit}')`,
    ],
    ...memberships,
    [`dropPrincipal: "${blockedIn(seed)}"`, `DROP GROUP ${blockedIn(seed)}`],
    random.pick<[string, string]>([
      [
        `unshareTable: {share: "${share!.name}", table: "${table}"}`,
        `ALTER SHARE ${share!.name} REMOVE TABLE ${table}`,
      ],
      [
        `deny: {privileges: "SELECT", on: {kind: TABLE, name: "${table}"}, principals: "${recipient}"}`,
        `DENY SELECT ON TABLE ${table} TO ${recipient}`,
      ],
    ]),
    [
      `owner: {on: {kind: VIEW, name: "${view!.name}"}, owner: "${owner}"}`,
      `ALTER VIEW ${view!.name} OWNER TO ${owner}`,
    ],
    [
      `owner: {on: {kind: TABLE, name: "${table}"}, owner: "${user}"}`,
      `ALTER TABLE ${table} OWNER TO ${user}`,
    ],
    [
      `active: {principal: "${owner}", active: false}`,
      `ALTER ${world.users.find(({ name }) => name === owner)!.kind} ${owner} DISABLE`,
    ],
  ];
}

test(
  'reports agree with the doors, and a plan is the difference of two reports',
  { timeout: 60 * 60_000 },
  async () => {
    for (const seed of [...seeds(3, 60), ...seeds(1, 20).map(withConditionsFrom)]) {
      const world = randomWorldWithPaths(seed);
      await stage.within(beforeGrants(world), async (callers) => {
        const scene = new Scene(world, callers);
        await scene.install();
        let before = await observe(scene, `seed ${seed}`);
        expectReference(scene, before, `seed ${seed}`);
        await expectExplanations(scene, before, `seed ${seed}`);
        for (const [preview, sql] of changesTo(scene, seed)) {
          const { previewAccess } = await stage.weir.graphql<{ previewAccess: { access: AccessChange[] } }>(
            `{ previewAccess(${preview}) { access { principals objects gained lost rows widens columns { name } } } }`,
          );
          await stage.weir.sql(sql);
          const after = await observe(scene, `seed ${seed}, after ${sql}`);
          expectPlan(scene, previewAccess.access, [before, after], `seed ${seed}, ${sql}`);
          before = after;
        }
      });
    }
    expect(coverage.missed).toEqual([]);
  },
);
