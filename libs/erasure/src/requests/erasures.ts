import { Injectable } from '@nestjs/common';
import type { AuditObject, Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf } from '#lib/catalog';
import { Authorizer } from '#lib/catalog/internal';
import { SubjectValues, VALUE_LIMITS, type Matching } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { isAdmin, type Subject } from '#lib/policy';
import type { TagPair, Target } from '#lib/sql';
import type { Page, PageRequest } from '#lib/store';
import { Jobs } from '#lib/store/internal';
import { ErasureJobs } from '../erasing/erasure-jobs.js';
import { TaggedColumns } from '../erasing/tagged-columns.js';
import { ErasureStore } from './erasure-store.js';
import { ErasureViews } from './erasure-views.js';
import { ERASE, type Erasure, type ReadableKeys, type StoredErasure } from './erasure.js';

const { count: MOST_VALUES, length: LONGEST_VALUE } = VALUE_LIMITS;
const UNSTORABLE = /[\0\p{Surrogate}]/u;

export interface ErasureRequest {
  readonly values: readonly string[];
  /** Without a value, any value of the tag matches. */
  readonly tag: TagPair;
  readonly in: Target;
  /** The tag of the columns that hold the subject's keys, whose rows go too. */
  readonly follow?: TagPair | undefined;
  readonly matching?: Matching | undefined;
  readonly dryRun?: boolean | undefined;
  readonly async?: boolean | undefined;
}

