// A plan for a one-line change, against an export of the same state. Both go through GraphQL, and a
// change before each call empties the server's caches.
import { seedCatalog } from './large-catalog.js';
import { inTurns, scaled } from './measuring.js';
import { STORE, withServer } from './server.js';

const EXPORT = '{ exportPolicies { path text } }';
const PLAN = `query ($files: [PolicyFileInput!]!) {
  planPolicies(files: $files) { valid changes { after } access { principals objects gained columns { name after } } } }`;

const GOVERNANCE = `
  CREATE TAG pii_type;
  CREATE COLUMN MASK emails ON CATALOG c0 USING HASH WITH TAGS (pii_type = 'email') EXCEPT admins;
  CREATE ROW FILTER own ON CATALOG c0 AS (dept = current_user_attribute('dept') OR is_member('g1')) EXCEPT admins`;

/** Each is a line of the export, and what it becomes. */
const EDITS = {
  'a grant on one table': ['g0: [SELECT]', 'g2: [SELECT]'],
  'a grant on every table': [
    'everyone: [USE CATALOG, USE SCHEMA]',
    'everyone: [SELECT, USE CATALOG, USE SCHEMA]',
  ],
  'a mask on every table': ['using: HASH', 'using: REDACT'],
  'a member of a group': ['g0: [', 'g0: [u1, '],
};

async function measure(share) {
  const [tables, principals] = [scaled(10_000 * share), scaled(1000 * share)];
  return withServer(async (weir) => {
    await seedCatalog(weir, { tables, principals, grants: tables });
    await weir.sql(GOVERNANCE);
    await weir.database.change(() =>
      weir.database.query(
        `INSERT INTO tag_assignments SELECT id, '["email"]', 'pii_type', 'email' FROM delta_tables`,
      ),
    );
    const files = (await weir.graphql(EXPORT)).exportPolicies.filter(({ path }) => path.endsWith('.yaml'));
    await weir.graphql('mutation ($files: [PolicyFileInput!]!) { applyPolicies(files: $files) { valid } }', {
      files,
    });

    const cold = (work) => async () => {
      await weir.database.change(async () => {});
      await work();
    };
    const plans = Object.entries(EDITS).map(([what, [from, to]]) => {
      const chosen = files.find(
        ({ path, text }) => text.includes(from) && (path === 'groups.yaml') === what.includes('group'),
      );
      const edited = files.map((file) =>
        file === chosen ? { ...file, text: file.text.replace(from, to) } : file,
      );
      return cold(async () => {
        const { planPolicies } = await weir.graphql(PLAN, { files: edited });
        if (planPolicies.access.length === 0) throw new Error(`The plan for ${what} changes nobody's access`);
      });
    });
    const [exporting, ...planning] = await inTurns(3, [cold(() => weir.graphql(EXPORT)), ...plans]);
    return { tables, exporting, planning };
  });
}

export default async function () {
  const [small, full] = [await measure(0.25), await measure(1)];
  const perTable = ({ planning, tables }) => (1000 * Math.max(...planning)) / tables;
  return [
    ...Object.keys(EDITS).map((what, index) => ({
      work: `Plan ${what}, against an export of ${full.tables} tables (${STORE})`,
      weir: full.planning[index],
      peer: full.exporting,
      unit: 'ms',
      target: 3,
    })),
    {
      work: `The slowest plan's time for each table, with ${full.tables} against ${small.tables}`,
      weir: perTable(full),
      peer: perTable(small),
      unit: 'µs',
      target: 1,
    },
  ];
}
