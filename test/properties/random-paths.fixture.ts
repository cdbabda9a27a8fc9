import { sqlOf, type Condition, type Term } from '../reference/expression.js';
import type { StoredView, WorldWithPaths } from '../reference/paths.js';
import { tablesOf, type Grant, type World } from '../reference/world.js';
import { WITH_CONDITIONS, withConditions } from './random-conditions.fixture.js';
import { RandomExpressions } from './random-expressions.fixture.js';
import { namesIn, randomWorld } from './random-world.fixture.js';
import { Random } from './random.fixture.js';

const [DEPT, AGE] = [
  { op: 'column', path: 'dept' },
  { op: 'column', path: 'age' },
] as const;

/** A random world with views, views on views, a join, a count of it, shares, and a group that holds only a deny. */
export function randomWorldWithPaths(seed: number): WorldWithPaths {
  const random = new Random(-seed - 2);
  const plain = randomWorld(seed, { mostlyReadable: true });
  const world = seed < WITH_CONDITIONS ? plain : withConditions(plain, seed);
  const [tables, names] = [tablesOf(world).map(({ name }) => name), namesIn(world)];
  const groups = world.groups.map(({ name }) => name);
  const member = (): Condition => ({ op: 'member', of: { op: 'literal', value: random.pick(groups) } });
  const expressions = new RandomExpressions(random, {
    columns: { string: [DEPT], long: [AGE] },
    users: names,
    groups,
    subqueries: false,
  });
  const views: StoredView[] = [];
  for (let index = 0; index < 3; index++) {
    const base = random.pick(index === 2 ? views.map(({ name }) => name) : tables);
    const guarded: Term = { op: 'case', when: member(), yes: DEPT, no: { op: 'literal', value: 'x' } };
    const own: Condition = { op: '=', left: DEPT, right: { op: 'attribute', key: 'unit' } };
    views.push({
      name: `${base.slice(0, base.lastIndexOf('.'))}.w${index}`,
      owner: random.chance(0.5) ? random.pick(world.users).name : 'admin',
      base,
      columns: { dept: random.pick([DEPT, guarded, { op: 'upper', of: DEPT }]), age: AGE },
      where: { op: 'OR', left: member(), right: random.chance(0.4) ? own : expressions.condition(1) },
    });
  }
  const named = (suffix: string) => views[0]!.name.replace(/w0$/, suffix);
  const where = (): Condition => ({ op: 'OR', left: member(), right: expressions.condition(1) });
  const columns = { dept: DEPT, age: AGE };
  const join = { to: random.pick(tables), type: random.pick(['INNER', 'LEFT'] as const) };
  const base = random.pick([...tables, views[1]!.name]);
  const owner = random.chance(0.3) ? random.pick(world.users).name : 'admin';
  views.push(
    { name: named('joined'), owner, base, join, columns, where: where() },
    { name: named('counted'), owner: 'admin', base: named('joined'), columns, where: where(), counts: true },
  );
  const recipients = [`r${seed}_0`, `r${seed}_1`];
  const [first, second] = world.users.map(({ name }) => name) as [string, string];
  const select = (effect: Grant['effect'], on: string, to: string): Grant => ({
    effect,
    privilege: 'SELECT',
    on,
    to,
  });
  const isBroad = ({ privilege, to }: Grant) => privilege === 'SELECT' && to === 'everyone';
  return {
    ...world,
    groups: [...world.groups, { name: blockedIn(seed), members: [second] }],
    views,
    recipients,
    shares: [0, 1].map((index) => ({
      name: `sh${seed}_${index}`,
      tables: index === 0 ? tables.slice(0, 1) : random.some(tables, 0.5),
      readers: index === 0 ? recipients : random.some(recipients, 0.5),
    })),
    // The first user is left to read through views.
    grants: [
      ...world.grants.flatMap((grant) =>
        isBroad(grant)
          ? [...world.users.slice(1).map(({ name }) => name), 'admin'].map((to) => ({ ...grant, to }))
          : grant,
      ),
      ...views.map(({ name }) => select('GRANT', name, random.pick([first, 'everyone']))),
      select('DENY', views[0]!.base, blockedIn(seed)),
      select('DENY', random.pick(tables), recipients[1]!),
    ],
  };
}

export const blockedIn = (seed: number) => `blocked${seed}`;

/** The admin must still be able to read everything when the views are made. */
export function beforeGrants(world: World): World {
  return { ...world, grants: [], securables: world.securables.map((each) => ({ ...each, owner: 'admin' })) };
}

export function viewsAndSharesSql({ views, shares }: WorldWithPaths): string[] {
  return [
    ...views.map(({ name, base, join, columns, where, counts }) => {
      const items = Object.entries(columns).map(([column, term]) => `${sqlOf(term)} AS ${column}`);
      const from = join
        ? `(SELECT a.dept, b.age FROM ${base} a ${join.type} JOIN ${join.to} b ON a.dept = b.dept)`
        : base;
      const query = `SELECT ${items.join(', ')} FROM ${from} WHERE ${sqlOf(where)}`;
      return `CREATE VIEW ${name} AS ${counts ? `SELECT dept, count(*) AS age FROM (${query}) GROUP BY dept` : query}`;
    }),
    ...shares.flatMap(({ name, tables, readers }) => [
      `CREATE SHARE ${name}`,
      ...tables.map((table) => `ALTER SHARE ${name} ADD TABLE ${table} AS ${sharedNameOf(table)}`),
      ...readers.map((reader) => `GRANT SELECT ON SHARE ${name} TO ${reader}`),
    ]),
  ];
}

export const sharedNameOf = (table: string) => `s.${table.replaceAll('.', '_')}`;

export function grantsAndOwnersSql({ securables, views, grants }: WorldWithPaths): string[] {
  const objects = [...securables, ...views.map((view) => ({ ...view, kind: 'VIEW' }))];
  const labels = new Map(objects.map(({ kind, name }) => [name, `${kind} ${name}`]));
  return [
    ...grants.map(({ effect, privilege, on, to }) => `${effect} ${privilege} ON ${labels.get(on)} TO ${to}`),
    ...objects.map(({ name, owner }) => `ALTER ${labels.get(name)} OWNER TO ${owner}`),
  ];
}
