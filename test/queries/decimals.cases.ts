import { expect, test } from 'vitest';
import type { TestWeir } from '../support/weir.js';

export function decimalCases(weir: () => TestWeir): void {
  test('an overflow inside nested decimal arithmetic is NULL, also where the query repeats it', async () => {
    await weir().sql(`
      CREATE SCHEMA q.decimals; CREATE TABLE q.decimals.t (id INT, n DECIMAL(38,0));
      INSERT INTO q.decimals.t VALUES (1, 3), (2, CAST('${'9'.repeat(38)}' AS DECIMAL(38,0)))`);
    const list = '(n + n) - n AS a, (n + n) * 2 AS b, (n + n) + 1 AS c, n + n AS d';
    expect(await weir().rows(`SELECT ${list} FROM q.decimals.t ORDER BY id`)).toEqual([
      { a: 3, b: 12, c: 7, d: 6 },
      { a: null, b: null, c: null, d: null },
    ]);
    const filtered = 'SELECT id FROM q.decimals.t WHERE (n + n) - n > 0 AND (n + n) + 1 > 0';
    expect(await weir().rows(filtered)).toEqual([{ id: 1 }]);
    expect(
      await weir().rows('SELECT sum((n + n) - n) AS a, max((n + n) + 1) AS b FROM q.decimals.t'),
    ).toEqual([{ a: 3, b: 7 }]);
  });
}
