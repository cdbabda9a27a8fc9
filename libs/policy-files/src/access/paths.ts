import { LRUCache } from 'lru-cache';
import type { Securable, Subject } from '#lib/policy';
import { remembered } from '../state/grouped.js';
import type { PrincipalRow } from '../state/state.js';
import type { World } from '../state/world.js';
import { cohortsOf, Powers } from './powers.js';
import type { Reading, TableReading } from './reading.js';
import { Readings } from './readings.js';

/** One way in which a principal gets the data of a table or a view. */
export interface ReadPath {
  readonly subject: Subject;
  /** What is read: the object itself, or a view or a shallow clone that rests on it. */
  readonly object: Securable;
  /** For a recipient. */
  readonly share?: Securable;
  readonly reading: Reading;
  /** What it gives of the tables behind the object that was asked about. For a table, that is one: it or its clone. */
  readonly tables: readonly GivenTable[];
}

export interface GivenTable extends TableReading {
  readonly id: string;
}

/** Finds who gets an object's data, from the same powers and readings that plans compare. */
export class ReadPaths {
  readonly powers: Powers;
  readonly readings: Readings;
  private readonly people: ReadonlyMap<string, PrincipalRow>;
  /** Most tables of a schema have the same readers. */
  private readonly tableReaders = new LRUCache<string, readonly Subject[]>({ max: 100 });

  constructor(
    private readonly world: World,
    people: readonly PrincipalRow[],
    now?: Date,
  ) {
    this.powers = new Powers(world, people);
    this.readings = new Readings(world, now);
    this.people = new Map(people.map((person) => [person.id, person]));
  }

  *to(id: string): Iterable<ReadPath> {
    const { world } = this;
    for (const object of world.withDependents(id).map((each) => world.object(each))) {
      const behind = world.tablesBehind(object.id);
      const groups = world.tableRow(id)
        ? behind.filter((each) => world.withSources(each).includes(id)).map((each) => [each])
        : [world.tablesBehind(id)];
      for (const subject of this.readersOf(object.id)) {
        const reading = this.readings.of(object.id, subject);
        if (!reading) continue;
        for (const tableIds of groups) {
          const tables = tableIds.map((each) => ({ ...reading.tables[behind.indexOf(each)]!, id: each }));
          if (subject.kind !== 'RECIPIENT') yield { subject, object, reading, tables };
          else
            for (const { shareId } of this.powers.openSharings(object.id, subject))
              yield { subject, object, share: world.object(shareId), reading, tables };
        }
      }
    }
  }

  holders(id: string, power: string): Subject[] {
    const { roster } = this.world;
    return cohortsOf(id, this.people, [this.powers])
      .filter(({ sample }) => this.powers.of(id, roster.subject(sample)).includes(power))
      .flatMap((cohort) => cohort.members().map((person) => roster.subject(person)));
  }

  private readersOf(id: string): readonly Subject[] {
    const find = (): Subject[] => this.holders(id, 'SELECT');
    return this.world.tableRow(id)
      ? remembered<string, readonly Subject[]>(this.tableReaders, this.powers.signature(id), find)
      : find();
  }
}
