import { WeirError } from '#lib/errors';
import type { Field } from '#lib/expr';
import { displayUrl } from '#lib/storage';
import type { ProtocolAction } from '../log/actions.js';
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
  // A feature that readers need counts on whichever list its writer put it.
  const forReaders = [...readerFeaturesOf(protocol), ...writerFeaturesOf(protocol).filter(isForReaders)];
  const unreadable = [...new Set(forReaders)].filter((name) => FEATURES.get(name)?.read !== true);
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

/** Refuses a table that Weir cannot write correctly. `newRows` is false where no row is inserted or updated. */
export function assertWritable(
  table: TableDefinition & { readonly protocol: ProtocolAction },
  { newRows = true } = {},
): void {
  const { minWriterVersion } = table.protocol;
  if (minWriterVersion > WRITER_VERSION_WITH_FEATURES) {
    throw new WeirError(
      'UNSUPPORTED_FEATURE',
      `Weir cannot write tables of writer version ${minWriterVersion}`,
      { public: true },
    );
  }
  const unwritable = featuresOf(table.protocol).filter((name) => {
    const { write = false, isUsed } = FEATURES.get(name) ?? {};
    if (typeof write === 'boolean') return !write;
    return (newRows || write === 'whileUnused') && isUsed?.(table);
  });
  if (unwritable.length > 0) {
    throw new WeirError(
      'UNSUPPORTED_FEATURE',
      `Weir cannot write tables with ${listed('writer', unwritable)}`,
      { public: true },
    );
  }
}

/** A feature that Weir does not know may need files that it would take for unused. */
export function assertMayDeleteFiles(protocol: ProtocolAction): void {
  const unknown = featuresOf(protocol).filter((name) => !FEATURES.has(name));
  if (unknown.length === 0 && protocol.minWriterVersion <= WRITER_VERSION_WITH_FEATURES) return;
  const what = unknown.length > 0 ? listed('writer', unknown) : `writer version ${protocol.minWriterVersion}`;
  throw new WeirError('UNSUPPORTED_FEATURE', `Weir deletes nothing from tables with ${what}`, {
    public: true,
  });
}

const LOWEST: ProtocolAction = { minReaderVersion: 1, minWriterVersion: 2 };
const NEED_DOMAINS = ['rowTracking', 'clustering'];

const isForReaders = (name: string): boolean => FEATURES.get(name)?.read !== undefined;

/** An old writer version can imply column mapping while the reader version does not. */
export function supports(protocol: ProtocolAction, name: string): boolean {
  const has = (names: string[]): boolean => names.includes(name) || names.includes(`${name}-preview`);
  return has(writerFeaturesOf(protocol)) && (!isForReaders(name) || has(readerFeaturesOf(protocol)));
}

/** The lowest protocol that serves the table and the `requested` features, and is no lower than `current`. */
export function protocolFor(
  fields: readonly Field[],
  properties: ReadonlyMap<string, string>,
  current = LOWEST,
  requested: readonly string[] = [],
): ProtocolAction {
  const used = [...FEATURES].filter(([, { isUsed }]) => isUsed?.({ fields, properties }));
  const wanted = [...used.map(([name]) => name), ...requested];
  if (wanted.some((name) => NEED_DOMAINS.includes(name))) wanted.push('domainMetadata');
  const missing = wanted.filter((name) => !supports(current, name));
  if (missing.length === 0) return current;

  const forReaders = missing.filter(isForReaders);
  const versions = missing.map((name) => FEATURES.get(name)?.since ?? WRITER_VERSION_WITH_FEATURES);
  const minWriterVersion = Math.max(current.minWriterVersion, ...versions);
  if (minWriterVersion < WRITER_VERSION_WITH_FEATURES) {
    return { minReaderVersion: forReaders.length > 0 ? 2 : current.minReaderVersion, minWriterVersion };
  }
  const kept = featuresOf(current).filter((name) => current.writerFeatures ?? supports(current, name));
  const minReaderVersion = forReaders.length > 0 ? READER_VERSION_WITH_FEATURES : current.minReaderVersion;
  return {
    minReaderVersion,
    minWriterVersion,
    ...(minReaderVersion === READER_VERSION_WITH_FEATURES && {
      readerFeatures: [...new Set([...readerFeaturesOf(current), ...forReaders])],
    }),
    writerFeatures: [...new Set([...kept, ...missing])],
  };
}
