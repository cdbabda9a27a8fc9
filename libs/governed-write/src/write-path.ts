import { randomUUID } from 'node:crypto';
import { Injectable, Logger } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, type RegisteredTable } from '#lib/catalog';
import { AdvancePolicies, LogFollower, LogMirror, TableStore, type Advance } from '#lib/catalog/internal';
import { type Snapshot, UnknownOutcome, type WriteOptions, type WriteResult } from '#lib/core';
import { messageOf } from '#lib/errors';
import type { Totals } from '#lib/governed-read';
import { auditColumnsOf, auditTagsOf, ReadRecord, ScanSlots } from '#lib/governed-read/internal';
import { Gatekeeper } from '#lib/identity';
import type { InlinePolicies } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { requirePoliciesStillBind, shapeAfter } from './lasting-policies.js';
import { hasSource, NO_SOURCE, type Provenance } from './sources/provenance.js';
import { WriteAdmission, type WriteIntent, type WriteTarget } from './write-admission.js';
import { describeForWriter, redactForWriter } from './write-failures.js';
import { WriteHooks, type IncomingData, type WriteAttempt } from './write-hooks.js';
import { commitInfoOf, fullNameIn, type WriteRequest } from './write-request.js';

/** What one statement does, once it is known that its principal may. */
export interface WritePlan<Result extends WriteResult = WriteResult> {
  readonly provenance?: Provenance;
  readonly properties?: ReadonlyMap<string, string>;
  readonly restoring?: Snapshot;
  /** The table's own columns that the statement chooses rows by or computes from. */
  readonly reads?: readonly (readonly string[])[];
  /** They hold before the commit, and are taken back if it fails. */
  readonly policies?: InlinePolicies | undefined;
  /** The last step before the commit. */
  lastly?(): Promise<unknown>;
  run(options: WriteOptions): Promise<Result>;
}

type NextMetadata = Parameters<NonNullable<WriteOptions['beforeCommit']>>[0];

