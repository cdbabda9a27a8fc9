import { createHash } from 'node:crypto';
import type { Survey } from '#lib/core';
import type { Run, TableErasure } from './table-erasure.js';

// A soft-deleted file cannot be read, but an earlier run may have read it while it was live. Its times cannot say
// so, since it keeps them when it is undeleted or moved, and so each file that was read is noted.

export type HeldCopies = Survey['oldVersions']['held'];

/** 72 bits, since a certificate has one for each file. */
const DIGEST_LENGTH = 12;

const digestOf = ({ url, size, modifiedAt }: Survey['oldVersions']['searched'][number]): string =>
  createHash('sha256').update(`${url} ${size} ${modifiedAt}`).digest('base64url').slice(0, DIGEST_LENGTH);

/** The held copies that may hold the subject. Notes the survey for later runs if it `isClean`. */
export function suspectCopies(run: Run, work: TableErasure, survey: Survey, isClean: boolean): HeldCopies {
  const { held, searched, lastDeletion } = survey.oldVersions;
  const columns = [work.columns, work.keyColumns].map((some) => some.map(({ id }) => id).sort());
  const terms = JSON.stringify([run.erasure.matching, run.keys.all.length, columns]);
  const { cleanSearch } = work.certificate;
  const earlier = cleanSearch?.terms === terms ? cleanSearch : undefined;
  const read = new Set(earlier?.files);
  const suspects = held.filter((copy) => {
    const { isReadable, isPointer, mayBeFolder, size, modifiedAt, since = 0 } = copy;
    if (!earlier || isReadable || (mayBeFolder && size === 0)) return true;
    // Each checkpoint replaces the pointer, so most are never met by a run.
    if (isPointer && modifiedAt >= earlier.writtenFrom && since > earlier.deletedAfter) return false;
    return !read.has(digestOf(copy));
  });
  if (held.length === 0) work.note({ cleanSearch: undefined });
  else if (isClean) {
    const files = new Set([...searched, ...held].map(digestOf));
    // Azure's times are whole seconds, so a file and the one that replaced it can look alike.
    for (const copy of suspects) files.delete(digestOf(copy));
    const first = { writtenFrom: survey.searchedBefore, deletedAfter: lastDeletion };
    work.note({ cleanSearch: { terms, ...first, ...earlier, files: [...files] } });
  }
  return suspects;
}
