import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { validateFiles, World } from '#lib/policy-files';
import { OFFICE, planOf } from '../../libs/policy-files/src/office.fixture.js';
import { fuzz, replaced, spliced } from './mutations.fixture.js';

const FOLDER = `version: 1
name: office
manages: [c]
groups:
  staff: &staff [ana, bo]
  privacy: { members: [etl] }
tags:
  pii: { values: [email], propagates: true, comment: Personal }
catalogs:
  c:
    grants: { staff: [USE CATALOG, USE SCHEMA] }
    masks:
      contact: { using: LAST(4), with_tags: { pii: email }, except: privacy }
tables:
  c.s.people:
    grants: { staff: SELECT }
    denies: { etl: MODIFY }
    columns:
      email: { tags: { pii: email } }
      home.city: { tags: { pii: email } }
    row_filters:
      own:
        where: country = current_user_attribute('country')
        except: [bo]
    masks:
      tens: { column: id, as: id - id % 10, except: *staff }
shares:
  research:
    grants: { partner: SELECT }
    tables:
      c.s.people: { as: study.people, history: true }
now: 2024-01-01T00:00:00Z
samples:
  c.s.people:
    north: { id: 1, country: NO, day: 2024-01-01, home: { city: Oslo } }
tests:
  c.s.people:
    ana: { rows: [north], columns: [id, email], masks: { email: HASH } }
    everyone: denied
invariants:
  Private: { nobody_outside: [privacy], may: see_unmasked, tagged: pii, in: c.s }
`;

const WORDS = [
  '__proto__',
  'constructor',
  'toString',
  'c',
  'c.s',
  'c.s.people',
  'c..',
  '`',
  'staff',
  'admins',
];
const VALUES = [
  '',
  '1e999',
  '-1',
  'ALL PRIVILEGES',
  'LAST(1e9)',
  'REDACT(',
  '1 +',
  '(SELECT 1)',
  '\0',
  '\ud800',
];

/** A fault in a file is a listed problem, so nothing at all may be thrown. */
async function isValid(text: string): Promise<boolean> {
  const files = [{ path: 'weir.yaml', text }];
  const { valid, problems } = await validateFiles(files, { world: new World(OFFICE) });
  expect(problems.some(({ severity }) => severity === 'ERROR')).toBe(!valid);
  if (!valid) return false;
  expect((await planOf(files)).problems).not.toContainEqual(expect.objectContaining({ severity: 'ERROR' }));
  return true;
}

test('the folder that is mutated is valid', async () => {
  const files = [{ path: 'weir.yaml', text: FOLDER }];
  expect(await validateFiles(files, { world: new World(OFFICE) })).toEqual({ valid: true, problems: [] });
});

test('any text of a policy file gives a plan or a list of problems', () => {
  const noise = fc.oneof(
    fc.constantFrom(...WORDS, ...VALUES),
    fc.constantFrom(...'[]{}:,-?&*!|>#%"\'\t\n ', '*staff', '<<: ', '\n---\n', '!!binary ', '['.repeat(5000)),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  return fuzz(200, spliced(FOLDER.split(/\b/), noise), (parts) => isValid(parts.join('')));
});

test('any value in any place of a policy file gives a plan or a list of problems', () => {
  const scalar = fc.constantFrom<unknown>(undefined, null, true, ...WORDS, ...VALUES);
  const noise = fc.oneof(
    scalar,
    fc.array(scalar, { maxLength: 2 }),
    fc.dictionary(fc.constantFrom(...WORDS), scalar, { maxKeys: 2 }),
  );
  return fuzz(80, replaced(parse(FOLDER), noise), (document) => isValid(stringify(document)));
});
