import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { decimalType, type Field, Types } from '#lib/expr';
import type { CopyOptions } from '../../../index.js';
import { failureOf, field, ID } from '../../../read/tables.fixture.js';
import { dataFiles, read, useWriting } from '../../writing.fixture.js';

const { create, newPath } = useWriting();
const MAP = [ID, field('code', Types.string)];
const ROWS = [
  { id: 1, code: '007' },
  { id: 2, code: 'Müller, "M"' },
];
const LINES = ['id,code', '1,007', '2,"Müller, ""M"""'];
const CLEAN = `${LINES.join('\n')}\n`;

type Content = string | Buffer;
type Options = Record<string, string>;

async function copy(name: string, content: Content, fields: Field[], given: Options, more: CopyOptions = {}) {
  const [table, folder] = [await create(fields), newPath()];
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  const format = name.includes('.json') ? 'JSON' : 'CSV';
  const done = table.copyInto(folder, { format, formatOptions: new Map(Object.entries(given)), ...more });
  return { table, done };
}

async function rowsOf(name: string, content: Content, fields = MAP, given: Options = {}, more?: CopyOptions) {
  const { table, done } = await copy(name, content, fields, given, more);
  await done;
  return read(table);
}

async function refusalOf(name: string, content: Content, fields = MAP, given: Options = {}) {
  const { table, done } = await copy(name, content, fields, given);
  const { message } = await failureOf(done);
  expect([(await table.snapshot()).version, dataFiles(table)]).toEqual([0, []]);
  return message;
}

