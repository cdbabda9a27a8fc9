// Lets a client that plans for itself skip whole manifests. The files hold their partition values all the same.
import { compareScalars, type DataType, parseScalar } from '#lib/expr';
import type { ServedFile } from '../served-file.js';
import type { ServedTable } from '../served-table.js';
import { boundBytes } from './file-bounds.js';
import { icebergSchemaOf, type NumberedField } from './iceberg-schema.js';

const FIRST_FIELD_ID = 1000;
/** The bounds of files serve for the other types. */
const AVRO_TYPES: Partial<Record<DataType['kind'], unknown>> = {
  byte: 'int',
  short: 'int',
  integer: 'int',
  long: 'long',
  string: 'string',
  date: { type: 'int', logicalType: 'date' },
};

type Value = bigint | string;

/** A file, with a value for each field of a spec. */
export interface PartitionedFile {
  readonly file: ServedFile;
  readonly values: readonly Value[];
}

export class PartitionSpec {
  static readonly NONE = new PartitionSpec([]);

  private constructor(private readonly columns: readonly NumberedField[]) {}

  static of(table: ServedTable): PartitionSpec {
    const { columns } = icebergSchemaOf(table);
    return new PartitionSpec(
      table.schema.partitionFields
        .filter(({ type }) => type.kind in AVRO_TYPES)
        .map(({ name }) => columns.find((column) => column.name === name)!),
    );
  }

  get isEmpty(): boolean {
    return this.columns.length === 0;
  }

  get id(): number {
    return this.isEmpty ? 0 : 1;
  }

  get lastFieldId(): number {
    return FIRST_FIELD_ID + this.columns.length - 1;
  }

  get fields(): object[] {
    return this.columns.map(({ id, name }, at) => ({
      name,
      transform: 'identity',
      'source-id': id,
      'field-id': FIRST_FIELD_ID + at,
    }));
  }

  /** Readers go by the ids. Avro allows few names. */
  get avroFields(): { id: number; name: string; type: unknown }[] {
    return this.columns.map(({ type }, at) => ({
      id: FIRST_FIELD_ID + at,
      name: `p${at}`,
      type: AVRO_TYPES[type.kind],
    }));
  }

  /** PyIceberg fails on comparing a NULL partition value, so a file with one is served without a partition. */
  fits({ partitionValues }: ServedFile): boolean {
    return !this.isEmpty && this.columns.every(({ name }) => typeof partitionValues[name] === 'string');
  }

  /** Files that fit, by their values, and otherwise in the given order. */
  sorted(files: readonly ServedFile[]): PartitionedFile[] {
    const valuesOf = ({ partitionValues }: ServedFile): Value[] =>
      this.columns.map(({ name, type }) => parseScalar(type, partitionValues[name]!) as Value);
    const compare = (a: PartitionedFile, b: PartitionedFile): number =>
      this.columns.reduce(
        (order, { type }, at) => order || compareScalars(type, a.values[at]!, b.values[at]!),
        0,
      );
    return files.map((file) => ({ file, values: valuesOf(file) })).sort(compare);
  }

  recordOf(values: readonly Value[]): object {
    return Object.fromEntries(
      values.map((value, at) => [
        `p${at}`,
        typeof value === 'bigint' && this.columns[at]!.type.kind !== 'long' ? Number(value) : value,
      ]),
    );
  }

  summariesOf(files: readonly PartitionedFile[]): object[] {
    return this.columns.map(({ type }, at) => {
      const sorted = files.map(({ values }) => values[at]!).sort((a, b) => compareScalars(type, a, b));
      return {
        contains_null: false,
        lower_bound: boundBytes(type, sorted[0]!),
        upper_bound: boundBytes(type, sorted.at(-1)!),
      };
    });
  }
}
