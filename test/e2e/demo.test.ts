import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { WeirClient } from '../support/client.js';
import { WeirProcess } from '../support/command.js';

test('the demo shows two doctors different rows, serves what it suggests, and cleans up', async () => {
  // The demo would refuse to start if it read this variable.
  const demo = new WeirProcess(['demo', '--port', '0'], { WEIR_DATABASE_URL: 'not for the demo' });
  onTestFinished(async () => void (await demo.stop()));
  const url = await demo.url();

  const [, ana = '', ben = ''] = demo.stdout.split(/^As \w+:$|^Try these/m);
  expect(new Set(ana.match(/CARDIO|ONCO|NEURO/g))).toEqual(new Set(['CARDIO']));
  expect(new Set(ben.match(/CARDIO|ONCO|NEURO/g))).toEqual(new Set(['ONCO', 'NEURO']));
  expect(ana).toContain('********0100');
  expect(demo.stdout).not.toContain('@example.org');

  const adminToken = /export .*WEIR_TOKEN=(\S+)/.exec(demo.stdout)?.[1] ?? '';
  const suggestions = [...demo.stdout.matchAll(/^ +(?:WEIR_TOKEN=(\S+) )?\S+ sql "(.*)"/gm)];
  const results = await Promise.all(
    suggestions.map(([, token, sql]) => new WeirClient(url, token ?? adminToken).rows(sql ?? '')),
  );
  expect(results.map((rows) => rows.length > 0)).toEqual([true, true, true, true, true]);
  expect(results.slice(-2).map(([row = {}]) => Object.values(row))).toEqual([[400], [800]]);
  const { query } = JSON.parse(/-d '(.*)'/.exec(demo.stdout)?.[1] ?? '');
  expect(JSON.stringify(await new WeirClient(url, adminToken).graphql(query))).toContain('dept_code');

  const lake = /tables to (\S+),/.exec(demo.stderr)?.[1] ?? '';
  expect(existsSync(lake)).toBe(true);
  expect((await demo.stop('SIGINT')).status).toBe(0);
  expect(existsSync(lake)).toBe(false);
});
