import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FEATURES } from './feature-table.js';

test('docs/delta.md lists the features as the code does', () => {
  const page = readFileSync(new URL('../../../../docs/delta.md', import.meta.url), 'utf8');
  const listed = [...page.matchAll(/^\| (yes|no) +\| (yes|no|while unused) +\|(.*)\|$/gm)].flatMap(
    ([, read, write, names]) => names!.match(/[\w-]+/g)!.map((name) => `${name}: ${read}, ${write}`),
  );
  const word = (support: boolean | string) => (support === true ? 'yes' : support ? 'while unused' : 'no');
  const actual = [...FEATURES].map(
    ([name, { read = true, write }]) => `${name}: ${word(read)}, ${word(write)}`,
  );
  expect(listed.sort()).toEqual(actual.sort());
});
