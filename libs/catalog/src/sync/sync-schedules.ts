import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Any, type Repository } from 'typeorm';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import { isAdmin, type Securable, type Subject } from '#lib/policy';
import type { Name } from '#lib/sql';
import { displayUrl } from '#lib/storage';
import { UUID } from '#lib/store';
import { Database } from '#lib/store/internal';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { requireManage } from '../access/refusals.js';
import { isAccepted, orRefusal } from '../batch.js';
import { Lake } from '../locations/lake.js';
import { LocationGuard } from '../locations/location-guard.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import { OwnedSources, type Holding } from '../owners/owned-sources.js';
import { FindingSources, type Finding } from '../policies/finding-sources.js';
import { SchemaSync, type CatalogSyncRequest } from '../tables/schema-sync.js';
import { SyncJobs, TICK_MINUTES } from './sync-jobs.js';
import type { SyncCounts } from './sync-outcome.js';
import { SyncScheduleEntity } from './sync.entities.js';

export interface SyncScheduleInfo {
  readonly id: string;
  readonly catalog: string;
  /** Null for those who may not search it. */
  readonly location: string | null;
  readonly dryRun: boolean;
  readonly everyMinutes: number;
  readonly author: string;
  readonly nextRunAt: Date;
  readonly state: 'PENDING' | 'SUCCEEDED' | 'FAILED';
  readonly lastJobId: string | null;
  readonly lastRunAt: Date | null;
  readonly counts: SyncCounts | null;
  readonly errorCode: string | null;
  /** For the author alone, since it may name what others may not see. */
  readonly error: string | null;
}

interface Seen {
  readonly schedule: SyncScheduleEntity;
  readonly access: StoredAccess;
}

const CREATE = 'CREATE SYNC SCHEDULE';
const DROP = 'DROP SYNC SCHEDULE';
const MOST_DAYS = 366;

