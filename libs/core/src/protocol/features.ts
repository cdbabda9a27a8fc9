import { WeirError } from '#lib/errors';
import type { Field } from '#lib/expr';
import type { ProtocolAction } from '../log/actions.js';
import { displayUrl } from '../storage/location.js';
import { FEATURES, type TableDefinition } from './feature-table.js';

const READER_VERSION_WITH_FEATURES = 3;
const WRITER_VERSION_WITH_FEATURES = 7;

/** Those that the protocol lists, and those that an older version number implies. */
export function readerFeaturesOf({ minReaderVersion, readerFeatures = [] }: ProtocolAction): string[] {
  return [...new Set([...readerFeatures, ...(minReaderVersion === 2 ? ['columnMapping'] : [])])];
}

export function writerFeaturesOf({ minWriterVersion, writerFeatures = [] }: ProtocolAction): string[] {
  const implied = [...FEATURES]
    .filter(([, { since = Infinity }]) => since <= minWriterVersion)
    .map(([name]) => name);
  return [
    ...new Set([...writerFeatures, ...(minWriterVersion < WRITER_VERSION_WITH_FEATURES ? implied : [])]),
  ];
}

export function featuresOf(protocol: ProtocolAction): string[] {
  return [...new Set([...readerFeaturesOf(protocol), ...writerFeaturesOf(protocol)])].sort();
}

function listed(kind: string, names: readonly string[]): string {
  return `the ${kind} feature${names.length > 1 ? 's' : ''} ${names.join(', ')}`;
}

export function assertReadable(protocol: ProtocolAction, location: string): void {
  const { minReaderVersion } = protocol;
  const unreadable = readerFeaturesOf(protocol).filter((name) => FEATURES.get(name)?.read !== true);
  const needs = [
    ...(minReaderVersion > READER_VERSION_WITH_FEATURES ? [`reader version ${minReaderVersion}`] : []),
    ...(unreadable.length > 0 ? [listed('reader', unreadable)] : []),
  ];
  const table = `The table at ${displayUrl(location)}`;
  if (needs.length > 0) {
    throw new WeirError(
      'UNSUPPORTED_FEATURE',
      `${table} needs ${needs.join(' and ')}, which Weir does not support`,
    );
  }
  if (minReaderVersion === READER_VERSION_WITH_FEATURES && !protocol.readerFeatures) {
    throw new WeirError(
      'TABLE_DAMAGED',
      `${table} has reader version 3 but does not list its reader features`,
    );
  }
}

/** Refuses a table to which Weir cannot append correctly. */
export function assertWritable(table: TableDefinition & { readonly protocol: ProtocolAction }): void {
  const { minWriterVersion } = table.protocol;
  if (minWriterVersion > WRITER_VERSION_WITH_FEATURES) {
    throw new WeirError(
      'UNSUPPORTED_FEATURE',
      `Weir cannot write tables of writer version ${minWriterVersion}`,
    );
  }
  const unwritable = featuresOf(table.protocol).filter((name) => {
    const feature = FEATURES.get(name);
    return feature?.write === 'whileUnused' ? feature.isUsed?.(table) : feature?.write !== true;
  });
  if (unwritable.length > 0) {
    throw new WeirError(
      'UNSUPPORTED_FEATURE',
      `Weir cannot write tables with ${listed('writer', unwritable)}`,
    );
  }
}

/** The lowest protocol for a new table. Refuses what Weir could then not write. */
export function protocolFor(
  fields: readonly Field[],
  properties: ReadonlyMap<string, string>,
): ProtocolAction {
  const table = { fields, properties };
  const used = [...FEATURES].filter(([, feature]) => feature.isUsed?.(table));
  const forReaders = used.filter(([, feature]) => feature.read !== undefined).map(([name]) => name);
  const legacyVersion = Math.max(2, ...used.map(([, { since = Infinity }]) => since));
  const protocol: ProtocolAction = Number.isFinite(legacyVersion)
    ? { minReaderVersion: forReaders.length > 0 ? 2 : 1, minWriterVersion: legacyVersion }
    : {
        minReaderVersion: forReaders.length > 0 ? READER_VERSION_WITH_FEATURES : 1,
        minWriterVersion: WRITER_VERSION_WITH_FEATURES,
        ...(forReaders.length > 0 && { readerFeatures: forReaders }),
        writerFeatures: [...new Set(['appendOnly', 'invariants', ...used.map(([name]) => name)])],
      };
  assertWritable({ ...table, protocol });
  return protocol;
}
