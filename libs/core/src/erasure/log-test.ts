import type { StringMap } from '../log/actions.js';
import { physicalNameOf } from '../schema/schema-json.js';
import { needleOf, Spellings } from './spellings.js';
import { fold } from './subject-values.js';
import type { SubjectTest } from './subject.js';

export type LogPlace = 'STATISTICS' | 'PARTITION_VALUES' | 'COMMIT_INFO' | 'CHECKPOINT' | 'METADATA';

/** An `add`, `remove` or `cdc` action. */
interface FileAction {
  readonly path: string;
  readonly partitionValues?: StringMap | null | undefined;
  readonly stats?: string | null | undefined;
  readonly stats_parsed?: unknown;
}

/** Writers cut the bounds of a string to this many characters or more. */
const SHORTEST_PREFIX = 32;
/** These equal a value only by chance. */
const TECHNICAL_COMMIT_INFO = new Set([
  'timestamp',
  'inCommitTimestamp',
  'operation',
  'operationMetrics',
  'readVersion',
  'isolationLevel',
  'engineInfo',
  'clientVersion',
  'txnId',
]);

/**
 * Recognises a subject in a log. What it finds costs the table history, so a short value counts only under a
 * searched column, or in a text that names one.
 */
export class LogTest {
  /** Case aside, every action that quotes the subject holds one of these. */
  readonly needles: readonly string[];
  private readonly ofKeys: LogTest | undefined;
  private readonly all: Spellings;
  private readonly distinct: Spellings | undefined;
  private readonly columnNames: readonly string[];
  private readonly numbers: ReadonlySet<number>;
  private readonly prefixes: ReadonlySet<string>;