/** The one way to change a registered table's log. */
@Injectable()
export class WritePath {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly admission: WriteAdmission,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly follower: LogFollower,
    private readonly hooks: WriteHooks,
    private readonly policies: AdvancePolicies,
    private readonly slots: ScanSlots,
    private readonly audit: AuditTrail,
  ) {}

  write<Result extends WriteResult>(
    request: WriteRequest,
    intent: WriteIntent,
    planFor: (target: WriteTarget) => WritePlan<Result> | Promise<WritePlan<Result>>,
  ): Promise<Result> {
    const { caller } = request;
    return this.inSlot(caller, intent.action, async () => {
      const table = 'id' in intent.table ? intent.table : fullNameIn(request, intent.table);
      const target = await this.admission.open(caller, { ...intent, table });
      const plan = await planFor(target);
      const properties = plan.properties ?? target.snapshot.properties;
      await this.hooks.guard(attemptOf(caller, intent, target, plan, properties));
      const writeId = randomUUID();
      const result = await this.recorded(caller, intent, target, plan, () =>
        this.commit(request, intent, target, plan, writeId),
      );
      const { provenance = NO_SOURCE } = plan;
      const { committed, version } = result;
      if (committed)
        await this.announce({
          caller,
          action: intent.action,
          table: target.table,
          provenance,
          writeId,
          version,
        });
      return result;
    });
  }

  /** Writes share the limit on a principal's scans. Access is decided after any wait. */
  inSlot<T>(caller: Caller, action: string, work: () => Promise<T>): Promise<T> {
    return this.slots.hold(caller, () => this.gatekeeper.attempt(caller, action, work));
  }

  /** The commit stands, so nothing here may fail the statement. The log's follower makes up for a failure. */
  async announce(committed: IncomingData): Promise<void> {
    const written = committed.table;
    let table = written;
    try {
      await this.mirror.latest(written);
      await this.follower.expectCommits(written.securable.id);
      table = await this.reload(written);
    } catch (error) {
      new Logger('Writing').warn(`${written.securable.fullName} was not read back: ${messageOf(error)}`);
    }
    await this.hooks.afterCommit({ ...committed, table });
  }

  private async commit<Result extends WriteResult>(
    request: WriteRequest,
    intent: WriteIntent,
    target: WriteTarget,
    plan: WritePlan<Result>,
    writeId: string,
  ): Promise<Result> {
    const { caller, txn } = request;
    const { table, snapshot } = target;
    const { provenance = NO_SOURCE } = plan;
    let expected: string[] = [];
    let incoming: IncomingData | undefined;
    let advance: Advance | undefined;

    // Writing the files may take long, and a revocation or a hold that came meanwhile still counts.
    const confirm = async (next: NextMetadata): Promise<void> => {
      const now = await this.admission.admit(
        { ...caller, expiresAt: undefined },
        { ...intent, table: table.securable },
      );
      await this.hooks.guard(attemptOf(caller, intent, { ...target, ...now }, plan, next.properties));
      requirePoliciesStillBind(now.table, snapshot, next);
      if (hasSource(provenance) || plan.policies)
        expected = await this.mirror.expectColumns(now.table, snapshot, next.fields);
      if (hasSource(provenance)) {
        const known = await this.reload(table);
        incoming = {
          caller,
          action: intent.action,
          table: { ...known, shape: { ...known.shape, fields: next.fields } },
          provenance,
          writeId,
          version: snapshot.version + 1,
        };
        await this.hooks.beforeReadable(incoming);
      }
      if (plan.policies)
        advance = await this.policies.attach(
          caller,
          table.securable,
          plan.policies,
          shapeAfter(snapshot, next),
        );
      await plan.lastly?.();
    };
    let confirmed: Promise<void> | undefined;
    const options: WriteOptions = {
      snapshot,
      txn,
      commitInfo: commitInfoOf(request, provenance),
      outsideRoots: table.sources.map(({ location }) => location),
      signal: caller.signal,
      describeFailure: (error) => describeForWriter(error, target),
      beforeCommit: (next) => (confirmed ??= confirm(next)),
    };
    const abandon = async (): Promise<void> => {
      await advance?.undo();
      await this.mirror.forgetColumns(table, expected);
      if (incoming) await this.hooks.abandoned(incoming);
    };
    try {
      const result = await plan.run(options);
      if (!result.committed) await abandon().catch(() => undefined);
      else if (advance) return { ...result, warnings: [...result.warnings, ...(await settle(advance))] };
      return result;
    } catch (error) {
      if (!(error instanceof UnknownOutcome)) await abandon().catch(() => undefined);
      throw error;
    }
  }

  /** The record is durable before any file is written, so no commit is without one. */
  private async recorded<Result extends WriteResult>(
    caller: Caller,
    { action }: WriteIntent,
    target: WriteTarget,
    { reads = [] }: WritePlan,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const { table, snapshot, revision } = target;
    const record = await ReadRecord.start(this.audit, caller, {
      action,
      object: auditObjectOf(table.securable),
      version: snapshot.version,
      revision,
      columns: auditColumnsOf(table, snapshot.fields, reads),
      ...auditTagsOf({ table }),
    });
    return record.around(work, totalsOf, { commits: true }).catch((error: unknown) => {
      throw redactForWriter(error, target);
    });
  }

  private async reload(table: RegisteredTable): Promise<RegisteredTable> {
    return (await this.database.read(() => this.tables.byIds([table.securable.id])))[0] ?? table;
  }
}

/** The commit stands, so a failure here is a warning. Resolves to the policies' warnings. */
async function settle(advance: Advance): Promise<readonly string[]> {
  try {
    await advance.settle();
    return advance.warnings;
  } catch (error) {
    new Logger('Writing').warn(`Replaced policies were not dropped: ${messageOf(error)}`);
    return [
      ...advance.warnings,
      'The earlier row filter and masks still apply beside the new ones. SHOW POLICIES lists both.',
    ];
  }
}

function totalsOf({ committed, version, rowCount, metrics }: WriteResult): Totals {
  const reason = committed ? `Committed version ${version}` : 'Nothing was committed';
  return { rows: rowCount, bytes: metrics['numOutputBytes'] ?? 0, reason };
}

function attemptOf(
  caller: Caller,
  { action }: WriteIntent,
  { table, snapshot }: WriteTarget,
  { restoring }: WritePlan,
  properties: ReadonlyMap<string, string>,
): WriteAttempt {
  const schema = table.securable.parent;
  if (!schema) throw new Error(`${table.securable.id} has no schema`);
  return { caller, action, schema, existing: { table, snapshot }, properties, restoring };
}