describe('CSV', () => {
  it.for<[string, Content, Options?]>([
    ['a clean file', CLEAN, { header: 'true' }],
    ['semicolons, a byte order mark and CRLF', '\ufeff"id";code\r\n1;007\r\n2;"Müller, ""M"""'],
    ['tabs, and a header in another case and order', ' Code \tID\n007\t1\n"Müller, ""M"""\t 2\n'],
    ['blank rows, mixed line ends and empty columns', `\n,,\n${LINES.join(',,\r\n\n  \n,,,,,\n')}\n\n`],
    ['a lone CR among CRLF', `${LINES[0]}\r\n${LINES[1]}\r${LINES[2]}\r\n`],
    ['no header', LINES.slice(1).join('\n'), { header: 'false' }],
    ['a title', `Who sees what\n${CLEAN}`, { skipRows: '1' }],
    ['Latin-1', Buffer.from(CLEAN, 'latin1'), { encoding: 'ISO-8859-1' }],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), { encoding: 'UTF-16' }],
    [
      "Spark's escapes",
      'id,code\n1,007 \n2,"Müller, \\"M\\""',
      { escape: '\\', ignoreTrailingWhiteSpace: 'true' },
    ],
  ])('reads %s', async ([, content, options]) => {
    expect(await rowsOf('map.csv', content, MAP, options)).toEqual(ROWS);
  });

  it.for<[Content, RegExp, Options?]>([
    [Buffer.from(CLEAN, 'latin1'), /the bytes are not UTF-8 text.*encoding/],
    ['\n1,007\n', /line 2, the first row names none of the columns/],
    [CLEAN, /line 1, the first row holds a column's name/, { header: 'false' }],
    [`${CLEAN}ID,code\n`, /line 4, the row repeats the names/],
    ['id,cod\n1,a', /line 1, cod is no column of the table/],
    ['id\n1', /line 1, the column code is missing/],
    ['id,code,Code\n1,a,b', /line 1, the column code is given twice/],
    ['id,code;x\n', /line 1, the first row has commas and semicolons/],
    ['id,code\n\n1,"a\n\nb"\n\nx,c\n', /line 7, the value of id is no BIGINT/],
    ['id,code\n1,a\r\n2,b\nx,c\r\n', /line 4, the value of id/],
    ['id,code\n1,a,b', /line 2, the row has more values/],
    ['id,code\n1,a\n2;b', /line 3, the row has fewer values/],
    ['id,code\n1,a\n2,"b\n3,c\n', /line 3, a quoted value is not closed/],
    ['id,code\n1,a\n"2,b\n3,c\n', /line 3, a quoted value is not closed/],
    ['id,code\n1,a\n2,b,"c\n', /line 3, /],
    ['id,code\n1,a\n"', /line 3, a quoted value is not closed/],
    ['id,code\n1,"a"b\n', /line 2, a quoted value/],
    ['id,code\n1,a\u00a0\n', /line 2, the value of code ends with a space/],
    ['id,code\n1.000,a\n', /line 2, the value of id is no BIGINT/],
    ['\n,\n', /there is no header and no row/],
  ])('refuses case %#, naming the file and the line', async ([content, message, options]) => {
    const refusal = await refusalOf('map.csv', content, MAP, options);
    expect(refusal).toMatch(message);
    expect(refusal).toContain('map.csv');
  });

  it("reads Excel's Western encoding, and refuses a cut gzip file", async () => {
    const content = Buffer.from('id,code\n1,\x80\n', 'latin1');
    expect(await rowsOf('a.csv', content, MAP, { encoding: 'windows-1252' })).toEqual([{ id: 1, code: '€' }]);
    expect(await refusalOf('a.csv.gz', gzipSync(CLEAN).subarray(0, -9))).toMatch(/not valid gzip/);
  });

  it('refuses a small gzip file that would fill the disk', async () => {
    const content = gzipSync(Buffer.alloc(2 ** 26 + 1, '\n'));
    expect(await refusalOf('a.csv.gz', content)).toMatch(/a\.csv\.gz, it unzips to more than 200 times/);
  });

  it('counts a CRLF once where it lies across two reads', async () => {
    const start = 'id,code\r\n1,'.padEnd(2 ** 16 - 1, 'a');
    expect(await refusalOf('a.csv', `${start}\r\nx,b\r\n`)).toMatch(/line 3, the value of id/);
  });

  it('refuses a total, and loads a row that only has that name', async () => {
    const start = 'code,id\na,1\nb,2\nTotal,';
    expect(await refusalOf('a.csv', `${start}3`)).toMatch(/line 4, the row is a total/);
    expect(await rowsOf('a.csv', `${start}4`)).toContainEqual({ id: 4, code: 'Total' });
  });

  const TYPED = [
    field('n', decimalType(8, 2)),
    field('x', Types.double),
    field('day', Types.date),
    field('at', Types.timestampNtz),
    field('ok', Types.boolean),
  ];
  const typed = (row: string) => `n;x;day;at;ok\n${row}\n`;

  it('reads numbers and times in the stated form', async () => {
    const plain = await rowsOf('a.csv', typed('1234.50;0.125;2024-02-01;2024-02-01 13:05:00;TRUE'), TYPED);
    expect(plain).toMatchObject([{ n: '1234.50', x: 0.125, day: '2024-02-01', ok: true }]);
    const options = { locale: 'de-DE', dateFormat: 'd.M.yyyy', timestampFormat: 'MM/dd/yyyy h:mm a' };
    const local = typed('1.234,5;0,125;1.2.2024;02/01/2024 1:05 PM;yes');
    expect(await rowsOf('a.csv', local, TYPED, options)).toEqual(plain);
    expect(await rowsOf('a.csv', typed(';-;"";;no'), TYPED, { nullValue: '-' })).toEqual([
      { n: null, x: null, day: null, at: null, ok: false },
    ]);
  });

  it.for<[string, RegExp, Options?]>([
    ['1,5;;;;', /n has a comma.*locale/],
    [';1.234;;;', /x has a point.*locale/],
    [';1.5;;;', /x is no DOUBLE/, { locale: 'de' }],
    ['0.125;;;;', /n has an exponent, or more decimal places/],
    [';;01/02/2024;;', /day does not say in which order.*dateFormat/],
    [';;01/02/24;;', /four digits/, { dateFormat: 'dd/MM/yyyy' }],
    [';;2024-02-01 10:00;;', /day has a time of day/],
    [';;;2024-02-01 10:00:00+02:00;', /at has a time zone/],
    [';;;;x', /ok is no BOOLEAN/],
    [';;;;', /needs a year, a month and a day/, { dateFormat: 'dd/mm/yyyy' }],
    [';;;;', /no format option heder.*header/, { heder: 'true' }],
    [';;;;', /encoding must name one/, { encoding: 'ANSI' }],
    [';;;;', /all rows or none/, { mode: 'DROPMALFORMED' }],
  ])('refuses %s', async ([row, message, options]) => {
    expect(await refusalOf('a.csv', typed(row), TYPED, options)).toMatch(message);
  });

  it('takes values from folders, adds text columns, and loads listed columns', async () => {
    const more = { evolveSchema: true };
    expect(
      await rowsOf('id=4/a*.csv.gz', gzipSync('code,note\n007,01'), MAP, { header: 'true' }, more),
    ).toEqual([{ id: 4, code: '007', note: '01' }]);
    expect(await rowsOf('a.csv', 'code\n\n"a\r\nb"\n', MAP, {}, { columns: ['code'] })).toEqual([
      { id: null, code: 'a\nb' },
    ]);
  });
});