  /** `isClean` says whether the file at a log's path has been decoded and does not hold the subject. */
  constructor(
    private readonly test: SubjectTest,
    private readonly isClean: (path: string) => boolean,
  ) {
    const { values, subject, schema } = test;
    const distinct = values.distinct();
    this.all = new Spellings(values);
    this.distinct = distinct && new Spellings(distinct);
    const matched = [...values.exact, ...values.folded];
    this.numbers = new Set(matched.filter((value) => /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value)).map(Number));
    const long = matched.filter(({ length }) => length >= SHORTEST_PREFIX);
    this.prefixes = new Set(long.map(prefixOf));
    this.ofKeys = test.ofKeys && new LogTest(test.ofKeys, isClean);
    this.needles = [
      ...this.all.needles,
      ...[...this.prefixes].map(needleOf),
      ...(this.ofKeys?.needles ?? []),
    ];
    const physical = subject.columns.flat();
    const logical = schema.fields.filter((field) => physical.includes(physicalNameOf(field).toLowerCase()));
    this.columnNames = [...physical, ...logical.map(({ name }) => name.toLowerCase())];
  }

  /** Takes an action, or any JSON that holds actions, such as a version's checksum file. */
  placesIn(json: unknown): LogPlace[] {
    if (typeof json === 'string') return this.isInText(json) ? ['METADATA'] : [];
    if (!isObject(json)) return [];
    if (typeof json['path'] === 'string') return this.placesInFile(json as unknown as FileAction);
    if ('schemaString' in json) return this.placesIn(freeTextOf(json));
    return Object.entries(json).flatMap(([key, member]) => {
      if (key === 'protocol') return [];
      if (key !== 'commitInfo') return this.placesIn(member);
      const said = Object.entries(member ?? {}).filter(([name]) => !TECHNICAL_COMMIT_INFO.has(name));
      const info = Object.fromEntries(said);
      return this.isInCommitInfo(info) || this.ofKeys?.isInCommitInfo(info) ? ['COMMIT_INFO'] : [];
    });
  }

  placesInFile({ path, partitionValues, stats, stats_parsed: parsed }: FileAction): LogPlace[] {
    const places: LogPlace[] = [];
    const statistics = parsed ?? parseOrUndefined(stats);
    // The bounds of a file without the subject are other people's, however alike.
    const finds = (test: LogTest): boolean =>
      test.isInStatistics(statistics, false) &&
      (!this.isClean(path) || test.isInStatistics(statistics, true));
    if (finds(this) || (this.ofKeys && finds(this.ofKeys))) places.push('STATISTICS');
    const isInPath =
      path.split('/').some((name) => this.test.isFolderName(name)) ||
      (this.isInText(path) && !this.isClean(path));
    if (isInPath || (partitionValues && this.test.inPartition(partitionValues)))
      places.push('PARTITION_VALUES');
    return places;
  }

  isInText(text: string): boolean {
    return (this.distinct?.areIn(text) ?? false) || (this.ofKeys?.isInText(text) ?? false);
  }

  private isInCommitInfo(value: unknown, key = ''): boolean {
    if (isObject(value))
      return Object.entries(value).some(
        ([name, inner]) => this.isInText(name) || this.isInCommitInfo(inner, name),
      );
    if (typeof value !== 'string' && typeof value !== 'number') return false;
    const text = String(value);
    const words = new Set(`${key} ${text}`.toLowerCase().split(/[^\p{L}\p{N}_-]+/u));
    const namesColumn = this.columnNames.some((name) =>
      name.split(/[^\p{L}\p{N}_-]+/u).every((part) => words.has(part)),
    );
    // Spark prints a column as its name and a number, such as id#7.
    return namesColumn ? this.all.areIn(text.replaceAll(/#\d+/g, '')) : this.isInText(text);
  }

  private isInStatistics(statistics: unknown, onlyIfCertain: boolean): boolean {
    return ['minvalues', 'maxvalues'].some((side) => {
      const bounds = memberOf(statistics, side);
      const searched = this.test.subject.columns.map((path) => path.reduce(memberOf, bounds));
      if (onlyIfCertain) return searched.some((bound) => isWhole(bound) && this.isBound(bound));
      const named = Object.entries(isObject(bounds) ? bounds : {});
      const unknown = named.flatMap(([name, bound]) => (this.test.isUnknown(name) ? leavesOf(bound) : []));
      return (
        [...searched, ...unknown].some((bound) => this.isBound(bound)) ||
        leavesOf(bounds).some((bound) => typeof bound === 'string' && this.isInText(bound))
      );
    });
  }

  private isBound(bound: unknown): boolean {
    if (typeof bound === 'number') return this.numbers.has(bound);
    if (typeof bound !== 'string') return false;
    return this.test.values.matches(bound) || (!isWhole(bound) && this.prefixes.has(prefixOf(bound)));
  }
}

/** A writer may have raised the last character of a maximum. */
const prefixOf = (text: string): string => fold(text.slice(0, SHORTEST_PREFIX - 1));

/** A long string may have been cut, and a big integer may have passed through a float. */
const isWhole = (bound: unknown): boolean =>
  typeof bound === 'string' ? bound.length < SHORTEST_PREFIX : Number.isSafeInteger(bound);

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

const leavesOf = (value: unknown): unknown[] =>
  isObject(value) ? Object.values(value).flatMap(leavesOf) : [value];

export function parseOrUndefined(json: unknown): unknown {
  try {
    return typeof json === 'string' ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}

function memberOf(object: unknown, name: string): unknown {
  return Object.entries(isObject(object) ? object : {}).find(([key]) => key.toLowerCase() === name)?.[1];
}

/** A table's description, its columns' comments and defaults, its constraints, and properties that are not Delta's. */
function freeTextOf({ description, configuration, schemaString }: Record<string, unknown>): unknown[] {
  const ownTexts = (pairs: unknown): unknown[] =>
    Object.entries(isObject(pairs) ? pairs : {})
      .filter(([key]) => !/^delta\.(?!constraints\.|generationExpression)/i.test(key))
      .map(([, text]) => text);
  const inSchema = (node: unknown): unknown[] =>
    Object.entries(isObject(node) ? node : {}).flatMap(([key, inner]) =>
      key === 'metadata' ? ownTexts(inner) : inSchema(inner),
    );
  return [description, ownTexts(configuration), inSchema(parseOrUndefined(schemaString))];
}
