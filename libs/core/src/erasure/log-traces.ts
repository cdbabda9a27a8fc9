import type { Action, CommitInfo, RemoveAction } from '../log/actions.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { Spellings } from './spellings.js';
import type { SubjectTest } from './subject.js';
import { mergeRanges, type VersionRange } from './version-ranges.js';

export type LogPlace = 'STATISTICS' | 'PARTITION_VALUES' | 'COMMIT_INFO' | 'CHECKPOINT' | 'METADATA';

/** Where a value stands in a log, which the protocol lets no writer change. */
export interface LogTrace {
  readonly place: LogPlace;
  readonly versions: readonly VersionRange[];
  /** The time of the first later checkpoint's version, which clean-up counts from. Absent while there is none. */
  readonly supersededAt: Date | undefined;
}

type Described = Pick<RemoveAction, 'partitionValues' | 'stats'>;

/** Collects the traces of a subject while a log is replayed. */
export class LogTraces {
  private readonly found = new Map<LogPlace, number[]>();
  private readonly spellings: Spellings;

  constructor(
    private readonly test: SubjectTest,
    values: readonly string[],
  ) {
    this.spellings = new Spellings(values);
  }

  get isEmpty(): boolean {
    return this.found.size === 0;
  }

  /** Says whether the action quotes the subject. */
  noteAction(version: number, { add, remove, cdc, commitInfo, metaData }: Action): boolean {
    const file = add ?? remove ?? cdc;
    const places = file ? this.placesIn(file) : [];
    if (commitInfo && this.isQuotedBy(withoutMetrics(commitInfo))) places.push('COMMIT_INFO');
    if (metaData && this.isQuotedBy(freeTextOf(metaData))) places.push('METADATA');
    for (const place of places) this.note(place, version);
    return places.length > 0;
  }

  note(place: LogPlace, version: number): void {
    const versions = this.found.get(place) ?? [];
    if (versions.at(-1) !== version) versions.push(version);
    this.found.set(place, versions);
  }

  isInFile(file: Described): boolean {
    return this.placesIn(file).length > 0;
  }

  /** Whether a checkpoint of this version quotes the subject. */
  isInState(snapshot: Snapshot): boolean {
    for (const files of [snapshot.files(), snapshot.tombstones()]) {
      for (const file of files) if (this.isInFile(file)) return true;
    }
    return this.isQuotedBy(freeTextOf(snapshot.metadata));
  }

  /** `checkpoints` gives the time of each checkpoint's version, oldest first. */
  list(checkpoints: ReadonlyMap<number, Date>): LogTrace[] {
    return [...this.found].map(([place, found]) => {
      const versions = mergeRanges(found.map((version) => ({ from: version, to: version })));
      const next = [...checkpoints].find(([version]) => version > versions.at(-1)!.to);
      return { place, versions, supersededAt: next?.[1] };
    });
  }

  private placesIn({ partitionValues, stats }: Described): LogPlace[] {
    const places: LogPlace[] = this.test.inStatistics(stats) ? ['STATISTICS'] : [];
    return partitionValues && this.test.inPartition(partitionValues)
      ? [...places, 'PARTITION_VALUES']
      : places;
  }

  private isQuotedBy(value: unknown): boolean {
    if (typeof value === 'string' || typeof value === 'number') return this.spellings.areIn(String(value));
    if (typeof value !== 'object' || value === null) return false;
    return Object.values(value).some((member) => this.isQuotedBy(member));
  }
}

/** Counts and versions equal a numeric value only by chance. */
function withoutMetrics({ operationMetrics: _metrics, readVersion: _version, ...rest }: CommitInfo): object {
  return rest;
}

function freeTextOf({ description, configuration }: Snapshot['metadata']): object {
  const entries = Object.entries(configuration);
  return [
    description,
    entries.filter(([key]) => !/^delta\.(?!constraints\.)/i.test(key)).map(([, text]) => text),
  ];
}
