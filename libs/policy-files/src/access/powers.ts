import { ADMINS_ID, EVERYONE_ID, pathOf, type Privilege, type Subject } from '#lib/policy';
import { remembered } from '../state/grouped.js';
import type { PrincipalRow, SharedTableRow } from '../state/state.js';
import type { World } from '../state/world.js';

/** A recipient's right to old versions and changes. */
const HISTORY = 'HISTORY';
const [RECIPIENTS, DISABLED] = ['recipients', 'disabled'];

const REPORTED: Record<'TABLE' | 'VOLUME', readonly Privilege[]> = {
  TABLE: ['SELECT', 'MODIFY'],
  VOLUME: ['READ VOLUME', 'WRITE VOLUME'],
};

/** What principals can do with the tables, views and volumes of one state, before filters and masks. */
export class Powers {
  private readonly facts = new Map<string, string>();
  private readonly factNumbers = new Map<string, number>();
  private readonly under = new Map<string, string[]>();

  constructor(
    readonly world: World,
    people: readonly PrincipalRow[],
  ) {
    for (const person of people) {
      const { groups, active } = world.roster.subject(person);
      const ids = [person.id, ...groups.keys()];
      if (!active) ids.push(DISABLED);
      if (person.kind === 'RECIPIENT') ids.push(RECIPIENTS);
      for (const id of ids) if (id !== EVERYONE_ID) remembered(this.under, id, () => []).push(person.id);
    }
  }

  of(id: string, subject: Subject): string[] {
    const { world } = this;
    if (subject.kind === 'RECIPIENT') {
      const open = this.openSharings(id, subject);
      return [
        ...(open.length > 0 ? ['SELECT'] : []),
        ...(open.some(({ history }) => history) ? [HISTORY] : []),
      ];
    }
    const access = world.access(subject, world.object(id));
    if (access.securable.kind === 'VIEW') {
      const reads = access.can('SELECT') && this.letsThrough(id, subject);
      return [...(reads ? ['SELECT'] : []), ...(access.manages ? ['MANAGE'] : [])];
    }
    const readsSources = (): boolean =>
      world
        .withSources(id)
        .slice(1)
        .every((source) => world.access(subject, world.object(source)).can('SELECT'));
    const held = REPORTED[world.tableRow(id) ? 'TABLE' : 'VOLUME'].filter(
      (privilege) => access.can(privilege) && (privilege !== 'SELECT' || readsSources()),
    );
    return access.manages ? [...held, 'MANAGE'] : held;
  }

  /** The shares that give a recipient the table or the view. A deny on it, above it or on a clone's source holds. */
  openSharings(id: string, recipient: Subject): SharedTableRow[] {
    const { world } = this;
    const open = world
      .sharingsOf(id)
      .filter(({ shareId }) => world.access(recipient, world.object(shareId)).can('SELECT'));
    const isDenied = (each: string): boolean =>
      world.access(recipient, world.object(each)).isDenied('SELECT');
    if (open.length === 0 || world.withSources(id).some(isDenied)) return [];
    return world.object(id).kind !== 'VIEW' || this.letsThrough(id, recipient) ? open : [];
  }

  /** Equal for objects with which every principal can do the same. */
  signature(id: string): string {
    const history = this.world.sharingsOf(id).map((sharing) => sharing.history);
    const numbers = this.bearingOn(id).map((each) => {
      const fact = remembered(this.facts, each, () => {
        const { kind, ownerId } = this.world.object(each);
        const grants = this.world.grantsOn(each).map((row) => row.principalId + row.effect + row.privilege);
        return `${kind}${ownerId}${grants.join()}`;
      });
      return remembered(this.factNumbers, fact, () => this.factNumbers.size);
    });
    return `${numbers.join()}/${history.join()}`;
  }

  /** Adds to the mark of each person whom a grant or an ownership names, so that equal marks mean equal powers. */
  mark(id: string, marks: Map<string, string>): void {
    const named = this.bearingOn(id).flatMap((each) => [
      this.world.object(each).ownerId,
      ...this.world.grantsOn(each).map(({ principalId }) => principalId),
    ]);
    for (const [index, principalId] of [...new Set([RECIPIENTS, DISABLED, ADMINS_ID, ...named])].entries())
      for (const person of this.under.get(principalId) ?? [])
        marks.set(person, `${marks.get(person) ?? ''}${index},`);
    for (const [person, mark] of marks) marks.set(person, `${mark}/`);
  }

  /** A view reads with its owner's privileges, but a deny for its reader holds. */
  private letsThrough(viewId: string, reader: Subject): boolean {
    const { world } = this;
    if (!world.givesRows(viewId)) return false;
    return world.withBases(viewId).every((layerId) => {
      const owner = world.roster.get(world.object(layerId).ownerId);
      return world
        .basesOf(layerId)
        .flatMap((id) => world.withSources(id))
        .every((id) => {
          const own = world.access(reader, world.object(id));
          return (
            !own.isDenied('SELECT') &&
            owner !== undefined &&
            world.access(world.roster.subject(owner), own.securable).can('SELECT')
          );
        });
    });
  }

  private bearingOn(id: string): string[] {
    const { world } = this;
    const paths = world
      .withBases(id)
      .flatMap((each) => world.withSources(each))
      .flatMap((each) => pathOf(world.object(each)));
    return [...paths.map((object) => object.id), ...world.sharingsOf(id).map(({ shareId }) => shareId)];
  }
}

/** People who have the same powers over an object, in each of the states. */
export interface Cohort {
  readonly sample: PrincipalRow;
  members(): readonly PrincipalRow[];
}

/** Takes time in proportion to those who are named, however many the others are. */
export function cohortsOf(
  id: string,
  people: ReadonlyMap<string, PrincipalRow>,
  states: readonly Powers[],
): Cohort[] {
  const marks = new Map<string, string>();
  for (const powers of states) powers.mark(id, marks);
  const byMark = new Map<string, PrincipalRow[]>();
  for (const [person, mark] of marks) remembered(byMark, mark, () => []).push(people.get(person)!);
  const cohorts = [...byMark.values()].map((members): Cohort => ({
    sample: members[0]!,
    members: () => members,
  }));
  for (const sample of people.values()) {
    if (marks.has(sample.id)) continue;
    return [
      ...cohorts,
      { sample, members: () => [...people.values()].filter((person) => !marks.has(person.id)) },
    ];
  }
  return cohorts;
}
