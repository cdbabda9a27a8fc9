import { setImmediate } from 'node:timers/promises';
import { formatName } from '#lib/expr';
import { effectiveTagSetOf, tagsMaskedBy, type FunctionBindings, type TagSet } from '#lib/policy';
import type { AccessChange, AccessEffect } from '../plan/plan.js';
import type { Edit } from '../state/declarations.js';
import { compareTexts, grouped, remembered } from '../state/grouped.js';
import { describeTag } from '../state/sections.js';
import type { PrincipalRow } from '../state/state.js';
import type { World } from '../state/world.js';
import { Audience, withoutDetails, type Clearance } from './audience.js';
import { traitsOf } from './distinctions.js';
import { effectBetween, type Holding, type Sensitivity } from './effect.js';
import { cohortsOf, Powers } from './powers.js';
import { sourceKey } from './reading.js';
import { Readings } from './readings.js';
import { readingSignature } from './signatures.js';

const ALWAYS_SENSITIVE = ['pii_type', 'classification'];
const TURN_MS = 5;

export interface Comparison extends Clearance {
  readonly before: World;
  readonly after: World;
  readonly edits: readonly Edit[];
  readonly sensitiveTags?: readonly string[] | undefined;
}

/** Who gains and loses what. It looks only at the objects and people that the edits can touch. */
export async function compareAccess(comparison: Comparison): Promise<AccessChange[]> {
  const { before, after } = comparison;
  const audience = new Audience(before, comparison);
  const everyone = [...before.roster.people, ...after.roster.people];
  const people = [...new Map(everyone.map((person) => [person.id, person])).values()];
  const moved = movedAmong(people, comparison);
  const touched = touchedBy(comparison);
  const objects = before.state.objects
    .filter(({ id, kind }) => kind === 'VOLUME' || kind === 'VIEW' || before.tableRow(id))
    .map(({ id }) => id);
  // Whatever changes for a view's owner changes for its readers.
  const touchesViews = touched.size > 0 || isRosterChanged(comparison);
  const isTouched = (id: string): boolean =>
    before.withSources(id).some((each) => touched.has(each)) ||
    (touchesViews && before.withBases(id).length > 1);
  const shown = (ids: string[]): string[] => ids.filter((id) => audience.hearsOf(id, after));

  const tally = new Tally(comparison, audience, new Set(moved));
  await tally.add(shown(objects.filter(isTouched)), people);
  if (moved.length > 0) await tally.add(shown(objects.filter((id) => !isTouched(id))), moved);
  return tally.changes();
}

function isRosterChanged({ before, after, edits }: Comparison): boolean {
  return before.state.principals !== after.state.principals || edits.some(({ list }) => list === 'members');
}

/** Those whose names, groups or attributes change, and those who are enabled, disabled or dropped. */
function movedAmong(people: readonly PrincipalRow[], comparison: Comparison): PrincipalRow[] {
  if (!isRosterChanged(comparison)) return [];
  const factsIn = ({ roster }: World, person: PrincipalRow): string => {
    const subject = roster.subject(person);
    return JSON.stringify([
      subject.active,
      subject.userName,
      [...subject.groups.keys()].sort(),
      traitsOf(subject),
    ]);
  };
  return people.filter((person) => factsIn(comparison.before, person) !== factsIn(comparison.after, person));
}

function touchedBy({ before: world, after, edits }: Comparison): Set<string> {
  const handedOver =
    world.state.objects === after.state.objects
      ? []
      : after.state.objects.filter(
          ({ id, ownerId }) => world.has(id) && world.object(id).ownerId !== ownerId,
        );
  const roots = new Set([
    ...edits.map((edit) =>
      edit.list === 'sharedTables' ? (edit.before ?? edit.after)!.row.tableId : edit.objectId,
    ),
    ...handedOver.map(({ id }) => id),
    ...functionUsers(world, edits),
  ]);
  const shared = world.state.sharedTables.filter(({ shareId }) => roots.has(shareId));
  return new Set([
    ...[...roots].flatMap((id) => world.idsUnder(id)),
    ...shared.map(({ tableId }) => tableId),
  ]);
}

/** The views that use an edited function, and what the policies that do are attached to. */
function functionUsers({ state }: World, edits: readonly Edit[]): string[] {
  const edited = new Set(edits.filter(({ list }) => list === 'functions').map(({ objectId }) => objectId));
  if (edited.size === 0) return [];
  const usesOne = (bindings: FunctionBindings | null | undefined): boolean =>
    bindings?.definitions.some(({ id }) => edited.has(id)) ?? false;
  return [
    ...[...state.filters, ...state.masks]
      .filter(({ names }) => usesOne(names?.functions))
      .map(({ securableId }) => securableId),
    ...state.views.filter(({ query }) => usesOne(query?.functions)).map(({ id }) => id),
  ];
}

