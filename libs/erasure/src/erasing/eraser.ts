import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import type { RegisteredTable } from '#lib/catalog';
import { CommitChecks, TableStore } from '#lib/catalog/internal';
import { SubjectValues } from '#lib/core';
import { hasCode, WeirError } from '#lib/errors';
import { upkeepKeyOf } from '#lib/governed-write';
import { Gatekeeper } from '#lib/identity';
import { Protections } from '#lib/retention/internal';
import { localPathOf } from '#lib/storage';
import type { JobContext } from '#lib/store';
import { Database, Jobs } from '#lib/store/internal';
import { ErasureStore } from '../requests/erasure-store.js';
import { ErasureViews } from '../requests/erasure-views.js';
import { blankCertificate, ERASE, isSettled, reopened } from '../requests/erasure.js';
import type { Certificate, ReadableKeys } from '../requests/erasure.js';
import { withoutSubject } from './failures.js';
import { FileSteps } from './file-steps.js';
import { FollowedKeys } from './followed-keys.js';
import { KeySteps } from './key-steps.js';
import { LogStep } from './log-step.js';
import { OutOfReach } from './out-of-reach.js';
import { SideCopies } from './side-copies.js';
import { holdsSubject, TableErasure, type Run } from './table-erasure.js';
import { TaggedColumns, type Reach } from './tagged-columns.js';
import { Verification } from './verification.js';

const HOURS_AFTER_FAILURE = 1;
const HOURS_AFTER_BLOCK = 24;

type Step = (run: Run, work: TableErasure) => Promise<void>;

