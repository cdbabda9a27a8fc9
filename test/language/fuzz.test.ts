import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describe, digest, print, printLiteral, printType, quoteName, simplify, Types } from '#lib/expr';
import { bound, refusalOf, SCOPE } from './compile.fixture.js';
import { useDuckDb } from './duckdb.fixture.js';
import { functionNames } from '../../libs/expr/src/check/call.js';

const effort = Number(process.env.WEIR_TEST_EFFORT ?? 1);
const columns = SCOPE.fields.map(
  ({ name, type }) => `${quoteName(name, 'duckdb')} ${printType(type, 'duckdb')}`,
);
const duckdb = useDuckDb(
  `CREATE TABLE t (${columns.join(', ')})`,
  `INSERT INTO t VALUES (-1, 0, 'aé', 1.5, 0.5, 2, '2024-01-01', '2024-01-01', TRUE, {'city': 'x', 'zip': 1}, [1], MAP {'a': 'b'}, '')`,
);

async function expectRefusedOrRuns(text: string) {
  if (refusalOf(() => bound(text)) !== 'accepted') return;
  for (const expr of [bound(text), simplify(bound(text))]) {
    expect([describe(expr), digest(expr), print(expr, 'spark'), print(expr, 'trino')].join()).not.toContain(
      'undefined',
    );
    expect((await duckdb.values(expr, 'FROM t')).values).toHaveLength(1);
  }
}

test('any call, however ill typed, is refused with a typed error or runs on DuckDB', async () => {
  const operand = fc.constantFrom(
    ...'id big dept price ratio day at flag home codes notes NULL NULL 0 1 -1 256 1.5 now() array(NULL) array(home)'.split(
      ' ',
    ),
    "''",
    "'a'",
    "'(a)'",
    "'day'",
    "'2024-01-01'",
    "X'ff'",
    'INTERVAL 1 DAY',
    "current_user_attribute('unset')",
  );
  const call = fc
    .tuple(fc.constantFrom(...functionNames()), fc.array(operand, { maxLength: 3 }))
    .map(([name, args]) => `${name}(${args.join(', ')})`);
  const operator = fc.constantFrom('+', '-', '/', '%', '||', '=', '<=>', 'LIKE', 'AND', 'DIV');
  const operation = fc.tuple(operand, operator, operand).map((parts) => parts.join(' '));
  await fc.assert(
    fc.asyncProperty(fc.oneof({ arbitrary: call, weight: 4 }, operation), expectRefusedOrRuns),
    { seed: 1, numRuns: 1500 * effort },
  );
});

test('a regular expression that passes the check compiles in DuckDB', async () => {
  const unit = fc.constantFrom(
    ...String.raw`a é 😀 . * + ? | ( ) (?: [ [^ ] - ^ $ { } {2} {0,} {3,1} {999} \ \d \b \p{L} \1 \x41 \. \- (?i) : && [a-z] [\d-] [[:`.split(
      ' ',
    ),
  );
  await fc.assert(
    fc.asyncProperty(fc.string({ unit, maxLength: 6 }), (pattern) =>
      expectRefusedOrRuns(`regexp_replace(dept, ${printLiteral(Types.string, pattern, 'spark')}, '$0')`),
    ),
    { seed: 1, numRuns: 1000 * effort },
  );
});
