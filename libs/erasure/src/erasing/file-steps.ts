import { Injectable } from '@nestjs/common';
import { isOn, type Survey } from '#lib/core';
import { hasCode } from '#lib/errors';
import { Remover } from '#lib/retention/internal';
import { ErasureStore } from '../requests/erasure-store.js';
import { RemovalPlans } from './removal-plans.js';
import { RestoreBarriers } from './restore-barriers.js';
import { deletionOfFile, holdsSubject, type Run, type TableErasure } from './table-erasure.js';
import { TableOperations } from './table-operations.js';

const MOST_REWRITES = 3;

/** Takes a subject out of a table's data files. Each step can be repeated. */
@Injectable()
export class FileSteps {
  constructor(
    private readonly operations: TableOperations,
    private readonly remover: Remover,
    private readonly plans: RemovalPlans,
    private readonly barriers: RestoreBarriers,
    private readonly store: ErasureStore,
  ) {}

  /** Leaves the latest version without the subject, unless that is blocked. */
  async rewrite(run: Run, work: TableErasure): Promise<void> {
    let survey = await this.operations.survey(run, work);
    if (holdsSubject(survey)) {
      const { holds } = await work.table.protection();
      work.block(...holds.map((hold) => `The table is under ${hold}`));
      if (holds.length > 0) return;
      if (isOn(survey.snapshot.properties, 'delta.appendOnly') && (await survey.countRows()) > 0)
        return work.block('The table is append-only: set delta.appendOnly to false');
    }
    if (run.erasure.dryRun) work.note({ rowsRemoved: await survey.countRows() });
    else {
      for (let tries = 1; survey.live.length > 0 && tries <= MOST_REWRITES; tries++) {
        await this.commit(run, work, survey).catch((error: unknown) => {
          if (!hasCode(error, 'COMMIT_CONFLICT') || tries === MOST_REWRITES) throw error;
        });
        survey = await this.operations.survey(run, work);
      }
      const { snapshot, files, live } = survey;
      // A later run of a pending request must not move the barrier past versions that never held the subject.
      const version = files
        .flatMap(({ versions }) => versions)
        .reduce((latest, { to }) => Math.max(latest, to + 1), work.certificate.version ?? 0);
      if (live.length === 0 && version > 0) await this.barriers.raise(snapshot, version, run.erasure.id);
    }
    run.cleared.add(work.id);
  }

  async remove(run: Run, work: TableErasure): Promise<void> {
    if (!run.cleared.has(work.id)) return;
    const { dryRun } = run.erasure;
    let survey = await this.operations.survey(run, work);
    if (survey.files.length === 0 && !dryRun) {
      await this.removeFolders(work, survey);
      survey = await this.operations.survey(run, work);
    }
    if (survey.files.length + survey.undecodable.length + survey.oldVersions.ofData.length === 0) return;
    const { files, blockedBy, keptByFloor, safeguards } = await this.plans.plan(
      work.table,
      survey,
      run.cleared,
      dryRun,
    );
    work.block(...blockedBy);
    if (files.length > 0) {
      await this.operations.delete(run, work, files.map(deletionOfFile), async () => {
        const { snapshot, log } = survey;
        // Should another writer overwrite the commit after all, the checkpoint keeps the deleted files out of the table.
        if ((work.certificate.version ?? -1) > log.checkpointVersion) await snapshot.table.checkpoint();
        await this.remover.remove(work.table, files, { snapshot, safeguards, signal: run.caller.signal });
      });
      for (const { url } of files) run.removed.add(url);
      if (!dryRun) await this.removeFolders(work, survey);
    }

    const { ofData } = (await this.operations.survey(run, work)).oldVersions;
    const free = ofData.filter(({ url }) => keptByFloor(url) === undefined);
    work.block(...ofData.flatMap(({ url }) => keptByFloor(url) ?? []));
    await this.operations.deleteVersions(run, work, free, safeguards);
  }

  private async removeFolders(work: TableErasure, survey: Survey): Promise<void> {
    if ((await work.table.protection()).holds.length > 0) return;
    await this.remover.requireInPlace(work.table);
    if (await survey.removeFolders()) work.isStale = true;
  }

  private async commit(run: Run, work: TableErasure, survey: Survey): Promise<void> {
    const { version, rowCount } = await this.operations.commit(run, work, survey.eraseRows);
    work.noteCommits([...work.certificate.commits, { version, rows: rowCount }]);
    await this.store.certify(run.erasure.id, work.certificate);
  }
}
