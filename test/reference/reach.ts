import type { ColumnReference } from './expression.js';
import { covers } from './privileges.js';
import { chainOf, flatten } from './world.js';
import type { Column, Filter, Mask, Policy, Table, Tags, TagTest, User, World } from './world.js';

/** A table's own tags and those it inherits. The nearest value wins. */
export function tagsOf(world: World, table: Table): Tags {
  return Object.assign({}, ...chainOf(world, table).map(({ tags }) => tags));
}

export function filtersOn(world: World, table: Table): Filter[] {
  const holders = [tagsOf(world, table), ...flatten(table.columns).map(({ tags }) => tags)];
  return attached(world, world.filters, table).filter(({ withTags }) =>
    Object.entries(withTags).every(([key, value]) => holders.some((tags) => has(tags, key, value))),
  );
}

export function masksOn(world: World, table: Table, column: Column): Mask[] {
  return attached(world, world.masks, table).filter((mask) =>
    mask.column === undefined
      ? Object.entries(mask.withTags).every(([key, value]) => has(column.tags, key, value)) &&
        passes(mask.matchColumns, column.tags, table)
      : mask.column === column.path,
  );
}

export function isAlternative(filter: Filter, table: Table): boolean {
  return (
    filter.on === table.name &&
    !filter.restrictive &&
    !filter.when &&
    !filter.to &&
    Object.keys(filter.withTags).length === 0
  );
}

export function isExcepted(world: World, user: User, policy: Policy): boolean {
  const isAmong = (names: readonly string[]) => names.some((principal) => covers(world, principal, user));
  const isLeftOut = policy.to !== undefined && !isAmong(policy.to);
  return isLeftOut || isAmong(policy.except);
}

/** The one column meant. Undefined where there is none, or several. A mask prefers the column that it masks. */
export function resolve(table: Table, reference: ColumnReference, masked?: Column): Column | undefined {
  const found = flatten(table.columns).filter((column) =>
    reference.op === 'column'
      ? column.path === reference.path
      : has(column.tags, reference.key, reference.value),
  );
  if (masked && found.includes(masked)) return masked;
  return found.length === 1 ? found[0] : undefined;
}

function attached<P extends Policy>(world: World, policies: readonly P[], table: Table): P[] {
  return policies.filter(
    ({ on, when }) =>
      chainOf(world, table).some(({ name }) => name === on) && passes(when, tagsOf(world, table), table),
  );
}

function passes(test: TagTest | undefined, tags: Tags, table: Table): boolean {
  switch (test?.op) {
    case undefined:
      return true;
    case 'tag':
      return has(tags, test.key, test.value);
    case 'NOT':
      return !passes(test.test, tags, table);
    case 'AND':
      return passes(test.left, tags, table) && passes(test.right, tags, table);
    case 'OR':
      return passes(test.left, tags, table) || passes(test.right, tags, table);
    case 'column':
      return [{}, ...flatten(table.columns).map((column) => column.tags)].some((own) =>
        passes(test.test, own, table),
      );
  }
}

export function sqlOfTest(test: TagTest): string {
  if (test.op === 'tag')
    return test.value === null ? `has_tag('${test.key}')` : `has_tag_value('${test.key}', '${test.value}')`;
  if ('test' in test) return `${test.op === 'NOT' ? 'NOT ' : 'has_column'}(${sqlOfTest(test.test)})`;
  return `(${sqlOfTest(test.left)} ${test.op} ${sqlOfTest(test.right)})`;
}

function has(tags: Tags, key: string, value: string | null): boolean {
  return key in tags && (value === null || tags[key] === value);
}
