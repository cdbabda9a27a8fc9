import { Injectable } from '@nestjs/common';
import { Lake, requireManage, type RegisteredTable } from '#lib/catalog';
import { UnknownOutcome, type Survey, type WriteOptions, type WriteResult } from '#lib/core';
import { hasCode } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { describeHold, Protections, Remover } from '#lib/retention';
import { WriteAdmission, WritePath } from '#lib/scan';
import { ErasureStore } from '../requests/erasure-store.js';
import { ERASE } from '../requests/erasure.js';
import { withoutSubject } from './failures.js';
import { remnantsOf } from './remnants.js';
import { RemovalPlans } from './removal-plans.js';
import { RestoreBarriers } from './restore-barriers.js';
import type { Run, TableErasure } from './table-erasure.js';

const MOST_REWRITES = 3;

const intentOf = (id: string) => ({ action: ERASE, table: { id }, needs: 'no MODIFY' }) as const;

/** What an erasure does to a table, step by step. Each step can be repeated. */
@Injectable()
export class TableSteps {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly lake: Lake,
    private readonly admission: WriteAdmission,
    private readonly path: WritePath,
    private readonly protections: Protections,
    private readonly remover: Remover,
    private readonly plans: RemovalPlans,
    private readonly barriers: RestoreBarriers,
    private readonly store: ErasureStore,
  ) {}

  /** MANAGE, and SELECT without a filter or mask. */
  admit({ caller }: Run, work: TableErasure): Promise<void> {
    return this.gatekeeper.attempt(caller, ERASE, async () => {
      const { access, table } = await this.admission.admit(caller, intentOf(work.id));
      requireManage(access, `for ${ERASE}`);
      work.table = table;
    });
  }

  /** Leaves the latest version without the subject, unless that is blocked. */
  async rewrite(run: Run, work: TableErasure): Promise<void> {
    let survey = await this.survey(run, work);
    // A hold keeps commit texts too, so the request must come back for those.
    if (survey.files.length + survey.traces.length > 0) {
      const { holds } = await this.protections.of(work.table);
      work.block(...holds.map((hold) => `The table is under ${describeHold(hold)}`));
      if (holds.length > 0) return;
      if (isAppendOnly(survey) && (await survey.countRows()) > 0)
        return work.block('The table is append-only: set delta.appendOnly to false');
    }
    if (run.erasure.dryRun) work.note({ rowsRemoved: await survey.countRows() });
    else {
      for (let tries = 1; survey.live.length > 0 && tries <= MOST_REWRITES; tries++) {
        await this.commit(run, work, survey).catch((error: unknown) => {
          if (!hasCode(error, 'COMMIT_CONFLICT') || tries === MOST_REWRITES) throw error;
        });
        survey = await this.survey(run, work);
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
    const { survey, table } = work;
    if (!survey || survey.files.length === 0 || !run.cleared.has(work.id)) return;
    const { dryRun } = run.erasure;
    const { files, blockedBy, footing } = await this.plans.plan(table, survey, run.cleared, dryRun);
    work.block(...blockedBy);
    const byUrl = new Map(files.map((file) => [file.url, file]));
    const onBatch = (batch: readonly { url: string }[]): void => {
      work.noteRemoved(batch.map(({ url }) => byUrl.get(url)!));
      for (const { url } of batch) run.removed.add(url);
    };
    if (dryRun) return onBatch(files);
    await this.remover.remove(table, files, {
      snapshot: survey.snapshot,
      footing,
      signal: run.caller.signal,
      onBatch,
    });
    await this.store.certify(run.erasure.id, work.certificate);
    await survey.tidyAfter(files);
  }

  /** Looks at what is left, and gives the table its outcome. */
  async verify(run: Run, work: TableErasure): Promise<void> {
    const before = work.survey;
    if (!before) return;
    const { dryRun } = run.erasure;
    const hasChanged = !dryRun && before.files.length > 0 && run.cleared.has(work.id);
    if (hasChanged) await this.supersede(before);
    const survey = hasChanged ? await this.survey(run, work) : before;
    const left = survey.files.filter(({ url }) => !dryRun || !run.removed.has(url));
    work.noteGone(before.files.filter(({ url }) => run.removed.has(url)));
    if (run.cleared.has(work.id) && left.some(({ isBorrowed }) => isBorrowed))
      work.block("Earlier versions read files of the clone's source that still hold the value");
    if (survey.filesUndecodable > 0)
      work.block(`Parquet files that cannot be decoded may hold the value: ${survey.filesUndecodable}`);

    const { blockedBy, version, filesRemoved } = work.certificate;
    const wasFound = before.files.length > 0 || version !== null || filesRemoved > 0;
    const done = !wasFound ? 'NOT_FOUND' : dryRun ? 'WOULD_ERASE' : 'ERASED';
    const isUnexplained = left.length > 0 && blockedBy.length === 0;
    work.note({
      outcome: isUnexplained ? 'FAILED' : blockedBy.length > 0 ? 'BLOCKED' : done,
      reason: isUnexplained ? 'Files that hold the value appeared while the erasure ran.' : null,
      filesChecked: survey.filesChecked,
      filesLeft: left.length,
      remnants: remnantsOf(work.table, survey, await this.protections.of(work.table)),
    });
  }

  private async survey({ caller }: Run, work: TableErasure): Promise<Survey> {
    const { location, sources } = work.table;
    const options = { outsideRoots: sources.map((source) => source.location), signal: caller.signal };
    return (work.survey = await work.search.survey(await this.lake.table(location).snapshot(), options));
  }

  private async commit(run: Run, work: TableErasure, survey: Survey): Promise<void> {
    const { erasure, caller, spellings } = run;
    const operationParameters = { erasure: erasure.id, valueHashes: JSON.stringify(erasure.valueHashes) };
    const rewrite = (table: RegisteredTable, options: WriteOptions): Promise<WriteResult> =>
      survey.eraseRows({ ...options, operationParameters }).catch((error: unknown) => {
        throw error instanceof UnknownOutcome ? error : withoutSubject(error, table, spellings);
      });
    const { version, rowCount } = await this.path.write({ caller }, intentOf(work.id), ({ table }) => ({
      run: (options) => rewrite(table, options),
      lastly: async () => {
        await this.admit(run, work);
        await this.protections.requireNoHold(work.id);
      },
    }));
    work.note({ version, rowsRemoved: work.certificate.rowsRemoved + rowCount });
    await this.store.certify(erasure.id, work.certificate);
  }

  /** Log clean-up can remove only what a later checkpoint replaces. A checkpoint would repeat a partition's name. */
  private async supersede({ snapshot, traces }: Survey): Promise<void> {
    if (traces.some(({ place }) => place === 'PARTITION_VALUES')) return;
    if (traces.some(({ supersededAt }) => !supersededAt)) await snapshot.table.checkpoint();
  }
}

function isAppendOnly({ snapshot }: Survey): boolean {
  return [...snapshot.properties].some(
    ([name, value]) => name.toLowerCase() === 'delta.appendonly' && value.toLowerCase() === 'true',
  );
}
