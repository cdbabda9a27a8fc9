import fc from 'fast-check';
import {
  parseScalar,
  printLiteral,
  printType,
  Types,
  type DataType,
  type Field,
  type Scalar,
  type Value,
} from '#lib/expr';

const decimal = (precision: number, scale: number): DataType => ({ kind: 'decimal', precision, scale });

export const TEXTS = [
  '',
  ' ',
  'a',
  'A',
  'abc',
  ' a b ',
  'a,b,,c',
  'aaa',
  "it's",
  'a\\b',
  '%_',
  'a\0b',
  'a\nb',
  '\u00a0x\u00a0',
  'é',
  'e\u0301x',
  'ßİ',
  '😀a',
  '\uffff',
  '0',
  '1',
  '-1',
  ' 42\t',
  '+7',
  '007',
  '1.5',
  '-1.005',
  '.5',
  '5.',
  '1e3',
  '1.25e-2',
  '9.999e-2',
  '9e99',
  '1_000',
  '0x10',
  '128',
  '9223372036854775808',
  '99.995',
  'NaN',
  '-inf',
  'Infinity',
  '1e400',
  'true',
  ' No ',
  'epoch',
  'infinity',
  '9'.repeat(45),
  `0.${'3'.repeat(45)}`,
  '2024-02-29',
  '2023-02-29',
  '2024-1-2',
  '0000-01-01',
  '9999-12-31 23:59:59.999999',
  '2024-03-10T01:02:03Z',
  '2024-03-10 24:00:00',
  '2024-03-10 01:02:03.1234567+05:30',
  '2024-03-10 1:2',
  '2024-03-10 01:02:03-0800',
  '2024-03-10 01:02:03 UTC',
  '2024-03-10 junk',
];
const TIMES = [
  '1970-01-01',
  '1969-12-31 23:59:59.999999',
  '2024-02-29 12:34:56.5',
  '2024-01-31',
  '2021-01-03 23:00',
  '1582-10-10',
  '0001-01-01',
  '9999-12-31 23:59:59.999999',
  '-0044-03-15',
  '+12000-06-30',
];
const FLOATS = [
  '0',
  '-0',
  '1',
  '-1.5',
  '2.5',
  '0.1',
  '127.9',
  '-128.9',
  '16777217',
  '1e-40',
  '3.4e38',
  '9.223372036854775807e18',
  'NaN',
  'inf',
  '-inf',
];
const SMALL = ['0', '1', '-1', '2', '-3', '5', '12', '45', '127', '-128'];

const POOLS: readonly (readonly [string, DataType, readonly string[]])[] = [
  ['flag', Types.boolean, ['true', 'false']],
  ['tiny', Types.byte, SMALL],
  ['small', Types.short, [...SMALL, '32767', '-32768']],
  ['n', Types.integer, [...SMALL, '2024', '10001', '2147483647', '-2147483648']],
  ['big', Types.long, [...SMALL, '9007199254740993', '9223372036854775807', '-9223372036854775808']],
  ['single', Types.float, FLOATS],
  ['real', Types.double, [...FLOATS, '1.7e308', '5e-324']],
  ['price', decimal(10, 2), [...SMALL, '1.01', '-1.5', '0.05', '99999999.99']],
  ['share', decimal(3, 3), ['0', '0.5', '-0.005', '0.999']],
  [
    'wide',
    decimal(38, 18),
    [...SMALL, '0.000000000000000001', '-2.5', `${'9'.repeat(20)}.${'9'.repeat(18)}`],
  ],
  ['huge', decimal(38, 0), [...SMALL, '9'.repeat(38), `-${'9'.repeat(38)}`]],
  ['s', Types.string, TEXTS],
  ['other', Types.string, TEXTS],
  ['bytes', Types.binary, ['', 'a', 'é', '\0']],
  ['day', Types.date, [...TIMES, '+5000000-01-01']],
  ['at', Types.timestamp, TIMES],
  ['clock', Types.timestampNtz, TIMES],
];

export const FIELDS: Field[] = POOLS.map(([name, type]) => ({ name, type, nullable: true }));

const ROW_COUNT = 150;

/** Every column takes each of its values, and NULL, in an order of its own. */
const COLUMNS = new Map(
  POOLS.map(([name, type, texts], seed) => {
    const pool: Scalar[] = [
      null,
      ...texts.map((text) => parseScalar(type, text)!),
      ...(type.kind === 'binary' ? [Uint8Array.of(0xff)] : []),
    ];
    const cycled = Array.from({ length: ROW_COUNT }, (_, i) => pool[i % pool.length]!);
    return [name, fc.sample(fc.shuffledSubarray(cycled, { minLength: ROW_COUNT }), { seed, numRuns: 1 })[0]!];
  }),
);

export const ROWS = Array.from(
  { length: ROW_COUNT },
  (_, i) =>
    (path: readonly string[]): Value =>
      COLUMNS.get(path[0]!)![i]!,
);

export const CREATE_NASTY = [
  `CREATE TABLE nasty (${FIELDS.map(({ name, type }) => `"${name}" ${printType(type, 'duckdb')}`).join(', ')})`,
  `INSERT INTO nasty VALUES ${ROWS.map((row) => `(${FIELDS.map(({ name, type }) => printLiteral(type, row([name]) as Scalar, 'duckdb')).join(', ')})`).join(', ')}`,
];
