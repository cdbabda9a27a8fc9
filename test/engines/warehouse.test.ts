import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import {
  BIG_ROWS,
  ENDLESS,
  HTTP_PATH,
  installLakehouse,
  VISIBLE_PEOPLE,
} from '../warehouse/lakehouse.fixture.js';
import { runPython } from './tools/python.js';

const DECIMAL = '-1234567890123456789012345678.0123456789';
const typed = (zone: string): unknown[][] => [
  [
    ...`1 True -128 -32768 -9223372036854775808 1.5 nan -99.99 -12345678901234.5678 ${DECIMAL}`.split(' '),
    'né 🙂, more than twelve bytes',
    '00ff80',
    '1969-12-31',
    `2024-05-01 12:00:00.123456${zone}`,
    '1969-12-31 23:59:59.999999',
  ],
  ['2', ...Array(14).fill(null)],
];

let weir: TestWeir;
let got: Record<string, unknown>;

beforeAll(async () => {
  weir = await startWeir();
  await installLakehouse(weir);
  const { token } = await weir.as('ana');
  const input = { url: weir.url + HTTP_PATH, token, bigRows: BIG_ROWS, endless: ENDLESS };
  got = await runPython(join(import.meta.dirname, 'warehouse_clients.py'), input);
});

afterAll(() => weir.stop());

test.each(
  Object.entries({
    people: VISIBLE_PEOPLE,
    empty: [],
    typed: typed('+00:00'),
    'typed plain': typed(''),
    nested: [
      ['1', '[9007199254740993, None]', "[('a', 1), ('b', None)]", "{'tags': ['x', None]}"],
      ['2', null, null, null],
      ['3', '[]', '[]', "{'tags': None}"],
    ],
    'nested plain': [
      ['1', '[9007199254740993,null]', '{"a":1,"b":null}', '{"tags":["x",null]}'],
      ['2', null, null, null],
      ['3', '[]', '{}', '{"tags":null}'],
    ],
    positional: [
      [
        '9223372036854775807',
        DECIMAL,
        'inf',
        'True',
        null,
        "'; DROP TABLE people; --\\",
        '2024-02-29',
        '2024-05-01 12:00:00.000001+00:00',
        '[1, 2]',
      ],
    ],
    named: [],
    paged: true,
    session: [
      2,
      [
        [1, "it's"],
        [2, '?'],
      ],
    ],
    metadata: {
      catalogs: ['c'],
      schemas: [['s', 'c']],
      tables: [
        ['people', 'TABLE', 'Staff'],
        ['phones', 'VIEW', ''],
      ],
      views: ['phones'],
      columns: [
        ['people', 'id', 'BIGINT'],
        ['people', 'dept', 'STRING'],
        ['people', 'phone', 'STRING'],
        ['phones', 'id', 'BIGINT'],
        ['phones', 'phone', 'STRING'],
      ],
    },
    alchemy: {
      schemas: ['s'],
      tables: ['big', 'digits', 'nested', 'notes', 'people', 'typed'],
      views: ['phones'],
      has: [true, false, false],
      comment: 'Staff',
      columns: [
        ['id', 'BIGINT', false, null],
        ['dept', 'VARCHAR', true, null],
        ['phone', 'VARCHAR', true, 'At work'],
      ],
      types: ['NUMERIC(4, 2)', 'NUMERIC(18, 4)', 'NUMERIC(38, 10)'],
      selected: VISIBLE_PEOPLE.slice(1),
      grouped: [{ dept: 'A', n: 2 }],
      table: VISIBLE_PEOPLE.map(([id, , phone]) => [id, phone]),
    },
  }),
)('%s', (name, expected) => {
  expect(got[name]).toEqual(expected);
});

test.each([
  ['cancelled', /was cancelled.*SQLSTATE: HY008/],
  ['syntax', /line 1, column 8.*SQLSTATE: 42601/],
  ['hidden column', /UNKNOWN_COLUMN.*SQLSTATE: 42703/],
  ['hidden table', /TABLE_OR_VIEW_NOT_FOUND.*SQLSTATE: 42P01/],
  ['write', /MODIFY.*SQLSTATE: 42501/],
  ['zone', /Weir works in UTC/],
  ['hidden catalog', /NO_SUCH_CATALOG/],
  ['bad token', /UNAUTHENTICATED/],
])('error: %s', (name, message) => {
  expect(got[name]).toEqual({ error: expect.stringMatching(message) });
});

test('a SET lasts for the session', async () => {
  const [latest] = await weir.rows('DESCRIBE HISTORY c.s.notes LIMIT 1');
  expect(latest).toMatchObject({ operation: 'UPDATE', user_metadata: 'from python' });
});

test('the audit trail has the reads, the refusals and the cancellation', async () => {
  const trail = async (table: string) =>
    (await weir.rows(`SHOW AUDIT FOR TABLE ${table}`)).filter((row) => row['principal'] === 'ana');
  const record = (fields: object) =>
    expect.objectContaining({ door: 'warehouse', action: 'SELECT', ...fields });
  expect(await trail('c.s.people')).toContainEqual(
    record({ outcome: 'ALLOWED', rows: 2, statement: 'SELECT * FROM people ORDER BY id' }),
  );
  expect(await trail('c.private.plans')).toContainEqual(record({ outcome: 'DENIED' }));
  expect(await trail('c.s.big')).toContainEqual(record({ outcome: 'CANCELLED', statement: ENDLESS }));
});
