import {
  cast,
  evaluate,
  type Field,
  literal,
  parseScalar,
  printLiteral,
  type Scalar,
  typeName,
  Types,
} from '#lib/expr';
import { formatPartitionValue } from '../../libs/core/src/schema/partition-value.js';
import { FIELDS, ROWS } from '../language/nasty-table.fixture.js';
import { looseStatistics, type Pick } from './loose-statistics.fixture.js';

const LONG_TEXT = 'x'.repeat(31);
/** Neighbours that differ only in what statistics lose. */
const NEAR_MISSES: Record<string, string[]> = {
  s: [`${LONG_TEXT}a`, `${LONG_TEXT}ab`, `${LONG_TEXT}a😀`, `${LONG_TEXT}😀z`, 'ab', 'ab?', '\u{10FFFF}'],
  big: ['9007199254740992', '9007199254740994', '9223372036854775806'],
  wide: ['1.000000000000000001', '0.999999999999999999'],
  huge: [`${'9'.repeat(37)}8`],
  at: ['2024-01-31 00:00:00.000999', '1969-12-31 23:59:59.9995', '1970-01-01 00:00:00.000001'],
  clock: ['2024-01-31 00:00:00.000001', '2024-02-29 12:34:56.5007'],
};
/** Columns whose older files may hold the type, and the values, of a narrower column. */
const WIDENED_FROM: Record<string, string[]> = {
  big: ['tiny', 'n'],
  real: ['single', 'n'],
  wide: ['price', 'big'],
  clock: ['day'],
};

const fieldNamed = (name: string) => FIELDS.find((field) => field.name === name)!;

const POOLS = new Map(
  FIELDS.map(({ name, type }) => {
    const values = [
      ...new Set(ROWS.map((row) => row([name]) as Scalar)),
      ...(NEAR_MISSES[name] ?? []).map((text) => parseScalar(type, text)!),
    ];
    // No timestamp can hold such a date.
    return [name, values.filter((value) => name !== 'day' || ((value as bigint) ?? 0n) < 100_000_000n)];
  }),
);

export interface RandomFile {
  readonly partitionValues: Record<string, string | null>;
  readonly stats: string | undefined;
  /** The live rows, in the table's current types. */
  readonly rows: readonly Record<string, Scalar>[];
}

function randomFile(partitionColumns: readonly string[], prefixLength: number, pick: Pick): RandomFile {
  const [live, deleted] = [pick([1, 1, 2, 3]), pick([0, 0, 0, 1])];
  const rows = Array.from({ length: live }, (): Record<string, Scalar> => ({}));
  const partitionValues: RandomFile['partitionValues'] = {};
  const stored = FIELDS.flatMap(({ name, type }) => {
    if (partitionColumns.includes(name)) {
      const value = pick(POOLS.get(name)!.filter((candidate) => candidate !== ''));
      partitionValues[name] = formatPartitionValue(type, value) ?? pick([null, '']);
      for (const row of rows) row[name] = value;
      return [];
    }
    const source = fieldNamed(pick([name, name, ...(WIDENED_FROM[name] ?? [])]));
    const pool = POOLS.get(source.name)!;
    const few = [pick(pool), pick(pool), pick([pick(pool), null])];
    const values = Array.from({ length: live + deleted }, () => pick(few));
    for (const [index, row] of rows.entries()) {
      const value = values[index]!;
      const widened =
        source.name === name || value === null ? undefined : cast(literal(source.type, value), type);
      // A cast to a timestamp gives NULL outside the years 1 to 9999, and reading a widened file does not.
      if (widened && name === 'clock') row[name] = (value as bigint) * 86_400_000_000n;
      else row[name] = widened ? (evaluate(widened, () => null) as Scalar) : value;
    }
    return [{ name, type: source.type, values }];
  });
  return { partitionValues, rows, stats: looseStatistics(stored, { prefixLength, isTight: !deleted }, pick) };
}

export function randomTable(fileCount: number, pick: Pick) {
  const candidates = FIELDS.filter(({ type }) => type.kind !== 'binary').map(({ name }) => name);
  const partitionColumns = [...new Set([pick(candidates), pick(candidates)])].slice(0, pick([0, 1, 2]));
  const prefixLength = pick([32, 32, 2]);
  return {
    partitionColumns,
    configuration: prefixLength === 32 ? {} : { 'delta.dataSkippingStringPrefixLength': `${prefixLength}` },
    files: Array.from({ length: fileCount }, () => randomFile(partitionColumns, prefixLength, pick)),
  };
}

function randomTest({ name, type }: Field, pick: Pick): string {
  const constant = (of = name) => printLiteral(fieldNamed(of).type, pick(POOLS.get(of)!), 'spark');
  const operator = () => pick(['=', '<>', '<', '<=', '>', '>=', '<=>']);
  const isTime = /date|timestamp/.test(type.kind);
  const isNumber = !isTime && !['string', 'binary', 'boolean'].includes(type.kind);
  const relative = fieldNamed(
    pick(isTime ? ['day', 'at', 'clock'] : ['tiny', 'big', 'single', 'real', 'price', 'wide']),
  );
  const prefix = () => [...String(pick(POOLS.get('s')!))].slice(0, pick([0, 1, 2, 32, 33])).join('');
  const text = (value: string) => printLiteral(Types.string, value, 'spark');
  return pick([
    () => `${name} ${operator()} ${constant()}`,
    () => `${constant()} ${operator()} ${name}`,
    () => `${name} IS ${pick(['', 'NOT '])}NULL`,
    () => `${name} ${pick(['', 'NOT '])}IN (${constant()}, ${constant()}, ${constant()})`,
    () => `${name} BETWEEN ${constant()} AND ${constant()}`,
    ...(isTime || isNumber
      ? [
          () => `${name} ${operator()} ${constant(relative.name)}`,
          () => `CAST(${name} AS ${typeName(relative.type)}) ${operator()} ${constant(relative.name)}`,
          () => `CAST(${name} AS ${typeName(relative.type)}) IS NULL`,
        ]
      : []),
    ...(type.kind === 'string'
      ? [
          () => `startswith(${name}, ${text(prefix())})`,
          () => `${name} LIKE ${text(prefix().replace(/[\\%_]/g, '\\$&') + pick(['%', '_', '%a', '']))}`,
        ]
      : []),
  ])();
}

/** A condition of the kinds that statistics can decide, with constants on and beside the stored values. */
export function randomCondition(depth: number, pick: Pick): string {
  const inner = () => `(${randomCondition(depth - 1, pick)})`;
  const test = () => randomTest(pick(FIELDS), pick);
  if (depth === 0) return test();
  return pick([
    test,
    test,
    () => `NOT ${inner()}`,
    () => `${inner()} ${pick(['AND', 'OR'])} ${inner()}`,
    () => `${inner()} IS ${pick(['NULL', 'TRUE', 'NOT TRUE', 'FALSE', 'NOT FALSE'])}`,
    () => pick([`coalesce(${inner()}, ${inner()})`, `if(${inner()}, ${inner()}, ${inner()})`]),
  ])();
}
