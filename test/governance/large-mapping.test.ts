import { beforeAll, expect, test } from 'vitest';
import { THOROUGH } from '../properties/random.fixture.js';
import { appendRows } from '../support/tables.js';
import { idsIn, useHospital } from './hospital.fixture.js';

const MAPPING_ROWS = THOROUGH ? 1_000_000 : 20_000;
const LAST = BigInt(2 * (MAPPING_ROWS - 1));
const h = useHospital();
let mapping: { t: string; path: string };

const wardOf = (patient: bigint) => `ward ${patient % 7n}`;

// It lists the even patients. The last is Bo's, and all others are Ana's.
beforeAll(async () => {
  const rows = Array.from({ length: MAPPING_ROWS }, (_, index) => {
    const patient = BigInt(2 * index);
    return [patient === LAST ? 'bo' : 'ana', patient, wardOf(patient)];
  });
  mapping = await h.table(
    { columns: { doctor: 'string', patient: 'long', ward: 'string' }, rows },
    { shared: false },
  );
});

/** Three files: early patients, the last listed ones, and some beyond the list. Patient 4 has moved. */
async function filteredBy(condition: string) {
  const patients = (...ids: bigint[]) => ids.map((id) => [id, id === 4n ? 'elsewhere' : wardOf(id)]);
  const { t, path } = await h.table({ columns: { id: 'long', ward: 'string' }, rows: patients(0n, 1n, 4n) });
  await appendRows(path, patients(LAST - 2n, LAST - 1n, LAST));
  await appendRows(path, patients(LAST + 1n, LAST + 2n));
  await h.weir.sql(`CREATE ROW FILTER f ON ${t} AS (${condition})`);
  return t;
}

const last = Number(LAST);

test('a reader may be given nearly all of a large mapping table, or one row, and files are skipped by it', async () => {
  const t = await filteredBy(`id IN (SELECT patient FROM ${mapping.t} WHERE doctor = current_user())`);
  expect([await idsIn(h.ana, t), await idsIn(h.bo, t), await idsIn(h.cy, t)]).toEqual([
    [0, 4, last - 2],
    [last],
    [],
  ]);
  const [plan] = await h.weir.rows(`EXPLAIN FOR ana SELECT * FROM ${t}`);
  expect(plan).toMatchObject({ files_total: 3, files_skipped: 1 });
  expect(String(plan!['predicate']).length).toBeLessThan(2000);
});

test('it can be matched on two columns', async () => {
  const t = await filteredBy(
    `EXISTS (SELECT 1 FROM ${mapping.t} m WHERE m.patient = t.id AND m.ward = t.ward)`,
  );
  expect(await idsIn(h.cy, t)).toEqual([0, last - 2, last]);
});

test('it can exclude, and a commit to it counts from the next read', async () => {
  const t = await filteredBy(`id NOT IN (SELECT patient FROM ${mapping.t})`);
  expect(await idsIn(h.cy, t)).toEqual([1, last - 1, last + 1, last + 2]);
  await appendRows(mapping.path, [['nobody', 1n, 'elsewhere']]);
  expect(await idsIn(h.cy, t)).toEqual([last - 1, last + 1, last + 2]);
});