/** Gathers effects, joining the objects on which the same people meet the same one. */
class Tally {
  private readonly found = new Map<string, Map<string, { principals: string[]; ids: string[] }>>();
  private readonly readings: readonly [Readings, Readings];
  private readonly sensitive: ReadonlySet<string>;
  private lastTurn = performance.now();

  constructor(
    private readonly comparison: Comparison,
    private readonly audience: Audience,
    private readonly moved: ReadonlySet<PrincipalRow>,
  ) {
    const { before, after, sensitiveTags = [] } = comparison;
    const now = new Date();
    this.readings = [new Readings(before, now), new Readings(after, now)];
    const masked = [...before.state.masks, ...after.state.masks].flatMap(tagsMaskedBy);
    this.sensitive = new Set([...ALWAYS_SENSITIVE, ...sensitiveTags, ...masked.map(({ key }) => key)]);
  }

  async add(ids: readonly string[], people: readonly PrincipalRow[]): Promise<void> {
    const { before, after } = this.comparison;
    const powers = [new Powers(before, people), new Powers(after, people)] as const;
    const byId = new Map(people.map((person) => [person.id, person]));
    const signaturesOf = (id: string): string[] =>
      before.givesRows(id) ? [readingSignature(before, id), readingSignature(after, id)] : [];
    const sortOf = (id: string): string => [this.audience.knowsDetailsOf(id), ...signaturesOf(id)].join('\n');
    for (const alike of grouped(ids, sortOf).values()) {
      const [oldSignature, newSignature] = signaturesOf(alike[0]!);
      const effectOn = this.effectsOn(alike[0]!);
      for (const same of grouped(alike, (id) =>
        powers.map((each) => each.signature(id)).join(' '),
      ).values()) {
        const id = same[0]!;
        const byEffect = new Map<string, string[]>();
        for (const { sample, members } of cohortsOf(id, byId, powers)) {
          const [had = [], has = []] = powers.map((each) => each.of(id, each.world.roster.subject(sample)));
          const samePowers = had.join() === has.join();
          if (samePowers && !has.includes('SELECT') && !has.includes('MODIFY')) continue;
          const onlyMoved = samePowers && oldSignature === newSignature;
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
        objects: [...new Set(ids.map((id) => this.audience.nameOf(id)))].sort(),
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

  /** Each effect as JSON, or empty for none, for all the objects that are like this one. */
  private effectsOn(id: string): (had: string[], has: string[]) => (person: PrincipalRow) => string {
    const { before, after } = this.comparison;
    const [oldReader, newReader] = before.givesRows(id)
      ? this.readings.map((readings) => readings.readerOf(id))
      : [];
    const sensitivity = this.sensitivityOf(id);
    const detailed = this.audience.knowsDetailsOf(id);
    const byPowers = new Map<string, (person: PrincipalRow) => string>();
    return (had, has) =>
      remembered(byPowers, `${had.join()}/${has.join()}`, () => {
        const byPerson = new Map<PrincipalRow, string>();
        const byReadings = new Map<Holding['reading'], Map<Holding['reading'], string>>();
        return (person) =>
          remembered(byPerson, person, () => {
            const [old, next] = [
              oldReader?.(before.roster.subject(person)),
              newReader?.(after.roster.subject(person)),
            ];
            return remembered(
              remembered(byReadings, old, () => new Map()),
              next,
              () => {
                const effect = effectBetween(
                  { powers: had, reading: old },
                  { powers: has, reading: next },
                  sensitivity,
                );
                return effect ? JSON.stringify(detailed ? effect : withoutDetails(effect)) : '';
              },
            );
          });
      });
  }

  /** From both states, so that taking a tag off does not hide what it marked. */
  private sensitivityOf(objectId: string): Sensitivity {
    const worlds = [this.comparison.before, this.comparison.after];
    const among = (sets: readonly TagSet[]): string[] => {
      const pairs = sets.flatMap((tags) => [...tags]).filter(([key]) => this.sensitive.has(key));
      return [...new Set(pairs.map(([key, value]) => describeTag({ key, value })))].sort();
    };
    // A view's tables differ between the states where one of its functions gains or loses a mapping table.
    const tables = worlds.flatMap((world) =>
      world.tablesBehind(objectId).map((id, place) => ({ world, id, place })),
    );
    const columns = tables.flatMap(({ world, id, place }) =>
      world
        .table(id)
        .columns.filter(({ dropped }) => !dropped)
        .map(({ path, tags }) => ({ key: sourceKey(place, formatName(path)), tags })),
    );
    const byName = [...grouped(columns, ({ key }) => key)];
    return {
      table: among(tables.map(({ world, id }) => effectiveTagSetOf(world.object(id)))),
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
