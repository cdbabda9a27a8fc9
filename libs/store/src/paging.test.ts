import { expect, it } from 'vitest';
import { allPages, pageBounds, toPage } from './paging.js';

it('walks every item once, whatever its sort key', async () => {
  const keys = ['', ' ', 'a', 'é', '😀'];
  const items = await allPages(async (request) => {
    const { limit, after } = pageBounds({ ...request, first: 1 });
    return toPage(
      keys.filter((key) => after === undefined || key > after),
      limit,
      (key) => key,
    );
  });
  expect(items).toEqual(keys);
});

it.each([
  [{ first: 1001 }, 'at most 1000'],
  [{ first: -1 }, 'cannot hold'],
  [{ first: 1.5 }, 'cannot hold'],
  [{ after: 'nonsense' }, 'cursor'],
])('refuses %j', (request, message) => {
  expect(() => pageBounds(request)).toThrow(message);
});
