import { formatName, isFalse } from '#lib/expr';
import {
  actsAs,
  ColumnTree,
  effectiveTagSetOf,
  hasTag,
  type Column,
  type Securable,
  type Subject,
  type TagCondition,
} from '#lib/policy';
import { ReadPaths, type GivenTable, type ReadPath } from '../access/paths.js';
import { CLEAR } from '../access/treatments.js';
import type { Draft } from '../reading/draft.js';
import { INVARIANT } from '../reading/format.js';
import type { Names } from '../reading/names.js';
import type { World } from '../state/world.js';
import { isEmpty, type Entry } from '../yaml/node.js';
import { locate } from '../yaml/problems.js';
import type { Check } from './check.js';
import { explain } from './explain.js';

const NEEDED = { read: 'SELECT', write: 'MODIFY', manage: 'MANAGE', 'see unmasked': 'SELECT' } as const;
const MAX_LISTED = 20;

interface Invariant {
  readonly exceptIds: readonly string[];
  readonly deed: keyof typeof NEEDED;
  readonly tags: readonly TagCondition[];
  readonly scopes: readonly Securable[];
}

export function readInvariant(draft: Draft, [title, body]: Entry, managed: readonly Securable[]): Check[] {
  const { yaml, names } = draft;
  const fields = yaml.fields(body, INVARIANT);
  const exceptIds = yaml.texts(fields.nobody_outside).flatMap((name) => names.principal(name)?.id ?? []);
  const tags = draft.tagPairs(fields.tagged, 'match');
  const scopes = isEmpty(fields.in)
    ? managed
    : yaml.texts(fields.in).flatMap((name) => names.inNamespace(name, 'TABLE') ?? []);
  for (const scope of scopes) names.requireManage(scope);
  if (isEmpty(fields.may))
    yaml.error(title, 'The invariant does not say what nobody may do', 'Add, for example, "may: read".');
  const deed = yaml.choice(fields.may, Object.keys(NEEDED) as Invariant['deed'][]);
  if (!deed) return [];
  const run: Check['run'] = async () => breachesOf(names, { exceptIds, deed, tags, scopes });
  return [{ suite: 'invariants', name: title.text, location: locate(title), run }];
}

interface Breach {
  readonly subject: Subject;
  /** What the subject reads or writes, which may rest on the table. */
  readonly object: Securable;
  readonly text: string;
}

function breachesOf(names: Names, invariant: Invariant): Awaited<ReturnType<Check['run']>> {
  const { world } = names;
  const { exceptIds, deed, tags, scopes } = invariant;
  const people = world.roster.people.filter(
    (person) => !exceptIds.some((id) => actsAs(world.roster.subject(person), id)),
  );
  const paths = new ReadPaths(world, people);
  const inScope = new Set(scopes.flatMap((scope) => world.idsUnder(scope.id)));
  const tableIds = [...inScope].flatMap((id) =>
    NEEDED[deed] === 'SELECT' ? world.tablesBehind(id) : (world.tableRow(id)?.id ?? []),
  );
  // An explanation quotes the policies of every table behind the object.
  const managesAll = ({ id }: Securable): boolean =>
    [id, ...world.tablesBehind(id)].every((each) => names.manages(world.object(each)));
  const failures: string[] = [];
  let explanation: string[] | undefined;
  let isAboutAnything = false;

  for (const table of [...new Set(tableIds)].map((id) => world.object(id))) {
    const isOwn = inScope.has(table.id);
    if (!isOwn && !names.manages(table)) {
      failures.push('A view reads a table that you do not manage, so nothing is proved about it.');
      continue;
    }
    const columns = deed === 'see unmasked' ? leavesTagged(world, table.id, tags) : undefined;
    if (columns ? columns.length === 0 : !isTagged(world, table.id, tags)) continue;
    isAboutAnything = true;
    for (const { subject, object, text } of breachesOn(names, paths, table, deed, columns)) {
      if (!isOwn && !inScope.has(object.id)) continue;
      explanation ??= explain(world, subject, (managesAll(object) ? object : table).id, NEEDED[deed]);
      if (failures.length >= MAX_LISTED) return { failures: [...failures, 'There are more.'], explanation };
      failures.push(text);
    }
  }
  if (failures.length > 0) return { failures: [...new Set(failures)], explanation: explanation ?? [] };
  return isAboutAnything
    ? undefined
    : { failures: ['It matches no table, so it proves nothing.'], explanation: [] };
}

function* breachesOn(
  names: Names,
  paths: ReadPaths,
  table: Securable,
  deed: Invariant['deed'],
  columns: readonly Column[] | undefined,
): Iterable<Breach> {
  if (NEEDED[deed] !== 'SELECT') {
    for (const subject of paths.holders(table.id, NEEDED[deed]))
      yield { subject, object: table, text: `${subject.name} may ${deed} ${table.fullName}.` };
    return;
  }
  for (const path of paths.to(table.id)) {
    const { subject, object, share = object } = path;
    const seen = columns && unmaskedAmong(columns, path, names.world);
    if (seen?.length === 0) continue;
    const how = seen ? `sees ${seen.join(', ')} unmasked in` : 'may read';
    const way = names.sees(share) ? share.fullName : `a ${share.kind.toLowerCase()}`;
    const through = share === table ? '' : ` through ${way}`;
    yield { subject, object, text: `${subject.name} ${how} ${table.fullName}${through}.` };
  }
}

/** A value that a view computes from an unmasked column counts, since it may give the column away. */
function unmaskedAmong(columns: readonly Column[], { tables }: ReadPath, world: World): string[] {
  // A clone may have renamed the column.
  const shows = (table: GivenTable, { id }: Column): boolean =>
    !isFalse(table.predicate) && table.columns.get(world.columnName(table.id, id)) === CLEAR;
  return columns
    .filter((column) => tables.some((table) => shows(table, column)))
    .map(({ path }) => formatName(path));
}

function isTagged(world: World, id: string, tags: readonly TagCondition[]): boolean {
  const sets = [effectiveTagSetOf(world.object(id)), ...world.table(id).columns.map((column) => column.tags)];
  return tags.every((tag) => sets.some((set) => hasTag(set, tag)));
}

/** The tagged columns, or where one holds fields, those. */
function leavesTagged(world: World, id: string, tags: readonly TagCondition[]): Column[] {
  const tree = new ColumnTree(world.table(id).shape.fields);
  const leavesOf = (column: Column): Column[] =>
    column.children.length > 0 ? column.children.flatMap(leavesOf) : [column];
  const tagged = world
    .withSources(id)
    .flatMap((each) => world.table(each).columns)
    .filter((column) => tags.every((tag) => hasTag(column.tags, tag)));
  return [...new Set(tagged.flatMap((column) => tree.byId(column.id) ?? []).flatMap(leavesOf))];
}