describe('JSON', () => {
  it.for([
    ROWS.map((row) => JSON.stringify(row)).join('\r\n\r\n'),
    `\ufeff${JSON.stringify(ROWS, undefined, 2)}`,
    '{"Code ": "007", "ID": "1"} {\n"id": 2.0, "code": "Müller, \\"M\\""}',
  ])('reads form %#', async (content) => {
    expect(await rowsOf('map.json', content)).toEqual(ROWS);
  });

  const point = { kind: 'struct', fields: [field('x', Types.integer)] } as const;
  const NESTED = [
    ID,
    field('list', { kind: 'array', element: point, containsNull: true }),
    field('map', { kind: 'map', key: Types.string, value: Types.date, valueContainsNull: true }),
  ];

  it('reads nested values by their types', async () => {
    const content = '{"id":1,"list":[{"X":1},null,{}],"map":{"a":"2024-01-31"}}\n{"id":2,"list":null}';
    const [first, second] = await rowsOf('a.json', content, NESTED);
    expect(first!['list']).toEqual([{ x: 1 }, null, { x: null }]);
    expect(first!['map']).toEqual(new Map([['a', '2024-01-31']]));
    expect(second).toEqual({ id: 2, list: null, map: null });
    expect(await rowsOf('a.json', '[]')).toEqual([]);
  });

  it.for<[Content, RegExp, Field[]?]>([
    ['{"id":1,"code":"a"}\n\n{"id":}', /line 3, the text is not valid JSON/],
    ['[\n{"id":1,"code":"a"},\n{"id" 2}\n]', /line 3, the text is not valid JSON/],
    ['[{"id":1,"code":"a"}', /line 1, the text is not valid JSON/],
    ['[\n{"id":1,"code":"a"},\n\n{"id":1.5}\n]', /line 4, the value of id is no BIGINT/],
    ['{"id":1,"code":1.10}', /line 1, the value of code is a number whose digits would change/],
    ['{"id":9007199254740993.0,"code":"a"}', /id is a number whose digits would change/],
    ['{"id":1,"code":["a"]}', /code is no STRING/],
    ['{"id":1,"code":"a","CODE":"b"}', /code is given twice/],
    ['{"id":1,"code":"a"}\n{"id":2,"kode":"a"}', /line 2, kode is no column/],
    ['{"id":1}', /the column code is missing/],
    ['{"id":1,"code":"a"}\n7', /line 2, a record is not a JSON object/],
    [Buffer.from('\n{"id":1,"code":"ü"}', 'latin1'), /the bytes are not UTF-8 text/],
    ['{"id":1,"list":[{"y":1}],"map":{}}', /list.element has a key that is no field/, NESTED],
    ['{"id":1,"list":[],"map":{"a":"1/2/2024"}}', /map.value does not say in which order/, NESTED],
  ])('refuses case %#', async ([content, message, fields]) => {
    expect(await refusalOf('map.json', content, fields)).toMatch(message);
  });
});