/** Starts, shows, resumes and cancels erasures. */
@Injectable()
export class Erasures {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly audit: AuditTrail,
    private readonly jobs: Jobs,
    private readonly store: ErasureStore,
    private readonly views: ErasureViews,
    private readonly columns: TaggedColumns,
    private readonly runs: ErasureJobs,
  ) {}

  async erase(caller: Caller, request: ErasureRequest): Promise<Erasure> {
    requireSound(request);
    const { principalId, principalName: principal } = caller;
    const tag = {
      tag: request.tag.key.toLowerCase(),
      tagValue: request.tag.value,
      followTag: request.follow?.key.toLowerCase() ?? null,
      followTagValue: request.follow?.value ?? null,
    };
    const erasure = await this.gatekeeper.change(caller, ERASE, async (subject) => {
      const { securable } = await this.authorizer.see(subject, request.in);
      const wanted = { ...tag, scopeId: securable.id, scope: securable.fullName };
      const { tables, purging } = await this.columns.find(wanted);
      const visible = await this.views.visibleAmong(
        subject,
        tables.flatMap(({ target, columns }) => (columns.length > 0 ? target.securable.id : [])),
      );
      if (visible.size === 0 && !(isAdmin(subject) && purging.length > 0)) {
        throw new WeirError('NOT_FOUND', `No column that you may see in ${wanted.scope} has that tag`, {
          suggestion: 'Set it with ALTER TABLE … ALTER COLUMN … SET TAGS.',
        });
      }
      const hasKeys = tables.some(
        ({ target, keyColumns }) => keyColumns.length > 0 && visible.has(target.securable.id),
      );
      if (request.follow && !hasKeys) {
        const problem = `No table that you may see in ${wanted.scope} has columns with both tags, so there is no key to follow`;
        throw new WeirError('NOT_FOUND', problem, {
          suggestion:
            "Set the followed tag on the column that holds the subject's key, in a table that also has the subject's value.",
        });
      }
      const [dryRun, matching] = [request.dryRun ?? false, request.matching ?? null];
      const added = await this.store.add({ ...wanted, dryRun, matching, principalId, principal }, [
        ...new Set(request.values),
      ]);
      // Asking again with the answer settles the request that asked the question.
      if (matching && !dryRun)
        for (const id of await this.store.undecidedLike(added)) await this.store.setMatching(id, matching);
      const after = { erasure: added.id, ...tag, dryRun, matching, valueHashes: added.valueHashes };
      await this.audit.recordChange(caller, { action: ERASE, object: auditObjectOf(securable), after });
      return added;
    });
    if (!request.async) return this.run(caller, erasure);
    const jobId = await this.runs.enqueue(erasure);
    return { ...(await this.get(caller, erasure.id)), jobId };
  }

  /** Runs a pending request now, with the caller's own privileges. */
  async resume(caller: Caller, id: string, matching?: Matching): Promise<Erasure> {
    const action = 'RESUME ERASURE';
    const erasure = await this.gatekeeper.read(caller, action, (subject) => this.findPending(subject, id));
    await this.audit.record(caller, {
      action,
      object: objectOf(erasure),
      outcome: 'ALLOWED',
      reason: matching,
    });
    if (matching && matching !== erasure.matching) await this.store.setMatching(id, matching);
    return this.run(caller, erasure);
  }

  /** What has been erased stays so. */
  async cancel(caller: Caller, id: string): Promise<Erasure> {
    const action = 'CANCEL ERASURE';
    await this.gatekeeper.change(caller, action, async (subject) => {
      const erasure = await this.findPending(subject, id);
      await this.store.end(id, 'CANCELLED');
      await this.audit.recordChange(caller, { action, object: objectOf(erasure) });
    });
    const jobId = (await this.store.get(id))?.jobId;
    if (jobId) await this.jobs.cancel(jobId);
    return this.get(caller, id);
  }

  get(caller: Caller, id: string): Promise<Erasure> {
    return this.shown(caller, id);
  }

  /** Newest first: the caller's own, and those whose scope it manages. With a value, those that named it. */
  async list(caller: Caller, value: string | undefined, request?: PageRequest): Promise<Page<Erasure>> {
    const hashes = value === undefined ? undefined : await this.store.hashesOf(value);
    return this.gatekeeper.read(caller, 'SHOW ERASURES', async (subject) => {
      const principalId = isAdmin(subject) ? undefined : subject.id;
      const scopeIds = principalId ? await this.views.managedAmong(subject, await this.store.scopeIds()) : [];
      const page = await this.store.list({ principalId, scopeIds, hashes }, request);
      if (hashes && page.items.length === 0 && (await this.store.hasUnsearchable(principalId, scopeIds))) {
        throw new WeirError(
          'UNSUPPORTED_FEATURE',
          'No request since the keys were reset names that value, and Weir cannot tell whether an earlier one did',
          { suggestion: 'Their hashes were lost with the master key. SHOW ERASURES lists all requests.' },
        );
      }
      const items: Erasure[] = [];
      for (const erasure of page.items) items.push(await this.views.shownTo(subject, erasure));
      return { ...page, items };
    });
  }

  private async run(caller: Caller, erasure: StoredErasure): Promise<Erasure> {
    const keys = await this.runs.runNow(caller, erasure);
    return this.shown({ ...caller, expiresAt: undefined }, erasure.id, keys);
  }

  private shown(caller: Caller, id: string, keys?: ReadableKeys): Promise<Erasure> {
    return this.gatekeeper.read(caller, 'SHOW ERASURE', async (subject) =>
      this.views.shownTo(subject, await this.find(subject, id), keys),
    );
  }

  private async find(subject: Subject, id: string): Promise<StoredErasure> {
    const erasure = await this.store.get(id);
    if (erasure && (erasure.principalId === subject.id || (await this.views.stewards(subject, erasure))))
      return erasure;
    throw new WeirError('NOT_FOUND', 'The erasure does not exist, or you may not see it', {
      refusal: erasure && { reason: `The erasure ${erasure.id} is another principal's` },
    });
  }

  private async findPending(subject: Subject, id: string): Promise<StoredErasure> {
    const erasure = await this.find(subject, id);
    if (erasure.state === 'PENDING') return erasure;
    throw new WeirError('INVALID_ARGUMENT', `The erasure has already ended: ${erasure.state}`);
  }
}

const objectOf = ({ id, scope }: StoredErasure): AuditObject => ({ id, kind: 'ERASURE', name: scope });

function requireSound({ values, tag, follow, in: scope }: ErasureRequest): void {
  if (!['CATALOG', 'SCHEMA', 'TABLE'].includes(scope.kind))
    throw new WeirError('INVALID_ARGUMENT', 'An erasure is made in a catalog, a schema or a table');
  if (values.length > MOST_VALUES || values.some(({ length }) => length > LONGEST_VALUE)) {
    const problem = `An erasure takes at most ${MOST_VALUES} values of at most ${LONGEST_VALUE} characters`;
    throw new WeirError('LIMIT_EXCEEDED', problem);
  }
  if (
    [...values, tag.key, tag.value ?? '', follow?.key ?? '', follow?.value ?? ''].some((text) =>
      UNSTORABLE.test(text),
    )
  )
    throw new WeirError('INVALID_ARGUMENT', 'A value cannot hold a NUL character or an unpaired surrogate');
  SubjectValues.assertNotBlank(values);
}
