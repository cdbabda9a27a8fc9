import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SharingClient, tablePath } from '../sharing/client.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { fuzz, spliced } from './mutations.fixture.js';

const noise = fc.constantFrom(...'Aaz09_-.=+/%&v é\0', '99999999', 'A'.repeat(2000));

let weir: TestWeir;
let partner: SharingClient;

beforeAll(async () => {
  weir = await startWeir();
  const rows = [
    [1, 'a'],
    [2, 'b'],
  ];
  await weir.createTable('c.s.t', { columns: { id: 'long', part: 'string' }, partitionBy: ['part'], rows });
  partner = await SharingClient.from(
    weir,
    `CREATE SHARE sh; ALTER SHARE sh ADD TABLE c.s.t; CREATE RECIPIENT partner`,
  );
  await weir.sql('GRANT SELECT ON SHARE sh TO partner; CREATE SCHEMA c.other');
});
afterAll(() => weir?.stop());

/** The token itself, and tokens near it. */
const near = (token: string) =>
  fc.oneof(fc.constant(token), {
    weight: 9,
    arbitrary: spliced([...token], noise).map((characters) => characters.join('')),
  });

/** Base64 has several spellings for the last bits of some texts. */
const contentOf = (token: string) => Buffer.from(token.replace(/^v1\./, ''), 'base64url').toString('hex');

async function isAccepted(answer: Promise<Response>): Promise<boolean> {
  const response = await answer;
  await response.arrayBuffer();
  expect([200, 400, 403]).toContain(response.status);
  return response.ok;
}

function expectAllRefusedBut(token: string, send: (token: string) => Promise<Response>): Promise<void> {
  return fuzz(100, near(token), async (changed) => {
    if (!(await isAccepted(send(changed)))) return false;
    expect(contentOf(changed)).toBe(contentOf(token));
    return true;
  });
}

test('a file URL with any other signature is refused', async () => {
  const [file] = await partner.files('sh.s.t');
  const [address, signature] = file!.url.split('?sp=');
  await expectAllRefusedBut(signature!, (changed) => fetch(`${address}?sp=${encodeURIComponent(changed)}`));
});

test("any other page token of a table's files is refused", async () => {
  const token = (await partner.query('sh.s.t', { maxFiles: 1 })).at(-1)?.endStreamAction?.nextPageToken;
  await expectAllRefusedBut(token!, (pageToken) =>
    partner.post(`${tablePath('sh.s.t')}/query`, { pageToken }),
  );
});

test('any cursor of a listing gives a page or is refused', async () => {
  const schemas = '/api/2.1/unity-catalog/schemas?catalog_name=c&max_results=1';
  const { next_page_token: token } = (await (await weir.fetch(schemas)).json()) as {
    next_page_token: string;
  };
  const wellFormed = spliced([...Buffer.from(token, 'base64url').toString()], noise).map((characters) =>
    Buffer.from(characters.join('')).toString('base64url'),
  );
  await fuzz(100, fc.oneof(near(token), wellFormed), (changed) =>
    isAccepted(weir.fetch(`${schemas}&page_token=${encodeURIComponent(changed)}`)),
  );
});
