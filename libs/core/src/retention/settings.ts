import { WeirError } from '#lib/errors';
import { type Field, intervalMillis, typeName } from '#lib/expr';
import { deltaProperty } from '../schema/table-schema.js';
import { DAY, type Duration, parseDuration } from './duration.js';

export const RETENTION_PROPERTIES = {
  files: 'delta.deletedFileRetentionDuration',
  log: 'delta.logRetentionDuration',
  cleansLog: 'delta.enableExpiredLogCleanup',
  transactions: 'delta.setTransactionRetentionDuration',
  column: 'weir.retention.column',
  duration: 'weir.retention.duration',
  mode: 'weir.retention.mode',
} as const;

export const DEFAULT_WINDOWS = { files: 7 * DAY, log: 30 * DAY, transactions: Infinity } as const;

/** Each repeats the value that a floor gave to an unset property, which tells it from the owner's own choice. */
export const FLOOR_MARKS = { files: 'weir.floor.files', log: 'weir.floor.log' } as const;

const KNOWN = new Set(Object.values(RETENTION_PROPERTIES).map((name) => name.toLowerCase()));
const TIME_TYPES = ['DATE', 'TIMESTAMP', 'TIMESTAMP_NTZ'];

interface Described {
  readonly properties: ReadonlyMap<string, string>;
  readonly fields: readonly Field[];
}

export interface Window {
  /** Infinity for ever, and where the property cannot be understood. */
  readonly millis: number;
  readonly isSet: boolean;
  /** A floor set it, and nobody has since. */
  readonly byFloor: boolean;
}

export interface RetentionSettings {
  readonly files: Window;
  readonly log: Window;
  readonly transactions: Window;
  /** Undefined where the property is not set. */
  readonly cleansLog: boolean | undefined;
  /** Only where both of its properties are set. */
  readonly rows: { readonly column: Field; readonly duration: Duration; readonly text: string } | undefined;
  readonly mode: 'enforce' | 'report';
  /** By property. Nothing may be deleted while there is one. */
  readonly problems: ReadonlyMap<string, string>;
}

export function retentionSettingsOf({ properties, fields }: Described): RetentionSettings {
  const problems = new Map<string, string>();
  const read = <T>(name: string, wanted: string, parse: (text: string) => T | undefined): T | undefined => {
    const spellings = [...properties].filter(([key]) => key.toLowerCase() === name.toLowerCase());
    const text = spellings[0]?.[1];
    if (text === undefined) return undefined;
    const value = parse(text);
    if (value === undefined) problems.set(name, `${name} is '${text.slice(0, 100)}', and must be ${wanted}`);
    else if (spellings.some(([, other]) => other !== text))
      problems.set(name, `${name} is set twice, in different cases of letters`);
    return problems.has(name) ? undefined : value;
  };
  const window = (kind: keyof typeof DEFAULT_WINDOWS): Window => {
    const name = RETENTION_PROPERTIES[kind];
    const millis = read(
      name,
      "an interval such as 'interval 30 days', without months or years",
      intervalMillis,
    );
    const isSet = deltaProperty(properties, name) !== undefined;
    const mark = kind === 'transactions' ? undefined : properties.get(FLOOR_MARKS[kind]);
    const byFloor = millis !== undefined && mark !== undefined && mark === properties.get(name);
    return { millis: millis ?? (isSet ? Infinity : DEFAULT_WINDOWS[kind]), isSet, byFloor };
  };
  const oneOf = <T extends string>(name: string, ...words: T[]): T | undefined =>
    read(name, words.join(' or '), (text) => words.find((word) => word === text.trim().toLowerCase()));

  const names = RETENTION_PROPERTIES;
  const column = read(names.column, 'a top-level DATE or TIMESTAMP column of the table', (text) =>
    fields.find(
      ({ name, type }) => name.toLowerCase() === text.toLowerCase() && TIME_TYPES.includes(typeName(type)),
    ),
  );
  const duration = read(
    names.duration,
    "a positive duration of at most 1000 years, such as '90 days' or '7 years'",
    parseDuration,
  );
  const cleansLog = oneOf(names.cleansLog, 'true', 'false');
  for (const name of properties.keys()) {
    if (/^weir\.retention\b/i.test(name) && !KNOWN.has(name.toLowerCase()))
      problems.set(
        name,
        `${name} is unknown: there are ${names.column}, ${names.duration} and ${names.mode}`,
      );
  }
  return {
    files: window('files'),
    log: window('log'),
    transactions: window('transactions'),
    cleansLog: cleansLog && cleansLog === 'true',
    rows: column && duration && { column, duration, text: deltaProperty(properties, names.duration)! },
    mode: oneOf(names.mode, 'enforce', 'report') ?? 'enforce',
    problems,
  };
}

/** The settings of a table from which something is about to be deleted. */
export function soundSettingsOf(table: Described): RetentionSettings {
  const settings = retentionSettingsOf(table);
  const [problem] = settings.problems.values();
  if (problem === undefined) return settings;
  throw new WeirError('INVALID_ARGUMENT', `Nothing is deleted while the table property ${problem}`, {
    suggestion: "Correct it in the table's properties (ALTER TABLE in SQL).",
  });
}

/** A fault that another engine left does not stand in the way of other changes. */
export function assertNoNewRetentionProblem(before: Described, after: Described): void {
  const known = new Set(retentionSettingsOf(before).problems.values());
  for (const problem of retentionSettingsOf(after).problems.values()) {
    if (!known.has(problem)) throw new WeirError('INVALID_ARGUMENT', `The table property ${problem}`);
  }
}
