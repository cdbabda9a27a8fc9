// One set of policies that every door and engine must turn into the same rows.
import { deleteFirstRows, renameEmail, visit } from '../sharing/clinic.fixture.js';
import type { TableSpec } from '../support/tables.js';
import type { TestWeir } from '../support/weir.js';

/** In `c.s`. `advanced` has deletion vectors, and column mapping with a renamed column. */
export const TABLES = ['plain', 'advanced'] as const;
export const READERS = { ana: 'CARDIO', bo: 'ONCO' } as const;

const IDS = [1, 2, 3, 4, 5, 6, 7, 8];
const DELETED = [1, 2, 5, 6];
const VISITS: TableSpec = {
  columns: { id: 'integer', dept: 'string', email: 'string', site: 'string', ssn: 'string' },
  partitionBy: ['site'],
  rows: IDS.map((id) => [...visit(id), `ssn-${id}`]),
};

/** A mapping-table filter, a tag mask, a hidden column and a masked partition column. Admins are excepted. */
export async function installPolicySet(weir: TestWeir, { inlineVectors = true } = {}): Promise<void> {
  await weir.createTable('c.s.plain', VISITS);
  const advanced = await weir.createTable('c.s.advanced', VISITS);
  await weir.createTable('c.sec.doctors', {
    columns: { doctor: 'string', dept_code: 'string' },
    rows: Object.entries(READERS),
  });
  const perTable = TABLES.map(
    (table) => `
    ALTER TABLE c.s.${table} ALTER COLUMN email SET TAGS (pii = 'email');
    CREATE ROW FILTER own ON c.s.${table}
      AS (dept IN (SELECT dept_code FROM c.sec.doctors WHERE doctor = current_user())) EXCEPT admins;
    CREATE COLUMN MASK no_ssn ON c.s.${table} COLUMN ssn USING HIDE EXCEPT admins;
    CREATE COLUMN MASK initial ON c.s.${table} COLUMN site AS (upper(substring(site, 1, 1))) EXCEPT admins;`,
  );
  await weir.sql(`
    CREATE USER ana; CREATE USER bo; CREATE GROUP doctors; ALTER GROUP doctors ADD ana, bo;
    GRANT USE CATALOG ON CATALOG c TO doctors; GRANT USE SCHEMA, SELECT ON SCHEMA c.s TO doctors;
    CREATE TAG pii; ${perTable.join('')}
    CREATE COLUMN MASK emails ON CATALOG c USING LAST(13) WITH TAGS (pii = 'email') EXCEPT admins`);
  await deleteFirstRows(advanced, { inline: inlineVectors });
  await renameEmail(advanced);
}

/** In order of id. */
export function expectedRows(reader: keyof typeof READERS, table: (typeof TABLES)[number]): object[] {
  return IDS.filter((id) => table === 'plain' || !DELETED.includes(id))
    .map(visit)
    .filter(([, dept]) => dept === READERS[reader])
    .map(([id, dept, , site]) => ({
      id,
      dept,
      [table === 'plain' ? 'email' : 'contact']: `******${id}@example.org`,
      site: site === 'north' ? 'N' : 'S',
    }));
}
