import { didYouMean, WeirError } from '#lib/errors';

const BOOLEAN = { pattern: /^(true|false)$/i, wanted: 'true or false' };
const COUNT = { pattern: /^[1-9]\d{0,8}$/, wanted: 'a positive whole number' };
const TEXT = { pattern: /./, wanted: 'a text' };
const INTERVAL = {
  pattern: /^\s*(interval\s+)?(\d+\s+(week|day|hour|minute|second|millisecond|microsecond)s?\s*)+$/i,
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
    'delta.feature.changeDataFeed': { pattern: /^(true|supported|enabled)$/i, wanted: 'true' },
    'delta.isolationLevel': {
      pattern: /^(Write)?Serializable$/,
      wanted: 'Serializable or WriteSerializable',
    },
    'delta.logRetentionDuration': INTERVAL,
    'delta.randomPrefixLength': COUNT,
    'delta.randomizeFilePrefixes': BOOLEAN,
    'delta.setTransactionRetentionDuration': INTERVAL,
    'delta.targetFileSize': TEXT,
    'delta.tuneFileSizesForRewrites': BOOLEAN,
  }),
);
const SPELLINGS = new Map([...KNOWN.keys()].map((name) => [name.toLowerCase(), name]));
/** These do no harm, or belong to a feature, which the protocol's rules then judge. */
const OPEN_FAMILIES = /^delta\.(autoOptimize|constraints|governance|policy)\./i;

/** Delta's own properties in their usual spelling. A mistyped one would silently do nothing, so it is refused. */
export function checkedProperties(entries: Iterable<readonly [string, string]>): Map<string, string> {
  const properties = new Map<string, string>();
  for (const [key, value] of entries) {
    const name = SPELLINGS.get(key.toLowerCase()) ?? key;
    if (!KNOWN.has(name) && /^delta\./i.test(key) && !OPEN_FAMILIES.test(key)) {
      const suggestion = didYouMean(key, KNOWN.keys());
      throw new WeirError('INVALID_ARGUMENT', `Weir does not know the table property ${key}`, { suggestion });
    }
    const rule = KNOWN.get(name);
    if (typeof value !== 'string' || rule?.pattern.test(value) === false) {
      throw new WeirError('INVALID_ARGUMENT', `The table property ${name} must be ${(rule ?? TEXT).wanted}`);
    }
    if (name === 'delta.feature.changeDataFeed') properties.set('delta.enableChangeDataFeed', 'true');
    else properties.set(name, rule === BOOLEAN ? value.toLowerCase() : value);
  }
  return properties;
}
