import { formatName, isFalse } from '#lib/expr';
import {
  actsAs,
  ColumnTree,
  effectiveTagSetOf,
  hasTag,
  type Column,
  type Securable,
  type TagCondition,
} from '#lib/policy';
import { cohortsOf, Powers } from '../access/powers.js';
import { CLEAR, Views } from '../access/views.js';
import type { Draft } from '../reading/draft.js';
import { INVARIANT } from '../reading/format.js';
import type { Names } from '../reading/names.js';
import { grouped } from '../state/grouped.js';
import type { PrincipalRow } from '../state/state.js';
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

function breachesOf(
  names: Names,
  { exceptIds, deed, tags, scopes }: Invariant,
): Awaited<ReturnType<Check['run']>> {
  const { world } = names;
  const { roster } = world;
  const people = roster.people.filter(
    (person) => !exceptIds.some((id) => actsAs(roster.subject(person), id)),
  );
  const byId = new Map(people.map((person) => [person.id, person]));
  const [powers, views] = [new Powers(world, people), new Views(world)];
  const viewIds = NEEDED[deed] === 'SELECT' ? world.state.views.map(({ id }) => id) : [];
  const viewsByTable = grouped(viewIds, (id) => world.tableBehind(id));
  const failures: string[] = [];
  let explanation: string[] | undefined;
  let isAboutAnything = false;

  for (const id of new Set(
    scopes.flatMap((scope) => world.idsUnder(scope.id)).filter((each) => world.tableRow(each)),
  )) {
    const columns = deed === 'see unmasked' ? leavesTagged(world, id, tags) : undefined;
    if (columns ? columns.length === 0 : !isTagged(world, id, tags)) continue;
    isAboutAnything = true;
    const viewOf = views.readerOf(id);
    const breach = (person: PrincipalRow): string | undefined => {
      if (NEEDED[deed] !== 'SELECT') return `may ${deed}`;
      const view = viewOf(roster.subject(person));
      if (!view || !columns) return view ? 'may read' : undefined;
      const seen = isFalse(view.decision.predicate)
        ? []
        : columns.filter((name) => view.columns.get(name) === CLEAR);
      return seen.length > 0 ? `sees ${seen.join(', ')} unmasked in` : undefined;
    };
    for (const way of [id, ...(viewsByTable.get(id) ?? [])]) {
      const through =
        way === id ? '' : ` through ${names.sees(world.object(way)) ? world.object(way).fullName : 'a view'}`;
      const holders = cohortsOf(way, byId, [powers]).filter(({ sample }) =>
        powers.of(way, roster.subject(sample)).includes(NEEDED[deed]),
      );
      for (const person of holders.flatMap((cohort) => cohort.members())) {
        const how = breach(person);
        if (!how) continue;
        explanation ??= explain(world, roster.subject(person), id, NEEDED[deed]);
        if (failures.length === MAX_LISTED)
          return { failures: [...failures, 'There are more.'], explanation };
        failures.push(`${person.name} ${how} ${world.object(id).fullName}${through}.`);
      }
    }
  }
  if (!isAboutAnything) return { failures: ['It matches no table, so it proves nothing.'], explanation: [] };
  return explanation && { failures, explanation };
}

function isTagged(world: World, id: string, tags: readonly TagCondition[]): boolean {
  const sets = [effectiveTagSetOf(world.object(id)), ...world.table(id).columns.map((column) => column.tags)];
  return tags.every((tag) => sets.some((set) => hasTag(set, tag)));
}

/** The tagged columns, or where one holds fields, those. */
function leavesTagged(world: World, id: string, tags: readonly TagCondition[]): string[] {
  const tree = new ColumnTree(world.table(id).shape.fields);
  const leavesOf = (column: Column): Column[] =>
    column.children.length > 0 ? column.children.flatMap(leavesOf) : [column];
  const tagged = world
    .withSources(id)
    .flatMap((each) => world.table(each).columns)
    .filter((column) => tags.every((tag) => hasTag(column.tags, tag)));
  return [...new Set(tagged.flatMap((column) => tree.byId(column.id) ?? []).flatMap(leavesOf))].map(
    ({ path }) => formatName(path),
  );
}
