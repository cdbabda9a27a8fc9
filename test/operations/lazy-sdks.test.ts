import { expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../../libs/core/src/log/test-table.fixture.js';
import { WeirClient } from '../support/client.js';
import { runWeir, WeirProcess } from '../support/command.js';

/** Node then names every module that it loads. */
const TRACING = { NODE_DEBUG: 'esm,module' };
const SDK = /^(@(aws-sdk|smithy|azure|googleapis)\/|google-auth-library|gaxios)/;

function packagesIn(trace: string): string[] {
  return [...new Set(trace.match(/(?<=\/node_modules\/)(@[\w.-]+\/)?[\w.-]+(?=\/)/g))];
}

test('weir --help loads no storage SDK', async () => {
  const loaded = packagesIn((await runWeir(['--help'], TRACING)).stderr);
  expect(loaded).toContain('commander');
  expect(loaded.filter((name) => SDK.test(name))).toEqual([]);
});

test('a server loads no storage SDK for local tables', async () => {
  const token = 'admin-token-for-this-test-only';
  const server = new WeirProcess(['serve', '--port', '0', '--data-dir', temporaryFolder()], {
    ...TRACING,
    WEIR_ADMIN_TOKEN: token,
  });
  onTestFinished(async () => void (await server.stop()));
  const admin = new WeirClient(await server.url(), token);
  await admin.sql(
    'CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t AS SELECT 1 AS id; SELECT * FROM c.s.t',
  );
  const loaded = packagesIn((await server.stop()).stderr);
  expect(loaded).toContain('@nestjs/core');
  expect(loaded.filter((name) => SDK.test(name))).toEqual([]);
});
