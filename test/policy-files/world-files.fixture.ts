import { stringify } from 'yaml';
import type { SourceFile } from '#lib/policy-files';
import { WITH_CONDITIONS, withConditions } from '../properties/random-conditions.fixture.js';
import { WorldMaker } from '../properties/random-world.fixture.js';
import { Random } from '../properties/random.fixture.js';
import { literalSql, sqlOf, type Comparison } from '../reference/expression.js';
import { sqlOfTest } from '../reference/reach.js';
import { viewOf } from '../reference/view.js';
import { flatten, tablesOf } from '../reference/world.js';
import type { Column, Masking, Policy, Securable, Tags, World } from '../reference/world.js';

/** Two worlds with the same users, objects and rows, and otherwise near each other or far apart. */
export function randomPair(seed: number): [World, World] {
  const maker = new WorldMaker(seed);
  const before = maker.make(seed % 3 > 0);
  const random = new Random(-seed - 2);
  if (seed % 6 === 5) return boundedPair(before, random, seed % 12 === 5 ? '>=' : '<');
  const churn = random.pick([0.15, 0.4, 1]);
  const governable = before.securables.filter(({ kind }) => kind !== 'VOLUME');
  const mixed = <Item>(old: readonly Item[], make: (index: number) => Item, keep = 1 - churn): Item[] => [
    ...random.some(old, keep),
    ...random.some(random.several(3, 3, make), churn),
  ];
  const lastOfEachName = <Item extends Policy>(all: Item[]) => [
    ...new Map(all.map((each) => [each.name, each])).values(),
  ];
  const retagged = (tags: Tags, key: string): Tags =>
    random.chance(churn / 2)
      ? {
          ...Object.fromEntries(Object.entries(tags).filter(([own]) => own !== key)),
          ...maker.tags(key, 0.5),
        }
      : tags;
  const columnsOf = (columns: readonly Column[]): Column[] =>
    columns.map((column) => ({
      ...column,
      tags: retagged(column.tags, 'pii'),
      fields: columnsOf(column.fields),
    }));

  // In another order, groups may come to hold those that held them.
  const order = before.groups.map(({ name }) => name).filter((name) => name !== 'admins');
  if (churn === 1) order.reverse();
  const candidates = (name: string) => [
    ...before.users.map((user) => user.name),
    ...order.slice(0, Math.max(0, order.indexOf(name))),
  ];
  const after: World = {
    ...before,
    groups: before.groups.map((group) =>
      group.name !== 'admins' && random.chance(churn)
        ? { ...group, members: random.some(candidates(group.name), 0.5) }
        : group,
    ),
    securables: before.securables.map((each) => ({
      ...each,
      tags: retagged(each.tags, 'class'),
      ...(each.kind === 'TABLE' && { columns: columnsOf(each.columns) }),
    })),
    grants: mixed(before.grants, () => maker.grant(random.pick(before.securables)), 1 - churn / 8),
    filters:
      seed % 3 === 1
        ? before.filters.slice(2)
        : lastOfEachName(
            mixed(before.filters, (index) => maker.filter(`f${index}`, random.pick(governable))),
          ),
    masks: lastOfEachName(mixed(before.masks, (index) => maker.mask(`m${index}`, random.pick(governable)))),
  };
  if (seed < WITH_CONDITIONS) return [before, withoutUnbound(after)];
  return [withConditions(before, seed), withoutUnbound(withConditions(after, seed + (seed % 2)))];
}

/** Random conditions are mostly constant for one reader. These are for the proofs of wider and narrower. */
function boundedPair(world: World, random: Random, later: Comparison): [World, World] {
  const bounded = (op: Comparison, except: string[]): World => ({
    ...world,
    masks: [],
    grants: tablesOf(world).map(({ name }) => ({
      effect: 'GRANT',
      privilege: 'ALL PRIVILEGES',
      on: name.split('.')[0]!,
      to: 'everyone',
    })),
    filters: tablesOf(world).map(({ name: on }, index) => ({
      name: `f${index}`,
      on,
      withTags: {},
      except,
      restrictive: false,
      condition: {
        op,
        left: { op: 'column', path: 'age' },
        right: { op: 'literal', value: random.below(6) },
      },
    })),
  });
  return [bounded('<', [world.users[0]!.name]), bounded(later, [])];
}

/** Validation refuses a policy that would stop reads. */
function withoutUnbound(world: World): World {
  const stranger = { kind: 'USER', name: 'stranger', attributes: {} } as const;
  const forAll = <Item extends Policy>(policy: Item): Item => ({ ...policy, to: undefined });
  const binding = { ...world, filters: world.filters.map(forAll), masks: world.masks.map(forAll) };
  const unbound = tablesOf(world).flatMap((table) => viewOf(binding, stranger, table).unbound);
  const binds = ({ name }: Policy) => !unbound.includes(name);
  return { ...world, filters: world.filters.filter(binds), masks: world.masks.filter(binds) };
}

function maskingOf(masking: Masking): object {
  if (masking.kind === 'EXPRESSION') return { as: sqlOf(masking.term) };
  if (masking.kind === 'LAST') return { using: `LAST(${masking.count})` };
  const constant = masking.kind === 'REDACT' ? masking.constant : undefined;
  return { using: constant === undefined ? masking.kind : `REDACT(${literalSql(constant)})` };
}

/** Written without Weir's own exporter. */
export function filesOf(world: World, name: string): SourceFile[] {
  const byName = <Item extends { name: string }>(items: readonly Item[], body: (item: Item) => unknown) =>
    Object.fromEntries(items.map((item) => [item.name, body(item)]));
  const common = ({ withTags, when, to, except }: Policy) => ({
    with_tags: withTags,
    when: when && sqlOfTest(when),
    to,
    except: ['admin', ...except],
  });
  const bodyOf = (securable: Securable) => {
    const own = <Item extends { on: string }>(items: readonly Item[]) =>
      items.filter(({ on }) => on === securable.name);
    const privileges = (effect: string) => {
      const grants = own(world.grants).filter((grant) => grant.effect === effect);
      return Object.fromEntries(
        grants.map(({ to }) => [to, grants.filter((each) => each.to === to).map((each) => each.privilege)]),
      );
    };
    return {
      tags: securable.tags,
      grants: privileges('GRANT'),
      denies: privileges('DENY'),
      ...(securable.kind === 'TABLE' && {
        columns: Object.fromEntries(flatten(securable.columns).map(({ path, tags }) => [path, { tags }])),
      }),
      ...(securable.kind !== 'VOLUME' && {
        row_filters: byName(own(world.filters), (each) => ({
          ...common(each),
          where: sqlOf(each.condition),
          restrictive: each.restrictive,
        })),
        masks: byName(own(world.masks), (each) => ({
          ...common(each),
          column: each.column,
          match_columns: each.matchColumns && sqlOfTest(each.matchColumns),
          ...maskingOf(each.masking),
        })),
      }),
    };
  };
  const ofKind = (kind: string) => world.securables.filter((each) => each.kind === kind);
  const document = {
    version: 1,
    name,
    manages: ofKind('CATALOG').map((catalog) => catalog.name),
    groups: byName(
      world.groups.filter((group) => group.name !== 'admins'),
      ({ members }) => members,
    ),
    tags: { class: null, pii: null, region: null, rank: null },
    ...Object.fromEntries(
      ['CATALOG', 'SCHEMA', 'TABLE', 'VOLUME'].map((kind) => [
        `${kind.toLowerCase()}s`,
        byName(ofKind(kind), bodyOf),
      ]),
    ),
  };
  return [{ path: 'weir.yaml', text: stringify(document) }];
}
