import { setImmediate } from 'node:timers/promises';
import { formatName } from '#lib/expr';
import { effectiveTagSetOf, type Securable, type TagSet } from '#lib/policy';
import type { AccessChange, AccessEffect } from '../plan/plan.js';
import type { Edit } from '../state/declarations.js';
import { compareTexts, grouped, remembered } from '../state/grouped.js';
import { describeTag } from '../state/sections.js';
import type { PrincipalRow } from '../state/state.js';
import type { World } from '../state/world.js';
import { effectBetween, type Holding, type Sensitivity } from './effect.js';
import { cohortsOf, Powers } from './powers.js';
import { viewSignature } from './signatures.js';
import { Views } from './views.js';

const ALWAYS_SENSITIVE = ['pii_type', 'classification'];
const TURN_MS = 20;

export interface Comparison {
  readonly before: World;
  readonly after: World;
  readonly edits: readonly Edit[];
  readonly sensitiveTags?: readonly string[] | undefined;
  /** Whether the object may be spoken of. */
  readonly shows: (object: Securable) => boolean;
}

/** Who gains and loses what. It looks only at the objects and people that the edits can touch. */
export async function compareAccess(comparison: Comparison): Promise<AccessChange[]> {
  const { before, after, edits, shows } = comparison;
  const { people } = before.roster;
  const groupsOf = ({ roster }: World, person: PrincipalRow): string =>
    [...roster.subject(person).groups.keys()].sort().join();
  const moved = edits.some(({ list }) => list === 'members')
    ? people.filter((person) => groupsOf(before, person) !== groupsOf(after, person))
    : [];
  const touched = touchedBy(edits, before);
  const objects = before.state.objects
    .filter(({ id, kind }) => kind === 'VOLUME' || kind === 'VIEW' || before.tableRow(id))
    .map(({ id }) => id);
  // Whatever changes for a view's owner changes for its readers.
  const isTouched = (id: string): boolean =>
    before.withSources(id).some((each) => touched.has(each)) ||
    (edits.length > 0 && before.withBases(id).length > 1);
  const shown = (ids: string[]): string[] => ids.filter((id) => shows(before.object(id)));

  const tally = new Tally(comparison, new Set(moved));
  await tally.add(shown(objects.filter(isTouched)), people);
  if (moved.length > 0) await tally.add(shown(objects.filter((id) => !isTouched(id))), moved);
  return tally.changes();
}

function touchedBy(edits: readonly Edit[], world: World): Set<string> {
  const roots = new Set(
    edits.map((edit) =>
      edit.list === 'sharedTables' ? (edit.before ?? edit.after)!.row.tableId : edit.objectId,
    ),
  );
  const shared = world.state.sharedTables.filter(({ shareId }) => roots.has(shareId));
  return new Set([
    ...[...roots].flatMap((id) => world.idsUnder(id)),
    ...shared.map(({ tableId }) => tableId),
  ]);
}

/** Gathers effects, joining the objects on which the same people meet the same one. */
class Tally {
  private readonly found = new Map<string, Map<string, { principals: string[]; ids: string[] }>>();
  private readonly views: readonly [Views, Views];
  private readonly sensitive: ReadonlySet<string>;
  private lastTurn = performance.now();

  constructor(
    private readonly comparison: Comparison,
    private readonly moved: ReadonlySet<PrincipalRow>,
  ) {
    const { before, after, sensitiveTags = [] } = comparison;
    const now = new Date();
    this.views = [new Views(before, now), new Views(after, now)];
    const masked = [...before.state.masks, ...after.state.masks].flatMap(({ withTags }) => withTags);
    this.sensitive = new Set([...ALWAYS_SENSITIVE, ...sensitiveTags, ...masked.map(({ key }) => key)]);
  }

