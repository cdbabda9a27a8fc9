import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { WeirClient } from '../support/client.js';
import { runWeir, WeirProcess } from '../support/command.js';

async function expectLineagePageToRun(admin: WeirClient) {
  const page = readFileSync(new URL('../../docs/lineage.md', import.meta.url), 'utf8');
  const blocks = (language: string) =>
    [...page.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block!);
  const replies = await Promise.all(blocks('graphql').map((query) => admin.graphql(query)));
  const to = (name: string, rest: object) => ({ target: { name: `hospital.${name}` }, ...rest });
  const topic = { depth: 3, job: 'ingest', source: { kind: 'TOPIC', name: 'kafka://front-desk/admissions' } };
  expect(replies).toMatchObject([
    { lineage: { edges: [{ depth: 1 }, { depth: 1 }, { depth: 2 }, { depth: 2 }, topic] } },
    {
      table: {
        downstream: {
          edges: [to('silver.visits', { use: 'COPY' }), to('gold.daily_load', { use: 'DIRECT' })],
        },
      },
    },
    {
      lineage: {
        edges: ['silver.visits', 'gold.daily_load'].map((name) => to(name, { targetVersion: '2' })),
      },
    },
    { impact: { owners: ['admin'], views: [{ node: { name: 'hospital.gold.busy_days' } }] } },
    { lineagePath: { mermaid: expect.stringContaining('n4 -->|DECLARED| n5') } },
    {
      table: {
        schemaHistory: { nodes: [{ version: '0' }] },
        propagatedTags: [{ column: 'contact', sourceColumn: 'email' }],
      },
    },
    {
      pipelineJob: { runs: { nodes: [{ version: '2' }, { version: '1' }] } },
      unsourcedTables: {
        nodes: expect.arrayContaining([{ table: { name: 'hospital.staff.doctors' }, jobs: [] }]),
      },
    },
  ]);
  for (const statement of blocks('sql').flatMap((block) => block.trim().split('\n'))) {
    const rows = await admin.rows(statement);
    expect(rows.length > 0, statement).toBe(statement.startsWith('SHOW'));
  }
}

test('the demo shows two doctors different rows, serves what it suggests, and cleans up', async () => {
  // The demo would refuse to start if it read this variable.
  const demo = new WeirProcess(['demo', '--port', '0'], { WEIR_DATABASE_URL: 'not for the demo' });
  onTestFinished(async () => void (await demo.stop()));
  const url = await demo.url();

  const [, ana = '', ben = ''] = demo.stdout.split(/^As \w+:$|^Try these/m);
  expect(new Set(ana.match(/CARDIO|ONCO|NEURO/g))).toEqual(new Set(['CARDIO']));
  expect(new Set(ben.match(/CARDIO|ONCO|NEURO/g))).toEqual(new Set(['ONCO', 'NEURO']));
  expect(ben).toMatch(/NEURO\D+20\D+\d+\.\d\D+ONCO\D+20/);
  expect(ana).toContain('********0100');
  expect(demo.stdout).not.toContain('@example.org');

  const adminToken = /export .*WEIR_TOKEN=(\S+)/.exec(demo.stdout)?.[1] ?? '';
  const suggestions = [...demo.stdout.matchAll(/^ +(?:WEIR_TOKEN=(\S+) )?\S+ sql "(.*)"/gm)];
  const results = await Promise.all(
    suggestions.map(([, token, sql]) => new WeirClient(url, token ?? adminToken).rows(sql ?? '')),
  );
  expect(results.map((rows) => rows.length > 0)).toEqual(Array(7).fill(true));
  expect(results.slice(-2).map(([row = {}]) => Object.values(row))).toEqual([[400], [800]]);
  const { query } = JSON.parse(/-d '(.*)'/.exec(demo.stdout)?.[1] ?? '');
  expect(JSON.stringify(await new WeirClient(url, adminToken).graphql(query))).toContain('dept_code');

  expect(demo.stdout).toMatch(/contact.*pii_type.*hospital\.bronze\.admissions\.email/);
  const examples = fileURLToPath(new URL('../../examples/hospital', import.meta.url));
  const plan = await runWeir(['policy', 'plan', examples], { WEIR_URL: url, WEIR_TOKEN: adminToken });
  expect(plan.stdout).toMatch(/^No changes\.$/m);
  await expectLineagePageToRun(new WeirClient(url, adminToken));

  const lake = /tables to (\S+),/.exec(demo.stderr)?.[1] ?? '';
  expect(existsSync(lake)).toBe(true);
  expect((await demo.stop('SIGINT')).status).toBe(0);
  expect(existsSync(lake)).toBe(false);
});
