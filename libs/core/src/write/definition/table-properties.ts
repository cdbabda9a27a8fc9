import { didYouMean, WeirError } from '#lib/errors';
import { FEATURES } from '../../protocol/feature-table.js';
import { deltaProperty } from '../../schema/table-schema.js';
import { INTERVAL_PATTERN } from './interval.js';

const SIZE = /^([1-9]\d{0,11})\s*([kmg]?)b?$/i;
const DEFAULT_FILE_BYTES = 256 * 2 ** 20;

const BOOLEAN = { pattern: /^(true|false)$/i, wanted: 'true or false' };
const COUNT = { pattern: /^[1-9]\d{0,8}$/, wanted: 'a positive whole number' };
const SUPPORTED = { pattern: /^(true|supported|enabled)$/i, wanted: 'true or supported' };
const TEXT = { pattern: /./, wanted: 'a text' };
const INTERVAL = {
  pattern: INTERVAL_PATTERN,
  wanted: "an interval such as 'interval 30 days', without months or years",
};

const KNOWN = new Map(
  Object.entries({
    'delta.appendOnly': BOOLEAN,
    'delta.checkpoint.writeStatsAsJson': BOOLEAN,
    'delta.checkpoint.writeStatsAsStruct': BOOLEAN,
    'delta.checkpointInterval': COUNT,
    'delta.checkpointPolicy': { pattern: /^(classic|v2)$/, wanted: 'classic or v2' },
    'delta.checkpointRetentionDuration': INTERVAL,
    'delta.columnMapping.mode': { pattern: /^(none|name|id)$/, wanted: 'none, name or id' },
    'delta.dataSkippingNumIndexedCols': {
      pattern: /^(-1|\d{1,9})$/,
      wanted: 'a whole number, or -1 for all',
    },
    'delta.dataSkippingStatsColumns': TEXT,
    'delta.deletedFileRetentionDuration': INTERVAL,
    'delta.enableChangeDataFeed': BOOLEAN,
    'delta.enableDeletionVectors': BOOLEAN,
    'delta.enableExpiredLogCleanup': BOOLEAN,
    'delta.enableIcebergCompatV1': BOOLEAN,
    'delta.enableIcebergCompatV2': BOOLEAN,
    'delta.enableInCommitTimestamps': BOOLEAN,
    'delta.enableRowTracking': BOOLEAN,
    'delta.enableTypeWidening': BOOLEAN,
    'delta.enableVariantShredding': BOOLEAN,
    'delta.feature.changeDataFeed': SUPPORTED,
    'delta.isolationLevel': {
      pattern: /^(Write)?Serializable$/,
      wanted: 'Serializable or WriteSerializable',
    },
    'delta.logRetentionDuration': INTERVAL,
    'delta.minReaderVersion': { pattern: /^[1-3]$/, wanted: '1, 2 or 3' },
    'delta.minWriterVersion': { pattern: /^[1-7]$/, wanted: 'a whole number from 1 to 7' },
    'delta.randomPrefixLength': COUNT,
    'delta.randomizeFilePrefixes': BOOLEAN,
    'delta.setTransactionRetentionDuration': INTERVAL,
    'delta.targetFileSize': { pattern: SIZE, wanted: "a size such as '128mb'" },
    'delta.tuneFileSizesForRewrites': BOOLEAN,
  }),
);
const SPELLINGS = new Map([...KNOWN.keys()].map((name) => [name.toLowerCase(), name]));
const HARMLESS = /^delta\.(autoOptimize|governance|policy)\./i;
const CONSTRAINT = /^delta\.constraints\./i;
const FEATURE = /^delta\.feature\.(.+)$/i;

export type Properties = ReadonlyMap<string, string> | Readonly<Record<string, string>>;

export interface CheckedProperties {
  /** Delta's own are in their usual spelling. */
  readonly properties: Map<string, string>;
  /** Asked for by properties that belong in the protocol, and are not stored. */
  readonly features: string[];
}

/** A mistyped property of Delta's would silently do nothing, so it is refused. */
export function checkedProperties(given: Properties = {}): CheckedProperties {
  const properties = new Map<string, string>();
  const features: string[] = [];
  for (const [key, value] of given instanceof Map ? given : Object.entries(given)) {
    const name = SPELLINGS.get(key.toLowerCase()) ?? key;
    const feature = KNOWN.has(name) ? undefined : FEATURE.exec(name)?.[1];
    if (
      !KNOWN.has(name) &&
      !feature &&
      /^delta\./i.test(key) &&
      !HARMLESS.test(key) &&
      !CONSTRAINT.test(key)
    ) {
      const suggestion = didYouMean(key, KNOWN.keys());
      throw new WeirError('INVALID_ARGUMENT', `Weir does not know the table property ${key}`, { suggestion });
    }
    const rule = feature ? SUPPORTED : KNOWN.get(name);
    if (typeof value !== 'string' || rule?.pattern.test(value) === false) {
      throw new WeirError('INVALID_ARGUMENT', `The table property ${name} must be ${(rule ?? TEXT).wanted}`);
    }
    if (feature) features.push(featureNamed(feature));
    else if (name === 'delta.feature.changeDataFeed') properties.set('delta.enableChangeDataFeed', 'true');
    else if (name === 'delta.minReaderVersion') features.push(...(value === '2' ? ['columnMapping'] : []));
    else if (name === 'delta.minWriterVersion') features.push(...featuresSince(Number(value)));
    else properties.set(name, rule === BOOLEAN ? value.toLowerCase() : value);
  }
  return { properties, features };
}

function featureNamed(given: string): string {
  const name = [...FEATURES.keys()].find((known) => known.toLowerCase() === given.toLowerCase());
  if (name !== undefined) return name;
  throw new WeirError('UNSUPPORTED_FEATURE', `Weir does not know the table feature ${given}`, {
    suggestion: didYouMean(given, FEATURES.keys()),
  });
}

function featuresSince(writerVersion: number): string[] {
  return [...FEATURES].filter(([, { since }]) => since === writerVersion).map(([name]) => name);
}

/** For the properties that are kept although Weir does not act on them. */
export function propertyWarnings(names: Iterable<string>): string[] {
  return [...names]
    .filter((name) => HARMLESS.test(name) && name.toLowerCase() !== 'delta.policy.dataclassification')
    .map((name) => `The table property ${name} is kept, but has no effect in Weir.`);
}

export function isOn(properties: ReadonlyMap<string, string>, name: string): boolean {
  return deltaProperty(properties, name)?.toLowerCase() === 'true';
}

/** Sets or removes a property, with any other spelling of it that Spark would take for the same. */
export function putProperty(properties: Map<string, string>, name: string, value: string | undefined): void {
  const isDeltas = /^delta\./i.test(name);
  for (const key of properties.keys()) {
    if (isDeltas && key !== name && key.toLowerCase() === name.toLowerCase()) properties.delete(key);
  }
  if (value === undefined) properties.delete(name);
  else properties.set(name, value);
}

export function targetFileBytesOf(properties: ReadonlyMap<string, string>): number {
  const [, count, unit = ''] = SIZE.exec(deltaProperty(properties, 'delta.targetFileSize') ?? '') ?? [];
  return count ? Number(count) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase()) : DEFAULT_FILE_BYTES;
}
