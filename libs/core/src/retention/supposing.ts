import { WeirError } from '#lib/errors';
import { Snapshot } from '../snapshot/snapshot.js';
import { assertNoNewRetentionProblem, FLOOR_MARKS, RETENTION_PROPERTIES } from './settings.js';

export interface RetentionChange {
  readonly set: ReadonlyMap<string, string>;
  readonly unset: readonly string[];
}

const MARKS = new Map<string, string>([
  [RETENTION_PROPERTIES.files, FLOOR_MARKS.files],
  [RETENTION_PROPERTIES.log, FLOOR_MARKS.log],
]);

/** The same version under other retention properties. It is only for counting what they would delete. */
export function supposingRetention(snapshot: Snapshot, { set, unset }: RetentionChange): Snapshot {
  const properties = new Map(snapshot.properties);
  const changes = [...unset.map((name) => [name, undefined] as const), ...set];
  for (const [given, value] of changes) {
    const isIt = (key: string): boolean => key.toLowerCase() === given.toLowerCase();
    const name = Object.values(RETENTION_PROPERTIES).find(isIt);
    if (!name) throw new WeirError('INVALID_ARGUMENT', `${given.slice(0, 100)} is not a retention property`);
    for (const key of properties.keys()) if (isIt(key) || key === MARKS.get(name)) properties.delete(key);
    if (value !== undefined) properties.set(name, value);
  }
  const { table, state, fields, columnMapping, partitionFields, timestamp } = snapshot;
  assertNoNewRetentionProblem(snapshot, { fields, properties });
  return new Snapshot(table, state, { fields, columnMapping, partitionFields, properties }, timestamp);
}