/** Schedules of SYNC CATALOG. Each is shown to its author and to the stewards of its catalog, who may also drop it. */
@Injectable()
export class SyncSchedules {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly guard: LocationGuard,
    private readonly lake: Lake,
    private readonly sync: SchemaSync,
    private readonly jobs: SyncJobs,
    private readonly audit: AuditTrail,
    findings: FindingSources,
    owned: OwnedSources,
  ) {
    owned.registered.push({
      list: (subject, owner) => this.authoredBy(subject, owner.id),
      // The last run's error may name what only the earlier author could see.
      give: async (ids, { id: authorId, name: authorName }) => {
        await this.schedules.update({ id: Any(ids) }, { authorId, authorName, lastRun: null });
      },
    });
    findings.registered.push({ find: (subject, scope) => this.findings(subject, scope) });
  }

  /** Replaces the schedule of that catalog and prefix, if there is one, and queues the first run. */
  async set(caller: Caller, request: CatalogSyncRequest, everyMinutes: number): Promise<SyncScheduleInfo> {
    if (!Number.isInteger(everyMinutes) || everyMinutes < TICK_MINUTES || everyMinutes > MOST_DAYS * 1440)
      throw new WeirError(
        'INVALID_ARGUMENT',
        `A sync can run every ${TICK_MINUTES} minutes to every ${MOST_DAYS} days`,
      );
    const { container, prefix: location } = await this.sync.admit(caller, request);
    if (await this.lake.isEmpty(location))
      throw new WeirError('PATH_NOT_FOUND', `There is nothing at ${displayUrl(location)}`);
    const info = await this.gatekeeper.change(caller, CREATE, async (subject) => {
      const access = await this.authorizer.seeById(subject, 'CATALOG', container.id);
      const before = await this.schedules.findOneBy({ catalogId: container.id, location });
      if (before && before.authorId !== subject.id) requireManage(access, "to replace another's schedule");
      const schedule: SyncScheduleEntity = {
        id: before?.id ?? randomUUID(),
        catalogId: container.id,
        location,
        dryRun: request.dryRun ?? false,
        everyMinutes,
        authorId: subject.id,
        authorName: subject.name,
        nextRunAt: new Date(),
        lastRun: null,
      };
      await this.schedules.upsert(schedule, ['id']);
      await this.audit.recordChange(caller, {
        action: CREATE,
        object: auditObjectOf(container),
        before: before ? summaryOf(before) : undefined,
        after: summaryOf(schedule),
      });
      return this.describe(subject, { schedule, access });
    });
    await this.jobs.queueDue();
    return info;
  }

  list(caller: Caller, catalog?: Name): Promise<SyncScheduleInfo[]> {
    return this.gatekeeper.read(caller, 'SHOW SYNC SCHEDULES', async (subject) => {
      const within = catalog && (await this.authorizer.see(subject, { kind: 'CATALOG', name: catalog }));
      const infos: SyncScheduleInfo[] = [];
      for (const seen of await this.seenBy(subject, within ? { catalogId: within.securable.id } : {}))
        infos.push(await this.describe(subject, seen));
      return infos;
    });
  }

  /** A run that has begun goes on. */
  drop(caller: Caller, id: string, { ifExists = false } = {}): Promise<void> {
    return this.gatekeeper.change(caller, DROP, async (subject) => {
      const [seen] = UUID.test(id) ? await this.seenBy(subject, { id }) : [];
      if (!seen && ifExists) return;
      if (!seen) throw new WeirError('NOT_FOUND', 'The sync schedule does not exist, or you may not see it');
      await this.schedules.delete({ id });
      const object = auditObjectOf(seen.access.securable);
      await this.audit.recordChange(caller, { action: DROP, object, before: summaryOf(seen.schedule) });
    });
  }

  private async authoredBy(subject: Subject, authorId: string): Promise<Holding[]> {
    const holdings: Holding[] = [];
    for (const seen of await this.seenBy(subject, { authorId })) {
      const { id, catalog: name, location } = await this.describe(subject, seen);
      // An author is shown the folder, so taking the schedule would reveal it.
      const staysBecause =
        location === null && !isAdmin(subject) ? 'you may not search their folders' : undefined;
      holdings.push({
        kind: 'SYNC SCHEDULE',
        id,
        name,
        audited: auditObjectOf(seen.access.securable),
        staysBecause,
      });
    }
    return holdings;
  }

  private async seenBy(
    subject: Subject,
    where: { id?: string; catalogId?: string; authorId?: string },
  ): Promise<Seen[]> {
    const schedules = await this.schedules.find({ where, order: { id: 'ASC' } });
    const catalogs = await this.securables.byIds(schedules.map(({ catalogId }) => catalogId));
    const accesses = await this.authorizer.accessToEach(subject, catalogs);
    return accesses
      .filter(({ visible }) => visible)
      .sort((a, b) => a.securable.name.localeCompare(b.securable.name))
      .flatMap((access) =>
        schedules
          .filter(({ catalogId }) => catalogId === access.securable.id)
          .filter(({ authorId }) => access.manages || authorId === subject.id)
          .map((schedule) => ({ schedule, access })),
      );
  }

  private async describe(subject: Subject, { schedule, access }: Seen): Promise<SyncScheduleInfo> {
    const { id, location, dryRun, everyMinutes, authorId, nextRunAt, lastRun } = schedule;
    const isAuthor = authorId === subject.id;
    // The prefix may be a table's own folder, which a restricted steward must not learn.
    const isOpen =
      isAuthor ||
      (isAccepted(await orRefusal(() => this.guard.requireSearchable(subject, location))) &&
        (await this.securables.containing(location, ['TABLE'])).length === 0);
    return {
      id,
      dryRun,
      everyMinutes,
      nextRunAt,
      catalog: access.securable.fullName,
      location: isOpen ? displayUrl(location) : null,
      author: (await this.directory.byIds([authorId])).get(authorId)?.name ?? schedule.authorName,
      state: !lastRun ? 'PENDING' : lastRun.errorCode ? 'FAILED' : 'SUCCEEDED',
      lastJobId: lastRun?.jobId ?? null,
      lastRunAt: lastRun && new Date(lastRun.endedAt),
      counts: lastRun?.counts ?? null,
      errorCode: lastRun?.errorCode ?? null,
      error: (isAuthor && lastRun?.error) || null,
    };
  }

  private async findings(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    if (scope && scope.kind !== 'CATALOG') return [];
    const seen = await this.seenBy(subject, scope ? { catalogId: scope.id } : {});
    const authors = await this.directory.byIds(seen.map(({ schedule }) => schedule.authorId));
    return seen.flatMap(({ schedule: { id, authorId, authorName, lastRun }, access }) => {
      if (!access.manages) return [];
      const { fullName } = access.securable;
      const found = (kind: Finding['kind'], what: string, advice?: string): Finding => ({
        kind,
        object: { kind: 'CATALOG', fullName },
        policies: [],
        column: null,
        problem: `The sync schedule ${id} of ${fullName} ${what}`,
        message: `The sync schedule ${id} of ${fullName} ${what}${advice ? ` ${advice}` : ''}`,
      });
      const report = `SHOW SYNC REPORT FOR JOB '${lastRun?.jobId}' names them.`;
      const { FAILED: failed, VANISHED: vanished } = lastRun?.counts ?? {};
      const findings = vanished
        ? [found('TABLES_VANISHED', `found no log for ${vanished} of its tables.`, report)]
        : [];
      if (!authors.get(authorId)?.active)
        findings.push(
          found(
            'SYNC_FAILING',
            `cannot run, since its author ${authorName} is disabled or dropped.`,
            'Schedule it again as someone else, or use REASSIGN OWNED BY.',
          ),
        );
      else if (lastRun?.errorCode)
        findings.push(
          found(
            'SYNC_FAILING',
            failed
              ? `cannot register ${failed} of its tables.`
              : `failed in its last run, with ${lastRun.errorCode}.`,
            failed ? report : undefined,
          ),
        );
      return findings;
    });
  }

  private get schedules(): Repository<SyncScheduleEntity> {
    return this.database.repository(SyncScheduleEntity);
  }
}

function summaryOf({ id, location, dryRun, everyMinutes, authorName }: SyncScheduleEntity): object {
  return { id, location, dryRun, everyMinutes, author: authorName };
}
