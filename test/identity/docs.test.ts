import { readFile } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import { startWeir } from '../support/weir.js';

it('runs the SQL in the pages on identity and audit', async () => {
  const weir = await startWeir();
  onTestFinished(() => weir.stop());
  await weir.createTable('c.s.t', { columns: { id: 'long' }, rows: [[1]] });
  await weir.sql('GRANT READ AUDIT ON METASTORE TO admin');
  let last;
  for (const page of ['identity', 'audit']) {
    const text = await readFile(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8');
    for (const [, sql] of text.matchAll(/```sql\n(.*?)```/gs)) last = await weir.rows(sql!);
  }
  expect(last).toMatchObject([{ ok: true }]);
});
