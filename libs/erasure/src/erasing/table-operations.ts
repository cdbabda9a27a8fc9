import { Injectable } from '@nestjs/common';
import { Lake } from '#lib/catalog/internal';
import { type Survey, UnknownOutcome, type WriteOptions, type WriteResult } from '#lib/core';
import { hasCode, WeirError } from '#lib/errors';
import type { Safeguards } from '#lib/retention';
import { Remover } from '#lib/retention/internal';
import type { ObjectVersion } from '#lib/storage';
import { ErasureStore } from '../requests/erasure-store.js';
import type { Deletion } from '../requests/erasure.js';
import { withoutSubject } from './failures.js';
import { deletionsOfVersions, type Run, type TableErasure } from './table-erasure.js';

const VERSIONS_PER_BATCH = 1000;

/** What an erasure's steps share: looking at a table, committing to it, and deleting on the record. */
@Injectable()
export class TableOperations {
  constructor(
    private readonly lake: Lake,
    private readonly remover: Remover,
    private readonly store: ErasureStore,
  ) {}

  /** Looks again only if the run has changed the table, or the source of a clone. */
  async survey({ erasure, caller, removed, keys }: Run, work: TableErasure): Promise<Survey> {
    const lostToSource =
      work.survey?.files.filter(({ url, isBorrowed }) => isBorrowed && removed.has(url)) ?? [];
    work.noteUnreadable(lostToSource);
    work.isStale ||= lostToSource.length > 0 && !erasure.dryRun;
    if (work.survey && !work.isStale) return work.survey;
    const { location, outsideRoots } = work.table;
    const snapshot = await this.lake.table(location).snapshot();
    const survey = await work.search.survey(
      snapshot,
      { outsideRoots, signal: caller.signal },
      work.certificate.traces,
    );
    work.observe(survey, erasure.id);
    if (keys.isClosed && work.isKeySource) {
      // Removing a row that arrived since would lose its key. The next run collects it.
      work.noteFollowing({ mayHoldMore: true });
      if ((await survey.collectKeys()).some((key) => !keys.all.includes(key)))
        throw new WeirError('INCOMPLETE', 'The value was written with a new key while the erasure ran');
      work.noteFollowing({ mayHoldMore: false });
    }
    return survey;
  }

  commit(
    { erasure, caller, spellings }: Run,
    work: TableErasure,
    write: (options: WriteOptions) => Promise<WriteResult>,
  ): Promise<WriteResult> {
    const operationParameters = { erasure: erasure.id, valueHashes: JSON.stringify(erasure.valueHashes) };
    work.isStale = true;
    return work.table.write(caller, (options) =>
      write({ ...options, operationParameters, requestId: erasure.id }).catch((error: unknown) => {
        throw error instanceof UnknownOutcome ? error : withoutSubject(error, work.table, spellings);
      }),
    );
  }

  /** Stores what is about to go, for the next survey to count. A dry run only counts it. */
  async delete(
    run: Run,
    work: TableErasure,
    deleting: readonly Deletion[],
    perform: () => Promise<unknown>,
  ): Promise<void> {
    if (run.erasure.dryRun) return work.countDeleted(deleting);
    work.note({ deleting: [...work.certificate.deleting, ...deleting] });
    await this.store.certify(run.erasure.id, work.certificate);
    work.isStale = true;
    await perform();
  }

  async deleteVersions(
    run: Run,
    work: TableErasure,
    versions: readonly ObjectVersion[],
    safeguards: Safeguards,
  ): Promise<void> {
    if (versions.length === 0) return;
    const storage = await this.lake.table(work.table.location).storage();
    await this.delete(run, work, deletionsOfVersions(versions), async () => {
      try {
        for (let start = 0; start < versions.length; start += VERSIONS_PER_BATCH) {
          await this.remover.confirm(work.table, safeguards);
          await storage.versions?.delete(versions.slice(start, start + VERSIONS_PER_BATCH));
        }
      } catch (error) {
        if (!hasCode(error, 'STORAGE_DENIED')) throw error;
        const cause =
          storage.versions?.whyUndeletable ??
          'the storage credential may not delete them, or a lock keeps them';
        work.block(`Old object versions hold the value: ${cause}`);
      }
    });
  }
}
