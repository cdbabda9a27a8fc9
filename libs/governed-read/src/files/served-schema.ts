import {
  type FieldIds,
  type FileLabels,
  formatPartitionValue,
  type FileSlice,
  type NamedExpr,
  type Snapshot,
} from '#lib/core';
import { WeirError } from '#lib/errors';
import type { DataType, Field } from '#lib/expr';
import type { ViewColumn } from '#lib/policy';

export type PartitionValues = Readonly<Record<string, string | null>>;

/** The only columns that files are to hold, partition columns too, each with the ids for its footer. */
export type FileLayout = ReadonlyMap<string, FieldIds>;

/** The governed columns as those of a plain Delta table, with no column mapping and no rules for writers. */
export class ServedSchema {
  readonly fields: readonly Field[];
  /** A masked partition column is not among them: it is stored, masked, in the files. */
  readonly partitionFields: readonly Field[];
  /** What each file holds. */
  readonly storedFields: readonly Field[];
  readonly storedView: readonly NamedExpr[];
  /** The stored columns that the reader sees as they are, with the source's metadata. */
  readonly unmaskedFields: readonly Field[];
  /** They are all the source's columns, each as it is. */
  readonly isUnchanged: boolean;
  /** The layout leaves out a column that files would otherwise store, so they are built apart. */
  readonly isNarrowed: boolean;
  private readonly sourcePartitions: readonly string[];

  constructor(
    fullName: string,
    view: readonly ViewColumn[],
    snapshot: Pick<Snapshot, 'fields' | 'partitionColumns'>,
    /** For Iceberg. */
    readonly layout?: FileLayout,
  ) {
    const columns = view.filter(
      ({ field }) => field.type.kind !== 'void' && (layout?.has(field.name) ?? true),
    );
    if (columns.length === 0) {
      throw new WeirError('PERMISSION_DENIED', `Every column of ${fullName} is hidden`);
    }
    this.isUnchanged =
      !layout && view.length === snapshot.fields.length && !view.some(({ masked }) => masked);
    this.sourcePartitions = snapshot.partitionColumns;
    const partitions = this.sourcePartitions.flatMap((name) =>
      columns.filter(({ field, masked }) => field.name === name && !masked),
    );
    const others = columns.filter((column) => !partitions.includes(column));
    // A Parquet file needs a column.
    const stored = others.length > 0 ? others : columns;
    const given = layout || others.length > 0 ? partitions : [];
    this.isNarrowed = view.some(
      ({ field, masked }) =>
        field.type.kind !== 'void' &&
        layout?.has(field.name) === false &&
        (masked || !this.sourcePartitions.includes(field.name)),
    );
    this.fields = columns.map(({ field }) => plainField(field));
    this.partitionFields = given.map(({ field }) => plainField(field));
    this.storedFields = stored.map(({ field }) => plainField(field));
    this.storedView = stored.map(({ field, expr }) => ({ name: field.name, expr }));
    const unmasked = new Set(
      stored.filter((column) => !column.masked && !given.includes(column)).map(({ field }) => field.name),
    );
    this.unmaskedFields = snapshot.fields.filter(({ name }) => unmasked.has(name));
  }

  /** The Delta table features that the types need. */
  get features(): string[] {
    const kinds = new Set(this.fields.flatMap(({ type }) => kindsIn(type)));
    return [
      ...(kinds.has('timestamp_ntz') ? ['timestampNtz'] : []),
      ...(kinds.has('variant') ? ['variantType'] : []),
    ];
  }

  /** What the layout adds to a built file. */
  labelsOf({ given }: FileSlice): FileLabels | undefined {
    if (!this.layout) return undefined;
    const constants = this.partitionFields
      .filter(({ name }) => !this.storedFields.some((field) => field.name === name))
      .map(({ name, type }) => ({ name, type, value: given[this.sourcePartitions.indexOf(name)] ?? null }));
    return { constants, fieldIds: this.layout };
  }

  partitionValuesOf({ given }: FileSlice): PartitionValues {
    return Object.fromEntries(
      this.partitionFields.map(({ name, type }) => [
        name,
        formatPartitionValue(type, given[this.sourcePartitions.indexOf(name)] ?? null),
      ]),
    );
  }
}

/** Other metadata, such as a generation expression, can name hidden columns and quote values. */
function plainField({ name, type, metadata }: Field): Field {
  const comment = metadata?.['comment'];
  return {
    name,
    type: plainType(type),
    nullable: true,
    metadata: typeof comment === 'string' ? { comment } : {},
  };
}

function plainType(type: DataType): DataType {
  if (type.kind === 'struct') return { kind: 'struct', fields: type.fields.map(plainField) };
  if (type.kind === 'array') return { kind: 'array', element: plainType(type.element), containsNull: true };
  if (type.kind !== 'map') return type;
  return { kind: 'map', key: plainType(type.key), value: plainType(type.value), valueContainsNull: true };
}

function kindsIn(type: DataType): DataType['kind'][] {
  if (type.kind === 'struct') return type.fields.flatMap((field) => kindsIn(field.type));
  if (type.kind === 'array') return kindsIn(type.element);
  return type.kind === 'map' ? [...kindsIn(type.key), ...kindsIn(type.value)] : [type.kind];
}
