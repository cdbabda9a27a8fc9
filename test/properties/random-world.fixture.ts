import type { ColumnReference } from '../reference/expression.js';
import { PRIVILEGES_ON } from '../reference/privileges.js';
import {
  flatten,
  lastPart,
  type Column,
  type Filter,
  type Grant,
  type Group,
  type Mask,
  type Policy,
  type Row,
  type Securable,
  type Table,
  type Tags,
  type User,
  type World,
} from '../reference/world.js';
import { RandomExpressions, randomValue, type ScalarType } from './random-expressions.fixture.js';
import { Random } from './random.fixture.js';

/** In the name of every securable, so that one search finds them all. */
export const COMMON_WORD = 'zone';

const BELOW = {
  CATALOG: ['SCHEMA', 'TABLE', 'VOLUME'],
  SCHEMA: ['TABLE', 'VOLUME'],
  TABLE: [],
  VOLUME: [],
} as const;

/** A name has one type in every table, and so has each tag that `column_tagged()` is given. */
const COLUMNS = { string: ['dept', 'email', 'home.city'], long: ['age', 'score', 'home.zip'] };
const ROLE_TAGS = { string: 'region', long: 'rank' };

export function typeOf(reference: ColumnReference): ScalarType {
  const isText =
    reference.op === 'column' ? COLUMNS.string.includes(reference.path) : reference.key === ROLE_TAGS.string;
  return isText ? 'string' : 'long';
}

export function randomRow(random: Random, columns: readonly Column[], names: readonly string[]): Row {
  const cellOf = ({ type, fields }: Column) => {
    if (type !== 'struct') return randomValue(random, type, names);
    return random.chance(0.2) ? null : randomRow(random, fields, names);
  };
  return Object.fromEntries(columns.map((column) => [lastPart(column.path), cellOf(column)]));
}

export function namesIn({ users, groups }: Pick<World, 'users' | 'groups'>): string[] {
  return [...users, ...groups].map(({ name }) => name);
}

/** What `CREATE` statements would accept. Its names hold the seed, so that many worlds fit in one store. */
export function randomWorld(seed: number, { mostlyReadable = false } = {}): World {
  return new WorldMaker(seed).make(mostlyReadable);
}

export class WorldMaker {
  private readonly random: Random;
  private readonly users: User[];
  private readonly groups: Group[] = [];
  private readonly names: string[];

  constructor(private readonly seed: number) {
    const random = (this.random = new Random(seed));
    this.users = random.several(3, 3, (index) => ({
      kind: random.chance(0.2) ? 'SERVICE PRINCIPAL' : 'USER',
      name: `u${seed}_${index}`,
      attributes: random.chance(0.7)
        ? { unit: String(randomValue(random, 'string', ['eu'])) }
        : ({} as User['attributes']),
    }));
    // A group holds only earlier ones, so there is no cycle.
    for (const name of random.several(1, 3, (index) => `g${seed}_${index}`)) {
      this.groups.push({
        name,
        members: random.some(namesIn({ users: this.users, groups: this.groups }), 0.4),
      });
    }
    this.names = namesIn({ users: this.users, groups: this.groups });
    if (random.chance(0.2)) this.groups.push({ name: 'admins', members: [random.pick(this.names)] });
  }

  make(mostlyReadable: boolean): World {
    const { random, users, groups, names } = this;
    const securables = random.several(1, random.chance(0.2) ? 2 : 1, (index) => this.catalog(index)).flat();
    const catalogs = securables.filter(({ kind }) => kind === 'CATALOG');
    const governable = securables.filter(({ kind }) => kind !== 'VOLUME');
    const share = mostlyReadable ? 0.97 : 0.6;
    const broad = catalogs.flatMap(({ name: on }) =>
      random
        .some(['USE CATALOG', 'USE SCHEMA', 'SELECT'], share)
        .map((privilege): Grant => ({ effect: 'GRANT', privilege, on, to: 'everyone' })),
    );
    const mappingRow = () => ({
      who: random.chance(0.1) ? null : random.pick(users).name,
      unit: randomValue(random, 'string', names),
      level: randomValue(random, 'long', names),
    });
    return {
      users,
      groups,
      securables,
      grants: [...broad, ...random.several(2, 9, () => this.grant(random.pick(securables)))],
      filters: random.several(0, 4, (index) => this.filter(`f${index}`, random.pick(governable))),
      masks: random.several(0, 4, (index) => this.mask(`m${index}`, random.pick(governable))),
      mapping: random.several(0, 8, mappingRow),
    };
  }

