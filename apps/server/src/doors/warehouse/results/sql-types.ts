import type { DataType } from '#lib/expr';

export interface SqlType {
  /** Hive's TTypeId. */
  readonly hive: number;
  /** As in java.sql.Types. */
  readonly jdbc: number;
  /** The most digits or characters. */
  readonly size?: number;
  readonly isNumeric?: true;
}

export const SQL_TYPES: Record<DataType['kind'], SqlType> = {
  void: { hive: 16, jdbc: 0 },
  boolean: { hive: 0, jdbc: 16, size: 1 },
  byte: { hive: 1, jdbc: -6, size: 3, isNumeric: true },
  short: { hive: 2, jdbc: 5, size: 5, isNumeric: true },
  integer: { hive: 3, jdbc: 4, size: 10, isNumeric: true },
  long: { hive: 4, jdbc: -5, size: 19, isNumeric: true },
  float: { hive: 5, jdbc: 6, size: 7, isNumeric: true },
  double: { hive: 6, jdbc: 8, size: 15, isNumeric: true },
  decimal: { hive: 15, jdbc: 3, size: 38, isNumeric: true },
  string: { hive: 7, jdbc: 12 },
  binary: { hive: 9, jdbc: -2 },
  date: { hive: 17, jdbc: 91, size: 10 },
  timestamp: { hive: 8, jdbc: 93, size: 26 },
  timestamp_ntz: { hive: 8, jdbc: 93, size: 26 },
  array: { hive: 10, jdbc: 2003 },
  map: { hive: 11, jdbc: 2000 },
  struct: { hive: 12, jdbc: 2002 },
  variant: { hive: 12, jdbc: 2002 },
};

export const sizeOf = (type: DataType): number | undefined =>
  type.kind === 'decimal' ? type.precision : SQL_TYPES[type.kind].size;

export const scaleOf = (type: DataType): number =>
  type.kind === 'decimal' ? type.scale : type.kind.startsWith('timestamp') ? 6 : 0;

export const radixOf = (type: DataType): number | null => (SQL_TYPES[type.kind].isNumeric ? 10 : null);
