import { expect, test } from 'vitest';
import { RateLimit } from './rate-limit.js';

function spendable(limit: RateLimit, principal: string, now: number): number {
  for (let count = 0; count < 1000; count++) {
    try {
      limit.spend(principal, now);
    } catch {
      return count;
    }
  }
  return Infinity;
}

test('a principal earns requests back evenly, saves up no more than a minute, and costs others nothing', () => {
  const limit = new RateLimit(70);
  expect(spendable(limit, 'a', 0.1)).toBe(70);
  expect(spendable(limit, 'b', 0.1)).toBe(70);
  expect(spendable(limit, 'a', 6000.1)).toBe(7);
  expect(spendable(limit, 'a', 1e7)).toBe(70);
  expect(spendable(new RateLimit(0), 'a', 0)).toBe(Infinity);
});
