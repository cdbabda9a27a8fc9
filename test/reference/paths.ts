import { truthOf, valueOf, type Context } from './evaluate.js';
import { referencesOf, type Condition, type Expression, type Term } from './expression.js';
import { grantsFor, groupsOf, mayRead } from './privileges.js';
import { viewOf } from './view.js';
import {
  containersOf,
  tablesOf,
  type Row,
  type Scalar,
  type Securable,
  type User,
  type World,
} from './world.js';

/** A world with the other paths to its tables. Its grants also name views and recipients. */
export interface WorldWithPaths extends World {
  /** Bases come first. */
  readonly views: readonly StoredView[];
  readonly recipients: readonly string[];
  readonly shares: readonly Share[];
}

export interface StoredView {
  readonly name: string;
  readonly owner: string;
  /** A table or a view. */
  readonly base: string;
  /** The view then reads the base's dept beside the age of each row of this that has the same dept. */
  readonly join?: { readonly to: string; readonly type: 'INNER' | 'LEFT' };
  readonly columns: Readonly<Record<string, Term>>;
  readonly where: Condition;
  /** In place of its rows, it gives each dept, with the number of its rows as age. */
  readonly counts?: boolean;
}

export interface Share {
  readonly name: string;
  readonly tables: readonly string[];
  readonly readers: readonly string[];
}

interface Result {
  readonly columns: readonly string[];
  readonly rows: Row[];
}

export const sourcesOf = ({ base, join }: StoredView): string[] => (join ? [base, join.to] : [base]);

function joined(left: Result, right: Result, type: 'INNER' | 'LEFT'): Result | undefined {
  if (![left, right].every(({ columns }) => columns.includes('dept'))) return undefined;
  const rows = left.rows.flatMap(({ dept = null }): Row[] => {
    const matches = right.rows.filter((row) => dept !== null && row['dept'] === dept);
    if (matches.length === 0 && type === 'LEFT') return [{ dept, age: null }];
    return matches.map(({ age = null }) => ({ dept, age }));
  });
  return { columns: ['dept', 'age'].filter((name) => right.columns.includes(name)), rows };
}

function counted({ columns, rows }: Result): Result | undefined {
  if (!columns.includes('dept')) return undefined;
  const depts = rows.map(({ dept = null }) => dept);
  return {
    columns: ['dept', 'age'],
    rows: [...new Set(depts)].map((dept) => ({ dept, age: depts.filter((each) => each === dept).length })),
  };
}

const someone = (name: string): User => ({ kind: 'USER', name, attributes: {} });

/** A view has the privileges of a table. */
function securableOf(world: WorldWithPaths, name: string): Securable {
  const view = world.views.find((each) => each.name === name);
  return view
    ? { kind: 'TABLE', name, owner: view.owner, tags: {}, columns: [], partitionBy: [], commits: [] }
    : world.securables.find((each) => each.name === name)!;
}

function deniesOn(world: WorldWithPaths, user: User, name: string) {
  const object = securableOf(world, name);
  return [
    ...containersOf(world, object).flatMap((each) => grantsFor(world, user, `USE ${each.kind}`, each)),
    ...grantsFor(world, user, 'SELECT', object),
  ].filter(({ effect }) => effect === 'DENY');
}

/** The columns and rows that SELECT * gives, or undefined where it is refused. */
export function readAs(
  world: WorldWithPaths,
  user: User,
  name: string,
  hash: (text: string) => string,
): Result | undefined {
  const read = (each: string): Result | undefined => {
    const view = world.views.find((one) => one.name === each);
    if (!view) {
      const table = tablesOf(world).find((one) => one.name === each)!;
      const { unbound, columns, shows, mask } = viewOf(world, user, table);
      if (unbound.length > 0) return undefined;
      return {
        columns,
        rows: table.commits
          .flat()
          .filter(shows)
          .map((row) => mask(row, hash)),
      };
    }
    const [first, second] = sourcesOf(view).map((source) => {
      const lent = mayRead(world, someone(view.owner), securableOf(world, source));
      return lent && deniesOn(world, user, source).length === 0 ? read(source) : undefined;
    });
    const base = view.join ? first && second && joined(first, second, view.join.type) : first;
    const binds = (expression: Expression) =>
      referencesOf(expression).every((used) => used.op === 'column' && base?.columns.includes(used.path));
    const left = Object.entries(view.columns).filter(([, term]) => binds(term));
    if (!base || !binds(view.where) || left.length === 0) return undefined;
    const contextOf = (row: Row): Context => ({
      user,
      groups: groupsOf(world, user),
      mapping: [],
      read: (used) => row[used.op === 'column' ? used.path : ''] as Scalar,
    });
    const result = {
      columns: left.map(([column]) => column),
      rows: base.rows
        .filter((row) => truthOf(view.where, contextOf(row)) === true)
        .map((row) =>
          Object.fromEntries(left.map(([column, term]) => [column, valueOf(term, contextOf(row))])),
        ),
    };
    return view.counts ? counted(result) : result;
  };
  return mayRead(world, user, securableOf(world, name)) ? read(name) : undefined;
}

/** A recipient is not in `everyone`, so only its own denies hold. */
export function readsShared(world: WorldWithPaths, recipient: string, share: Share, name: string): boolean {
  const table = tablesOf(world).find((each) => each.name === name)!;
  return (
    share.readers.includes(recipient) &&
    share.tables.includes(name) &&
    !deniesOn(world, someone(recipient), name).some(({ to }) => to === recipient) &&
    viewOf(world, someone(recipient), table).unbound.length === 0
  );
}
