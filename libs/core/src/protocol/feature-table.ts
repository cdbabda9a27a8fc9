import type { DataType, Field } from '#lib/expr';
import { allFields, allTypes } from '../schema/nesting.js';

export interface TableDefinition {
  readonly fields: readonly Field[];
  readonly properties: ReadonlyMap<string, string>;
}

type Test = (table: TableDefinition) => boolean;

export interface Feature {
  /** Absent for a feature that asks nothing of readers. */
  readonly read?: boolean;
  /**
   * A protocol often names features that its table makes no use of. Where one of `existingRows` is used, rows
   * can be deleted and compacted, but not inserted or updated.
   */
  readonly write: boolean | 'whileUnused' | 'existingRows';
  /** The writer version that implies it, for features older than the feature lists. */
  readonly since?: number;
  readonly isUsed?: Test;
}

const property =
  (name: RegExp, value: RegExp = /^true$/i): Test =>
  ({ properties }) =>
    [...properties].some(([key, text]) => name.test(key) && value.test(text));

const columnMetadata =
  (name: RegExp): Test =>
  ({ fields }) =>
    allFields(fields).some(({ metadata = {} }) => Object.keys(metadata).some((key) => name.test(key)));

const columnType =
  (kind: DataType['kind']): Test =>
  ({ fields }) =>
    allTypes(fields).some((type) => type.kind === kind);

const ANY = /(?:)/;

/** Every table feature that Weir knows. Any other is refused by name. */
export const FEATURES: ReadonlyMap<string, Feature> = new Map(
  Object.entries<Feature>({
    appendOnly: { since: 2, write: true, isUsed: property(/^delta\.appendOnly$/i) },
    invariants: { since: 2, write: true, isUsed: columnMetadata(/^delta\.invariants$/) },
    checkConstraints: { since: 3, write: true, isUsed: property(/^delta\.constraints\./i, ANY) },
    changeDataFeed: { since: 4, write: true, isUsed: property(/^delta\.enableChangeDataFeed$/i) },
    generatedColumns: {
      since: 4,
      write: true,
      isUsed: columnMetadata(/^delta\.generationExpression$/),
    },
    columnMapping: {
      since: 5,
      read: true,
      write: true,
      isUsed: property(/^delta\.columnMapping\.mode$/i, /^(?!none$)/i),
    },
    identityColumns: { since: 6, write: 'existingRows', isUsed: columnMetadata(/^delta\.identity\./) },

    deletionVectors: { read: true, write: true, isUsed: property(/^delta\.enableDeletionVectors$/i) },
    timestampNtz: { read: true, write: true, isUsed: columnType('timestamp_ntz') },
    typeWidening: { read: true, write: true, isUsed: property(/^delta\.enableTypeWidening$/i) },
    'typeWidening-preview': { read: true, write: true },
    v2Checkpoint: { read: true, write: true, isUsed: property(/^delta\.checkpointPolicy$/i, /^v2$/i) },
    vacuumProtocolCheck: { read: true, write: true },
    variantType: { read: true, write: 'whileUnused', isUsed: columnType('variant') },
    'variantType-preview': { read: true, write: false },
    variantShredding: { read: true, write: false, isUsed: property(/^delta\.enableVariantShredding$/i) },
    'variantShredding-preview': { read: true, write: false },
    catalogManaged: { read: false, write: false },

    allowColumnDefaults: { write: 'existingRows', isUsed: columnMetadata(/^CURRENT_DEFAULT$/) },
    checkpointProtection: { write: true },
    clustering: { write: true },
    collations: { write: 'whileUnused', isUsed: columnMetadata(/^__COLLATIONS$/) },
    'collations-preview': { write: false },
    domainMetadata: { write: true },
    icebergCompatV1: { write: false, isUsed: property(/^delta\.enableIcebergCompatV1$/i) },
    icebergCompatV2: { write: false, isUsed: property(/^delta\.enableIcebergCompatV2$/i) },
    inCommitTimestamp: { write: true, isUsed: property(/^delta\.enableInCommitTimestamps$/i) },
    materializePartitionColumns: { write: false },
    rowTracking: { write: true, isUsed: property(/^delta\.enableRowTracking$/i) },
  }),
);
