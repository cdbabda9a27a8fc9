import { expect, test } from 'vitest';
import { testFiles, World } from '../index.js';
import { folderOf, OFFICE, OPEN } from '../office.fixture.js';

const POLICIES = `tags: {pii: , unused: }
tables:
  c.s.units: {denies: {bo: SELECT}}
  c.s.people:
    columns: {home: {tags: pii}}
    row_filters:
      own: {where: "country IN (SELECT country FROM units WHERE who = current_user()) OR home.zip = 7", except: etl}
      fresh: {where: "day IS NULL OR day < current_date()", restrictive: true, except: etl}
    masks:
      zip: {column: home.zip, using: HIDE, except: etl}
      mail: {column: email, using: last(2), except: etl}
`;
const SAMPLES = `now: 2024-06-01
samples:
  c.s.people: [{country: NO}, {country: SE, home: {zip: 007}}, {country: NO, day: 2024-06-02}, {}]
  c.s.units: [{who: ana, country: NO}]
`;

const run = (text: string) =>
  testFiles(folderOf(OPEN, POLICIES, text), { world: new World(OFFICE) }, () =>
    Promise.reject(new Error('No engine is needed')),
  );

test('expectations that hold pass', async () => {
  const { results, valid } = await run(`${SAMPLES}tests:
  c.s.people:
    ana: {rows: [1, 2], columns: [id, email, country, day, home], masks: {home.zip: hide, email: LAST(2)}}
    bo: {rows: 2}
    etl: {rows: all, masks: {}}
    partner: denied
  c.s.units: {bo: denied, ana: unrestricted, everyone: allowed}
invariants:
  Only the admin writes: {nobody_outside: admins, may: write}`);
  expect([valid, results.length, results.filter(({ passed }) => !passed)]).toEqual([true, 8, []]);
});

test.each([
  [
    'tests: {c.s.units: {bo: allowed}}',
    'Expected to read, but is denied.',
    'SELECT on table c.s.units is denied to bo',
  ],
  ['tests: {c.s.units: {ana: denied}}', 'Expected to be denied, but may read.', 'granted to ana > everyone'],
  [
    'tests: {c.s.people: {ana: unrestricted}}',
    'gets rows filtered by fresh, own',
    'mask zip on table c.s.people covers home.zip',
  ],
  [
    'tests: {c.s.people: {bo: {rows: none}}}',
    'Other rows are there: 2.',
    'row filter own on table c.s.people asks for',
  ],
  ['tests: {c.s.people: {bo: {columns: id}}}', 'Other columns are there: email', 'bo has SELECT'],
  [
    'tests: {c.s.people: {etl: {masks: {email: HASH}}}}',
    'Expected masks are missing: email: HASH.',
    'excepts etl',
  ],
  [
    'invariants: {i: {nobody_outside: [etl, admins], may: see_unmasked, tagged: pii}}',
    'bo sees home.city unmasked in c.s.people.',
    'has SELECT',
  ],
  [
    'invariants: {i: {nobody_outside: ana, may: read, in: c.s.units}}',
    'etl may read c.s.units.',
    'has SELECT',
  ],
  ['invariants: {i: {may: read, tagged: unused}}', 'It matches no table', ''],
])('%s fails, and says why', async (text, failure, explanation) => {
  const [result] = (await run(SAMPLES + text)).results;
  expect(result?.failures.join(' ')).toContain(failure);
  expect(result?.explanation.join(' ')).toContain(explanation);
});

test.each([
  ['tests: {c.s.people: {ana: }}', 'This test expects nothing.'],
  ['tests: {c.s.people: {ana: {rows: all}}}', 'The table has no sample rows in this document.'],
  [`${SAMPLES}tests: {c.s.people: {ana: {rows: 9}}}`, 'No sample row is named 9.'],
  ['samples: {c.s.people: [{id: seven}]}', 'seven is not a value of the type BIGINT.'],
  ['invariants: {i: {nobody_outside: ana}}', 'The invariant does not say what nobody may do.'],
])('%s is a mistake', async (text, message) => {
  expect(await run(text)).toMatchObject({ valid: false, results: [], problems: [{ message }] });
});