/** Runs a pending erasure once, over the tables that it has not finished. */
@Injectable()
export class Eraser {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly tables: TableStore,
    private readonly commits: CommitChecks,
    private readonly jobs: Jobs,
    private readonly audit: AuditTrail,
    private readonly protections: Protections,
    private readonly store: ErasureStore,
    private readonly views: ErasureViews,
    private readonly columns: TaggedColumns,
    private readonly keys: KeySteps,
    private readonly files: FileSteps,
    private readonly log: LogStep,
    private readonly verification: Verification,
    private readonly outOfReach: OutOfReach,
    private readonly side: SideCopies,
  ) {}

  /** Resolves to whether the request is still pending. `showKeys` gets the keys of a dry run. */
  async run(
    asker: Caller,
    id: string,
    context: JobContext,
    showKeys?: (keys: ReadableKeys) => void,
  ): Promise<boolean> {
    const { id: jobId, signal, progress } = context;
    await this.checkEarlierCommits(id);
    const begun = await this.store.begin(id, jobId);
    if (!begun) return false;
    const { erasure } = begun;
    const values = new SubjectValues(begun.values, erasure.matching);
    const earlier = new Map((await this.store.certificatesOf(id)).map((one) => [one.tableId, one]));
    const keys = new FollowedKeys(values, begun.keys);
    const run: Run = {
      erasure,
      caller: { ...asker, expiresAt: undefined, signal },
      values,
      keys,
      get spellings() {
        return keys.spellings;
      },
      cleared: new Set([...earlier.values()].filter(isSettled).map(({ tableId }) => tableId)),
      removed: new Set(),
    };
    const { reach, all, finished } = await this.prepare(run, earlier);
    const pass = async (
      name: string,
      step: Step,
      going: readonly TableErasure[],
    ): Promise<TableErasure[]> => {
      const passed: TableErasure[] = [];
      for (const [done, work] of going.entries()) {
        progress({ step: name, done, total: going.length });
        if (await this.attempt(run, work, earlier.get(work.id), step)) passed.push(work);
      }
      return passed;
    };
    const admit = (works: readonly TableErasure[]): Promise<TableErasure[]> =>
      pass('Checking access', (...step) => this.admit(...step), works);

    let going = await admit(all);
    if (erasure.followTag !== null) {
      going = await pass('Collecting keys', (...step) => this.keys.collect(...step), going);
      if (keys.all.length > begun.keys.length && !erasure.dryRun) {
        for (const one of await this.store.keepKeys(id, { values: begun.values, keys: keys.all })) {
          earlier.set(one.tableId, one);
          run.cleared.delete(one.tableId);
        }
        const again = finished.filter((work) => !run.cleared.has(work.id));
        all.push(...again);
        going.push(...(await admit(again)));
      }
      keys.isClosed = true;
      const { values: followed } = keys;
      for (const work of going) if (followed && work.keyColumns.length > 0) work.follow(followed);
      going = await pass('Counting rows by key', (...step) => this.keys.count(...step), going);
    }
    // Every clone is rewritten before any source loses a file.
    for (const [name, step] of this.steps()) going = await pass(name, step, going);

    progress({ step: 'Clearing caches and texts' });
    const reached = all.filter(({ isReached }) => isReached && !erasure.dryRun);
    await this.clearSideCopies(run, reach, reached);
    const others = await this.outOfReach.certificates(reach, earlier);
    this.keys.blockUnlessComplete(all, others);
    if (erasure.dryRun && keys.all.length > 0) showKeys?.(await this.keys.readable(run, all));
    return this.conclude(run, [...all.map(({ certificate }) => certificate), ...others]);
  }

  /** Changes whenever what blocked a table may have. */
  async conditionsOf(tableId: string): Promise<string> {
    const [table] = await this.database.read(() => this.tables.byIds([tableId]));
    if (!table) return JSON.stringify(await this.protections.ofDropped(tableId).catch(ifGone));
    const clones = await this.database.read(() => this.protections.clonesOf(tableId));
    const each = [table, ...clones].map(async (one: RegisteredTable) => {
      const { holds, floor } = await this.protections.of(one);
      return [one.securable.id, holds.map(({ id }) => id), floor?.millis];
    });
    const tags = table.columns.flatMap(({ id, tags: set }) => (set.size > 0 ? [[id, ...set]] : []));
    return JSON.stringify([table.metadataDigest, await Promise.all(each), tags]);
  }

  /** A table whose log cannot be read fails in its own steps. */
  private async checkEarlierCommits(id: string): Promise<void> {
    for (const { location, commits } of await this.store.certificatesOf(id)) {
      if (location === null || commits.length === 0) continue;
      await this.commits.check(location).catch((error: unknown) => {
        if (!(error instanceof WeirError)) throw error;
      });
    }
  }

  /** A table that was registered again takes over the certificate of its folder. */
  private async prepare(
    run: Run,
    earlier: Map<string, Certificate>,
  ): Promise<{ reach: Reach; all: TableErasure[]; finished: TableErasure[] }> {
    const prepared = await this.gatekeeper.read(run.caller, ERASE, async (subject) => {
      const reach = await this.columns.find(run.erasure);
      const ids = reach.tables.map(({ target }) => target.securable.id);
      const visible = await this.views.visibleAmong(subject, ids);
      const all: TableErasure[] = [];
      const finished: TableErasure[] = [];
      const moves: [fromId: string, toId: string][] = [];
      for (const tagged of reach.tables) {
        const { target } = tagged;
        const { id, fullName } = target.securable;
        const isFinished = run.cleared.has(id);
        const former = [...earlier.values()].find(
          (one) => one.location === target.location && one.tableId !== id,
        );
        if (former && !isFinished) moves.push([former.tableId, id]);
        const before = earlier.get(id) ?? former;
        const work = new TableErasure(tagged, run.values, before ?? blankCertificate(id, fullName));
        work.note({ witnessId: visible.has(id) ? subject.id : (before?.witnessId ?? null) });
        (isFinished ? finished : all).push(work);
      }
      return { reach, all, finished, moves };
    });
    for (const [fromId, toId] of prepared.moves) {
      await this.store.moveCertificate(run.erasure.id, fromId, toId);
      earlier.delete(fromId);
    }
    return prepared;
  }

  private async admit({ caller, erasure }: Run, work: TableErasure): Promise<void> {
    await work.table.admit(caller);
    work.isReached = true;
    work.note({ outcome: 'FAILED', reason: 'The run has not finished.' });
    if (!erasure.dryRun) await this.store.certify(erasure.id, work.certificate);
  }

  private steps(): [name: string, step: Step][] {
    const verify: Step = async (run, work) => {
      await this.verification.verify(run, work);
      if (run.erasure.dryRun) return;
      await work.table.harvest(run.caller.signal);
      await this.commits.check(work.table.location);
    };
    return [
      ['Rewriting files', this.inTurn((run, work) => this.files.rewrite(run, work))],
      ['Removing files', this.inTurn((run, work) => this.files.remove(run, work))],
      ['Cleaning logs', this.inTurn((run, work) => this.log.clean(run, work))],
      ['Checking what is left', verify],
    ];
  }

  /** No vacuum, compaction or restore works on the table meanwhile, and access is decided again after the wait. */
  private inTurn(step: Step): Step {
    return async (run, work) => {
      const { caller, erasure, spellings } = run;
      const { survey, isStale } = work;
      if (erasure.dryRun || (survey && !isStale && !holdsSubject(survey) && survey.undecodable.length === 0))
        return step(run, work);
      const object = { id: work.id, name: work.table.securable.fullName };
      const recorded = async ({ signal }: JobContext): Promise<void> => {
        const inJob = { ...run, caller: { ...caller, signal } };
        await work.table.admit(inJob.caller);
        await step(inJob, work).catch((error: unknown) =>
          Promise.reject(withoutSubject(error, work.table, spellings)),
        );
      };
      await this.jobs.run(
        { kind: 'ERASE TABLE', key: upkeepKeyOf(work.id), object, caller },
        recorded,
        caller.signal,
      );
    };
  }

  /** One table's failure does not stop the others. Resolves to whether the table goes on to the next step. */
  private async attempt(
    run: Run,
    work: TableErasure,
    earlier: Certificate | undefined,
    step: Step,
  ): Promise<boolean> {
    const { erasure, caller, spellings } = run;
    try {
      caller.signal.throwIfAborted();
      await step(run, work);
      return true;
    } catch (error) {
      const { message: reason, code } = withoutSubject(error, work.table, spellings);
      const isRefused = !work.isReached && hasCode(error, 'PERMISSION_DENIED', 'NOT_FOUND', 'POLICY_UNBOUND');
      const wasWaiting = earlier?.outcome === 'BLOCKED' || earlier?.outcome === 'FAILED';
      if (code === 'LEGAL_HOLD' || (isRefused && wasWaiting)) {
        work.note({ outcome: 'BLOCKED', reason: null });
        work.block(reason);
      } else work.note({ outcome: isRefused || code === 'TYPE_MISMATCH' ? 'UNREACHED' : 'FAILED', reason });
      await this.store.certify(erasure.id, work.certificate);
      caller.signal.throwIfAborted();
      return false;
    }
  }

  private async clearSideCopies(run: Run, reach: Reach, reached: readonly TableErasure[]): Promise<void> {
    const ids = reached.map(({ id }) => id);
    const { rewritten, downloaded } = await this.side.purgeCaches(ids);
    const { values: keys } = run.keys;
    const withKeys = reached.flatMap(({ id, keyColumns }) => (keyColumns.length > 0 ? id : []));
    // Apart, since a short key must not keep an admin's erasure from blanking a long value everywhere.
    const blanked = [await this.side.blankTexts(run, run.values, ids)];
    if (keys) blanked.push(await this.side.blankTexts(run, keys, withKeys));
    for (const { commits, records } of blanked)
      await this.store.note(run.erasure.id, reach.untagged, commits, records);
    // Also where nothing was found, since a cache can outlast the rows that were deleted and vacuumed.
    for (const work of reached) {
      const isRemote = localPathOf(work.table.location) === undefined;
      const hosts = [...new Set([...(rewritten.get(work.id) ?? []), ...(isRemote ? downloaded : [])])];
      if (hosts.length === 0) continue;
      work.block(`Cached copies may remain on ${hosts.join(', ')} until Weir runs there again`);
      if (isSettled(work.certificate)) work.note({ outcome: 'BLOCKED' });
    }
  }

  private async conclude({ erasure, caller }: Run, made: readonly Certificate[]): Promise<boolean> {
    const { id, dryRun } = erasure;
    const conditions = new Map<string, string>();
    for (const { tableId } of made.filter((one) => !isSettled(one)))
      conditions.set(tableId, await this.conditionsOf(tableId));
    return this.database.transaction(async () => {
      const reopenedIds = await this.store.lock(id);
      for (const one of made) {
        const certificate = reopenedIds.includes(one.tableId) ? reopened(one) : one;
        const { tableId, table, outcome, rowsRemoved, filesRemoved, filesLeft } = certificate;
        await this.store.certify(id, { ...certificate, conditions: conditions.get(tableId) ?? '' });
        await this.audit.record(caller, {
          action: ERASE,
          object: { id: tableId, kind: 'TABLE', name: table },
          outcome: outcome === 'FAILED' ? 'FAILED' : outcome === 'UNREACHED' ? 'DENIED' : 'ALLOWED',
          reason: `${dryRun ? 'Dry run' : 'Erasure'} ${id}: ${outcome}; rows ${rowsRemoved}, files ${filesRemoved}, files left ${filesLeft}`,
        });
      }
      const certificates = await this.store.certificatesOf(id);
      const unsettled = certificates.filter((one) => !isSettled(one));
      // With no certificate, the tags or tables went before the first run, and nothing was searched.
      const isDone = dryRun || (certificates.length > 0 && unsettled.length === 0);
      if (isDone) await this.store.end(id, 'DONE');
      else {
        const hasFailed = unsettled.some(({ outcome }) => outcome === 'FAILED');
        await this.store.postpone(id, hasFailed ? HOURS_AFTER_FAILURE : HOURS_AFTER_BLOCK);
      }
      return !isDone;
    });
  }
}

function ifGone(error: unknown): null {
  if (hasCode(error, 'COMMIT_CONFLICT')) return null;
  throw error;
}
