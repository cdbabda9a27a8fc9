import type { Caller } from '#lib/audit';
import type { RegisteredTable } from '#lib/catalog';
import { mergeRanges, SubjectSearch, type Spellings, type SubjectFile, type Survey } from '#lib/core';
import { formatName } from '#lib/sql';
import type { Certificate, StoredErasure } from '../requests/erasure.js';
import type { TaggedTable } from './tagged-columns.js';

/** One run of an erasure. */
export interface Run {
  readonly erasure: StoredErasure;
  readonly caller: Caller & { readonly signal: AbortSignal };
  readonly values: readonly string[];
  readonly spellings: Spellings;
  /** The tables whose latest version is free of the subject, or in a dry run would be. */
  readonly cleared: Set<string>;
  /** The files that the run has deleted, or would. */
  readonly removed: Set<string>;
}

/** Where one table stands in a run. */
export class TableErasure {
  readonly id: string;
  readonly search: SubjectSearch;
  table: RegisteredTable;
  certificate: Certificate;
  /** The latest look at the table. */
  survey: Survey | undefined;
  /** The caller was found to have what an erasure needs. */
  isReached = false;

  constructor({ table, columns }: TaggedTable, values: readonly string[], earlier: Certificate) {
    this.id = table.securable.id;
    this.table = table;
    this.search = new SubjectSearch({ values, columns: columns.map(({ id }) => JSON.parse(id) as string[]) });
    const names = columns.map(({ path }) => formatName(path));
    this.certificate = {
      ...earlier,
      table: table.securable.fullName,
      columns: names,
      reason: null,
      blockedBy: [],
    };
  }

  note(facts: Partial<Certificate>): void {
    this.certificate = { ...this.certificate, ...facts, checkedAt: Date.now() };
  }

  block(...reasons: readonly string[]): void {
    this.note({ blockedBy: [...new Set([...this.certificate.blockedBy, ...reasons])] });
  }

  noteRemoved(files: readonly SubjectFile[]): void {
    const { filesRemoved, bytesRemoved } = this.certificate;
    const bytes = files.reduce((sum, { size }) => sum + size, bytesRemoved);
    this.note({ filesRemoved: filesRemoved + files.length, bytesRemoved: bytes });
    this.noteGone(files);
  }

  noteGone(files: readonly SubjectFile[]): void {
    const ranges = [...this.certificate.unreadableVersions, ...files.flatMap(({ versions }) => versions)];
    this.note({ unreadableVersions: mergeRanges(ranges) });
  }
}
