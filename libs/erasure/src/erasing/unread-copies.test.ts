import { expect, test } from 'vitest';
import type { Survey } from '#lib/core';
import { blankCertificate } from '../requests/erasure.js';
import { type Run, TableErasure } from './table-erasure.js';
import { type HeldCopies, suspectCopies } from './unread-copies.js';

const FILE = { url: 'f', size: 1, modifiedAt: 9 };
const DELETED = {
  ...FILE,
  by: 'soft delete',
  isReadable: false,
  isOfLog: false,
  isPointer: false,
  since: 21,
};
const OTHER = { ...DELETED, url: 'other', since: 20 };
const RUN = {
  matching: null as string | null,
  keys: [] as string[],
  column: 'a',
  isClean: true,
  searched: [FILE],
  held: [OTHER],
};

/** Whether a last run is blocked by the copy, after runs that by default read FILE, at a commit of 10. */
function blocks(
  copy: Partial<HeldCopies[number]>,
  first: Partial<typeof RUN> = {},
  ...more: (typeof first)[]
): boolean {
  const work = {
    certificate: blankCertificate('id', 't'),
    keyColumns: [],
    note: TableErasure.prototype.note,
  };
  const suspects = [first, ...more, { held: [{ ...DELETED, ...copy }] }].map((one) => {
    const { matching, keys, column, isClean, searched, held } = { ...RUN, ...one };
    const run = { erasure: { matching }, keys: { all: keys } } as unknown as Run;
    const survey = {
      searchedBefore: 10,
      oldVersions: { held, searched, lastDeletion: 20 },
    } as unknown as Survey;
    Object.assign(work, { columns: [{ id: column }] });
    return suspectCopies(run, work as unknown as TableErasure, survey, isClean);
  });
  return suspects.at(-1)!.length > 0;
}

test('a copy is cleared only if a clean search read it', () => {
  expect([blocks({}), blocks({}, {}, { searched: [], held: [DELETED] })]).toEqual([false, false]);
  for (const copy of [
    { modifiedAt: 8 },
    { size: 2 },
    { url: 'moved in' },
    { url: 'other' },
    { isReadable: true },
  ])
    expect(blocks(copy), JSON.stringify(copy)).toBe(true);
  expect(blocks({}, { held: [DELETED] }), 'it looks like the file that replaced it').toBe(true);
  expect(blocks({ size: 0, mayBeFolder: true }, { searched: [{ ...FILE, size: 0 }] })).toBe(true);
});

test('a pointer is cleared if it was written after a clean search', () => {
  const pointer = { url: 'pointer', isPointer: true, modifiedAt: 30 };
  const pointers = [pointer, { ...pointer, modifiedAt: 9 }, { ...pointer, since: 20 }];
  expect(pointers.map((one) => blocks(one))).toEqual([false, true, true]);
});

test('a search that found the value, or looked for something else, clears nothing', () => {
  for (const first of [{ isClean: false }, { matching: 'EXACTLY' }, { keys: ['7'] }, { column: 'b' }])
    expect(blocks({}, first), JSON.stringify(first)).toBe(true);
});
