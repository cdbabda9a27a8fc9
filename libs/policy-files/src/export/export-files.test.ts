import { expect, test } from 'vitest';
import { exportFiles, FOLDER_LIMITS, World } from '../index.js';
import { planOf, stateOf } from '../office.fixture.js';

test('what is too much for one file is exported as several, which change nothing', async () => {
  const tags = Array.from({ length: 10 }, (_, index) => `t${index}: {comment: ${'a'.repeat(60_000)}}`);
  const state = await stateOf(`tags: {${tags.join(', ')}}`);
  const exported = exportFiles({ world: new World(state) }, { name: 'office' });
  const files = exported.filter(({ path }) => path.endsWith('.yaml'));
  expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining(['tags.yaml', 'tags+2.yaml']));
  for (const { text } of files) expect(text.length).toBeLessThan(FOLDER_LIMITS.tokensInFile);
  expect(await planOf(files, state)).toMatchObject({ problems: [], changes: [] });
});