  async add(ids: readonly string[], people: readonly PrincipalRow[]): Promise<void> {
    const { before, after } = this.comparison;
    const powers = [new Powers(before, people), new Powers(after, people)] as const;
    const byId = new Map(people.map((person) => [person.id, person]));
    const viewsOf = (id: string): string[] => {
      const table = this.tableOf(id);
      return table ? [viewSignature(before, table), viewSignature(after, table)] : [];
    };
    for (const alike of grouped(ids, (id) => viewsOf(id).join('\n')).values()) {
      const [oldView, newView] = viewsOf(alike[0]!);
      const effectOn = this.effectsOn(this.tableOf(alike[0]!));
      for (const same of grouped(alike, (id) =>
        powers.map((each) => each.signature(id)).join(' '),
      ).values()) {
        const id = same[0]!;
        const byEffect = new Map<string, string[]>();
        for (const { sample, members } of cohortsOf(id, byId, powers)) {
          const [had = [], has = []] = powers.map((each) => each.of(id, each.world.roster.subject(sample)));
          const samePowers = had.join() === has.join();
          if (samePowers && !has.includes('SELECT') && !has.includes('MODIFY')) continue;
          const onlyMoved = samePowers && oldView === newView;
          if (onlyMoved && this.moved.size === 0) continue;
          const effectFor = effectOn(had, has);
          for (const person of members()) {
            const effect = onlyMoved && !this.moved.has(person) ? '' : effectFor(person);
            if (effect) remembered(byEffect, effect, () => []).push(person.name);
          }
        }
        for (const [effect, principals] of byEffect) {
          const entries = remembered(this.found, effect, () => new Map());
          const entry = remembered(entries, principals.sort().join('\n'), () => ({ principals, ids: [] }));
          for (const each of same) entry.ids.push(each);
        }
        await this.giveWay();
      }
    }
  }

  /** What a reviewer most needs to see comes first. */
  changes(): AccessChange[] {
    const changes = [...this.found].flatMap(([effect, entries]) =>
      [...entries.values()].map(({ principals, ids }) => ({
        principals,
        objects: ids.map((id) => this.comparison.before.object(id).fullName).sort(),
        ...(JSON.parse(effect) as AccessEffect),
      })),
    );
    const weight = ({ widens, sensitiveTags, columns }: AccessChange): number =>
      2 * Number(widens) +
      Number(sensitiveTags.length > 0 || columns.some((column) => column.sensitiveTags.length > 0));
    const size = ({ principals, objects }: AccessChange): number => principals.length * objects.length;
    return changes.sort(
      (a, b) =>
        weight(b) - weight(a) ||
        size(b) - size(a) ||
        compareTexts(a.objects[0]!, b.objects[0]!) ||
        compareTexts(a.principals[0]!, b.principals[0]!),
    );
  }

  /** The table that gives the object's rows and columns, if it may be spoken of. */
  private tableOf(id: string): string | undefined {
    const { before, shows } = this.comparison;
    const table = before.tableBehind(id);
    return table && (table === id || shows(before.object(table))) ? table : undefined;
  }

  /** Each effect as JSON, or empty for none, for all the tables that are like this one. */
  private effectsOn(
    id: string | undefined,
  ): (had: string[], has: string[]) => (person: PrincipalRow) => string {
    const { before, after } = this.comparison;
    const [oldReader, newReader] = id ? this.views.map((views) => views.readerOf(id)) : [];
    const sensitivity = id ? this.sensitivityOf(id) : { table: [], columns: new Map() };
    const byPowers = new Map<string, (person: PrincipalRow) => string>();
    return (had, has) =>
      remembered(byPowers, `${had.join()}/${has.join()}`, () => {
        const byPerson = new Map<PrincipalRow, string>();
        const byViews = new Map<Holding['view'], Map<Holding['view'], string>>();
        return (person) =>
          remembered(byPerson, person, () => {
            const [old, next] = [
              oldReader?.(before.roster.subject(person)),
              newReader?.(after.roster.subject(person)),
            ];
            return remembered(
              remembered(byViews, old, () => new Map()),
              next,
              () => {
                const effect = effectBetween(
                  { powers: had, view: old },
                  { powers: has, view: next },
                  sensitivity,
                );
                return effect ? JSON.stringify(effect) : '';
              },
            );
          });
      });
  }

  /** From both states, so that taking a tag off does not hide what it marked. */
  private sensitivityOf(id: string): Sensitivity {
    const worlds = [this.comparison.before, this.comparison.after];
    const among = (sets: readonly TagSet[]): string[] => {
      const pairs = sets.flatMap((tags) => [...tags]).filter(([key]) => this.sensitive.has(key));
      return [...new Set(pairs.map(([key, value]) => describeTag({ key, value })))].sort();
    };
    const columns = worlds.flatMap((world) => world.table(id).columns).filter(({ dropped }) => !dropped);
    const byName = [...grouped(columns, ({ path }) => formatName(path))];
    return {
      table: among(worlds.map((world) => effectiveTagSetOf(world.object(id)))),
      columns: new Map(byName.map(([name, both]) => [name, among(both.map(({ tags }) => tags))])),
    };
  }

  /** A server has other requests to answer meanwhile. */
  private async giveWay(): Promise<void> {
    if (performance.now() - this.lastTurn < TURN_MS) return;
    await setImmediate();
    this.lastTurn = performance.now();
  }
}
