import { Injectable } from '@nestjs/common';
import { AuditTrail, type Caller } from '#lib/audit';
import { Authorizer, TableStore, type RegisteredTable } from '#lib/catalog';
import { Spellings } from '#lib/core';
import { hasCode } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { Harvester } from '#lib/lineage';
import { Protections } from '#lib/retention';
import { upkeepKeyOf } from '#lib/scan';
import { Database, Jobs, type JobContext } from '#lib/store';
import { ErasureStore } from '../requests/erasure-store.js';
import { blankCertificate, ERASE, isSettled, isWaiting } from '../requests/erasure.js';
import type { Certificate, StoredErasure } from '../requests/erasure.js';
import { withoutSubject } from './failures.js';
import { outOfReach } from './out-of-reach.js';
import { SideCopies } from './side-copies.js';
import { TableErasure, type Run } from './table-erasure.js';
import { TableSteps } from './table-steps.js';
import { TaggedColumns, type Reach } from './tagged-columns.js';

const HOURS_AFTER_FAILURE = 1;
const HOURS_AFTER_BLOCK = 24;

/** Runs a pending erasure once, over the tables that it has not finished. */
@Injectable()
export class Eraser {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly jobs: Jobs,
    private readonly audit: AuditTrail,
    private readonly harvester: Harvester,
    private readonly protections: Protections,
    private readonly store: ErasureStore,
    private readonly columns: TaggedColumns,
    private readonly steps: TableSteps,
    private readonly side: SideCopies,
  ) {}

  async run(asker: Caller, erasure: StoredErasure, context: JobContext): Promise<void> {
    const { id: jobId, signal, progress } = context;
    const { id, dryRun } = erasure;
    const values = await this.store.begin(id, jobId);
    if (!values) return;
    const caller = { ...asker, expiresAt: undefined, signal };
    const earlier = new Map((await this.store.certificatesOf(id)).map((one) => [one.tableId, one]));
    const cleared = new Set([...earlier.values()].filter(isSettled).map(({ tableId }) => tableId));
    const run: Run = {
      erasure,
      caller,
      values,
      spellings: new Spellings(values),
      cleared,
      removed: new Set(),
    };
    const { reach, all } = await this.prepare(run, earlier);

    // Every clone is rewritten before any source loses a file.
    let going = all;
    for (const [step, take] of this.stepsOf(run)) {
      const passed: TableErasure[] = [];
      for (const [done, work] of going.entries()) {
        progress({ step, done, total: going.length });
        if (await this.attempt(run, work, earlier.get(work.id), take)) passed.push(work);
      }
      going = passed;
    }

    progress({ step: 'Clearing caches and texts' });
    const reached = all.filter(({ isReached }) => isReached && !dryRun).map((work) => work.id);
    const hosts = await this.side.purgeCaches(reached);
    const { commits, records } = await this.side.blankTexts(run, reached);
    await this.store.note(id, reach.untagged, commits, records);
    for (const work of hosts.length > 0 ? going : []) {
      const note = `Cached copies may remain on ${hosts.join(', ')} until Weir runs there again.`;
      work.note({ reason: work.certificate.reason ?? note });
    }
    const certificates = [...all.map(({ certificate }) => certificate), ...outOfReach(run, reach, earlier)];
    await this.conclude(run, certificates);
  }

  /** Changes whenever what blocked a table may have. */
  async conditionsOf(tableId: string): Promise<string> {
    const [table] = await this.database.read(() => this.tables.byIds([tableId]));
    if (!table) return '';
    const clones = await this.database.read(() => this.protections.clonesOf(tableId));
    const each = [table, ...clones].map(async (one: RegisteredTable) => {
      const { holds, floor } = await this.protections.of(one);
      return [one.securable.id, holds.map(({ id }) => id), floor?.millis];
    });
    return JSON.stringify([table.metadataDigest, await Promise.all(each)]);
  }

  private prepare(
    run: Run,
    earlier: ReadonlyMap<string, Certificate>,
  ): Promise<{ reach: Reach; all: TableErasure[] }> {
    return this.gatekeeper.read(run.caller, ERASE, async (subject) => {
      const reach = await this.columns.find(run.erasure);
      const all: TableErasure[] = [];
      for (const tagged of reach.tables) {
        const { securable } = tagged.table;
        if (run.cleared.has(securable.id)) continue;
        const before = earlier.get(securable.id) ?? blankCertificate(securable.id, securable.fullName);
        const work = new TableErasure(tagged, run.values, before);
        const { visible } = await this.authorizer.accessTo(subject, securable);
        work.note({
          witnessId: visible ? subject.id : before.witnessId,
          conditions: await this.conditionsOf(work.id),
        });
        all.push(work);
      }
      return { reach, all };
    });
  }

  private stepsOf(run: Run): [name: string, take: (work: TableErasure) => Promise<void>][] {
    const { steps } = this;
    const admit = async (work: TableErasure): Promise<void> => {
      await steps.admit(run, work);
      work.isReached = true;
      work.note({ outcome: 'FAILED', reason: 'The run has not finished.' });
    };
    const verify = async (work: TableErasure): Promise<void> => {
      await steps.verify(run, work);
      if (!run.erasure.dryRun) await this.harvester.harvestNow(work.id, run.caller.signal);
    };
    return [
      ['Checking access', admit],
      ['Rewriting files', (work) => this.inTurn(run, work, (inJob) => steps.rewrite(inJob, work))],
      ['Removing files', (work) => this.inTurn(run, work, (inJob) => steps.remove(inJob, work))],
      ['Checking what is left', verify],
    ];
  }

  /** No vacuum, compaction or restore works on the table meanwhile, and access is decided again after the wait. */
  private async inTurn(run: Run, work: TableErasure, step: (run: Run) => Promise<void>): Promise<void> {
    const { caller, erasure, spellings } = run;
    if (erasure.dryRun || work.survey?.files.length === 0) return step(run);
    const object = { id: work.id, name: work.table.securable.fullName };
    const recorded = async ({ signal }: JobContext): Promise<void> => {
      const inJob = { ...run, caller: { ...caller, signal } };
      await this.steps.admit(inJob, work);
      await step(inJob).catch((error: unknown) =>
        Promise.reject(withoutSubject(error, work.table, spellings)),
      );
    };
    await this.jobs.run(
      { kind: 'ERASE TABLE', key: upkeepKeyOf(work.id), object, caller },
      recorded,
      caller.signal,
    );
  }

  /** One table's failure does not stop the others. Resolves to whether the table goes on to the next step. */
  private async attempt(
    { erasure, caller, spellings }: Run,
    work: TableErasure,
    earlier: Certificate | undefined,
    take: (work: TableErasure) => Promise<void>,
  ): Promise<boolean> {
    try {
      caller.signal.throwIfAborted();
      await take(work);
      return true;
    } catch (error) {
      const { message: reason, code } = withoutSubject(error, work.table, spellings);
      const isRefused = !work.isReached && hasCode(error, 'PERMISSION_DENIED', 'NOT_FOUND', 'POLICY_UNBOUND');
      if (code === 'LEGAL_HOLD' || (isRefused && earlier && isWaiting(earlier))) {
        work.note({ outcome: 'BLOCKED', reason: null });
        work.block(reason);
      } else work.note({ outcome: isRefused || code === 'TYPE_MISMATCH' ? 'UNREACHED' : 'FAILED', reason });
      await this.store.certify(erasure.id, work.certificate);
      caller.signal.throwIfAborted();
      return false;
    }
  }

  private async conclude({ erasure, caller }: Run, certificates: readonly Certificate[]): Promise<void> {
    const { id, dryRun } = erasure;
    await this.database.transaction(async () => {
      for (const certificate of certificates) {
        const { tableId, table, outcome, rowsRemoved, filesRemoved, filesLeft } = certificate;
        await this.store.certify(id, certificate);
        await this.audit.record(caller, {
          action: ERASE,
          object: { id: tableId, kind: 'TABLE', name: table },
          outcome: outcome === 'FAILED' ? 'FAILED' : outcome === 'UNREACHED' ? 'DENIED' : 'ALLOWED',
          reason: `${dryRun ? 'Dry run' : 'Erasure'} ${id}: ${outcome}; rows ${rowsRemoved}, files ${filesRemoved}, files left ${filesLeft}`,
        });
      }
      if (dryRun || !certificates.some(isWaiting)) return this.store.end(id, 'DONE');
      const hasFailed = certificates.some(({ outcome }) => outcome === 'FAILED');
      await this.store.postpone(id, hasFailed ? HOURS_AFTER_FAILURE : HOURS_AFTER_BLOCK);
    });
  }
}