  private catalog(index: number): Securable[] {
    const { random } = this;
    const catalog = `${COMMON_WORD}_${this.seed}_${index}`;
    const schema = (name: string): Securable[] => [
      { kind: 'SCHEMA', ...this.named(name) },
      ...random.several(1, 2, (table) => this.table(`${name}.${COMMON_WORD}_t${table}`)),
      ...(random.chance(0.3) ? [{ kind: 'VOLUME' as const, ...this.named(`${name}.${COMMON_WORD}_v`) }] : []),
    ];
    const schemas = random.several(1, random.chance(0.5) ? 2 : 1, (each) =>
      schema(`${catalog}.${COMMON_WORD}_s${each}`),
    );
    return [{ kind: 'CATALOG', ...this.named(catalog) }, ...schemas.flat()];
  }

  private named(name: string) {
    const owner = this.random.chance(0.3) ? this.random.pick(this.names) : 'admin';
    return { name, owner, tags: this.tags('class', 0.3) };
  }

  tags(key: string, share: number): Tags {
    return this.random.chance(share) ? { [key]: this.random.pick(['x', 'y', null]) } : {};
  }

  private table(name: string): Table {
    const { random } = this;
    const column = (path: string): Column => {
      const type = COLUMNS.string.includes(path) ? 'string' : 'long';
      const tags = {
        ...this.tags('pii', 0.3),
        ...this.tags('class', 0.05),
        ...this.tags(ROLE_TAGS[type], 0.1),
      };
      return { path, type, fields: [], tags };
    };
    const marked = (path: string, type: ScalarType): Column => {
      const made = column(path);
      return random.chance(0.8) ? { ...made, tags: { ...made.tags, [ROLE_TAGS[type]]: null } } : made;
    };
    const fields = [column('home.city'), column('home.zip')];
    const columns = [
      marked('dept', 'string'),
      marked('age', 'long'),
      ...random.some(
        [
          column('email'),
          column('score'),
          { path: 'home', type: 'struct', fields, tags: this.tags('pii', 0.1) } as const,
        ],
        0.85,
      ),
    ];
    return {
      kind: 'TABLE',
      ...this.named(name),
      columns,
      partitionBy: random.chance(0.4) ? [random.pick(['dept', 'age'])] : [],
      commits: random.several(1, 2, () => random.several(1, 5, () => randomRow(random, columns, this.names))),
    };
  }

  grant({ kind, name }: Securable): Grant {
    const { random } = this;
    const specific = [kind, ...BELOW[kind]].flatMap((holder) => PRIVILEGES_ON[holder]);
    return {
      effect: random.chance(0.3) ? 'DENY' : 'GRANT',
      privilege: random.pick(random.chance(0.35) ? ['MANAGE', 'BROWSE', 'ALL PRIVILEGES'] : specific),
      on: name,
      to: random.pick([...this.names, 'everyone']),
    };
  }

  private policy(name: string, on: Securable, withTags: Tags): Policy {
    return { name, on: on.name, withTags, except: this.random.some(this.names, 0.1) };
  }

  filter(name: string, on: Securable): Filter {
    const withTags = { ...this.tags('class', 0.25), ...this.tags('pii', 0.1) };
    return {
      ...this.policy(name, on, withTags),
      restrictive: this.random.chance(0.2),
      condition: this.expressions(on, true).condition(),
    };
  }

  mask(name: string, on: Securable): Mask {
    const { random } = this;
    if (on.kind === 'TABLE' && random.chance(0.8)) {
      const { path, type } = random.pick(flatten(on.columns));
      const masking =
        type === 'struct'
          ? { kind: random.pick(['HIDE', 'NULL', 'HASH']) }
          : this.expressions(on, false).masking(type, { op: 'column', path });
      return { ...this.policy(name, on, {}), column: path, masking };
    }
    const withTags = { ...this.tags('pii', 1), ...this.tags('class', 0.1) };
    const masking = this.expressions(on, true).masking(random.pick(['string', 'long']), undefined);
    return { ...this.policy(name, on, withTags), masking };
  }

  /** On a table only its own columns can be named. An inherited policy may name one that some table lacks. */
  private expressions(on: Securable, byTag: boolean): RandomExpressions {
    const has = (path: string) =>
      on.kind !== 'TABLE' || flatten(on.columns).some((column) => column.path === path);
    const references = (type: ScalarType): ColumnReference[] => [
      ...COLUMNS[type].filter(has).map((path) => ({ op: 'column' as const, path })),
      ...(byTag && this.random.chance(0.5)
        ? [{ op: 'tagged' as const, key: ROLE_TAGS[type], value: null }]
        : []),
    ];
    return new RandomExpressions(this.random, {
      columns: { string: references('string'), long: references('long') },
      users: this.names,
      groups: [...this.groups.map(({ name }) => name), 'everyone'],
      subqueries: true,
    });
  }
}
