import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;
let ana: WeirClient;

beforeAll(async () => {
  weir = await startWeir();
  await weir.createTable('c.s.open', {
    columns: { dept: 'string', home_dept: 'string', ssn: 'string', depth: 'long' },
  });
  await weir.createTable('c.s.copy', { columns: { unit: 'string' } });
  await weir.createTable('secret.s.t', { columns: { dept: 'string' } });
  await weir.sql(`
    CREATE USER ana;  GRANT BROWSE ON CATALOG c TO ana;
    ALTER SCHEMA c.s SET TAGS (pii = 'some');
    ALTER TABLE c.s.open ALTER COLUMN dept SET TAGS (pii = 'unit');
    ALTER TABLE c.s.open ALTER COLUMN ssn SET TAGS (pii = 'id');
    ALTER TABLE secret.s.t ALTER COLUMN dept SET TAGS (pii = 'unit');
    CREATE COLUMN MASK ids ON CATALOG c USING HIDE WITH TAGS (pii = 'id') EXCEPT admins;
    CREATE RETENTION FLOOR seen ON CATALOG c KEEP '7 days' WITH TAGS (pii);
    CREATE RETENTION FLOOR unseen ON CATALOG secret KEEP '7 days' WITH TAGS (pii = 'unit')`);
  ana = await weir.as('ana');
});

afterAll(() => weir?.stop());

interface Place {
  object: { fullName: string };
  column: string | null;
}

const namesOf = (places: Place[]): string[] =>
  places.map(({ object, column }) => [object.fullName, column ?? []].flat().join('.'));

describe('search', () => {
  async function found(client: WeirClient, text: string): Promise<string[]> {
    const { search } = await client.graphql<{ search: { nodes: Place[] } }>(
      'query ($text: String!) { search(text: $text) { nodes { object { fullName } column } } }',
      { text },
    );
    return namesOf(search.nodes);
  }

  test.each(['dpet', 'EDPT', 'dpet '])('finds a short word with two letters swapped: %s', async (text) => {
    expect(await found(weir, text)).toEqual(['c.s.open.dept', 'secret.s.t.dept', 'c.s.open.home_dept']);
  });

  test('finds no hidden table or column by a swap', async () => {
    expect(await found(ana, 'dpet')).toEqual(['c.s.open.dept', 'c.s.open.home_dept']);
    expect(await found(weir, 'sns')).toContain('c.s.open.ssn');
    expect(await found(ana, 'sns')).not.toContain('c.s.open.ssn');
  });

  test('takes no text for a pattern', async () => {
    for (const text of ['(((', '.*.', '\\d+']) expect(await found(weir, text)).not.toContain('c.s.open.ssn');
  });
});

describe("a tag's uses", () => {
  async function uses(client: WeirClient): Promise<{ places: string[]; rules: string[] }> {
    const places: Place[] = [];
    for (let after: string | null = null; ;) {
      const {
        tag,
      }: {
        tag: {
          assignments: { nodes: Place[]; pageInfo: { hasNextPage: boolean; endCursor: string } };
          rules: { nodes: { name: string }[] };
        };
      } = await client.graphql(
        `query ($after: String) { tag(name: "pii") { rules { nodes { name } }
           assignments(first: 3, after: $after) { nodes { object { fullName } column } pageInfo { hasNextPage endCursor } } } }`,
        { after },
      );
      places.push(...tag.assignments.nodes);
      if (!tag.assignments.pageInfo.hasNextPage)
        return { places: namesOf(places), rules: tag.rules.nodes.map(({ name }) => name) };
      after = tag.assignments.pageInfo.endCursor;
    }
  }

  test('are all listed for an admin', async () => {
    expect(await uses(weir)).toEqual({
      places: ['c.s', 'c.s.open.dept', 'c.s.open.ssn', 'secret.s.t.dept'],
      rules: ['ids', 'seen', 'unseen'],
    });
  });

  test('leave out what is hidden, and policies that the caller does not manage', async () => {
    expect(await uses(ana)).toEqual({ places: ['c.s', 'c.s.open.dept'], rules: ['seen'] });
  });
});

test("a lineage graph's gaps name no hidden table", async () => {
  await weir.sql(`
    CREATE LINEAGE FROM COLUMN c.s.open.dept TO COLUMN c.s.copy.unit;
    CREATE LINEAGE FROM TABLE secret.s.t TO TABLE c.s.open`);
  const query = `{
    column: lineageGaps(name: "c.s.copy", column: "unit", direction: UPSTREAM) {
      cutOff { name } withoutColumns { depth source { kind name } } }
    table: lineageGaps(name: "c.s.copy", direction: UPSTREAM, depth: 1) { cutOff { name } withoutColumns { depth } } }`;
  const gapsWith = (source: object): object => ({
    column: { cutOff: [], withoutColumns: [{ depth: 2, source }] },
    table: { cutOff: [{ name: 'c.s.open' }], withoutColumns: [] },
  });
  expect(await weir.graphql(query)).toEqual(gapsWith({ kind: 'TABLE', name: 'secret.s.t' }));
  expect(await ana.graphql(query)).toEqual(gapsWith({ kind: 'HIDDEN', name: null }));
});

test("a table's policy findings need MANAGE", async () => {
  const query = '{ findings(on: { kind: TABLE, name: "c.s.open" }, policiesOnly: true) { nodes { kind } } }';
  expect(await weir.graphql(query)).toEqual({ findings: { nodes: [] } });
  await expect(ana.graphql(query)).rejects.toThrow('MANAGE');
});
