import { Injectable } from '@nestjs/common';
import type { AuditObject, Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Lake, loadWorld } from '#lib/catalog/internal';
import { selectOver } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Gatekeeper, requireAdmin } from '#lib/identity';
import { METASTORE_ID, type Subject } from '#lib/policy';
import {
  exportFiles,
  mayTakeOver,
  planFiles,
  testFiles,
  validateFiles,
  writeSnapshot,
  type Drift,
  type ExportRequest,
  type Plan,
  type Resolution,
  type Setting,
  type SourceFile,
  type TestReport,
  type Validation,
} from '#lib/policy-files';
import { Database } from '#lib/store/internal';
import { Applier } from './applier.js';
import type { Batch } from './batches.js';
import { DriftFinder } from './drift-finder.js';
import { DriftGuard } from './drift-guard.js';
import { Ledger, type Origin } from './ledger.js';
import { RetentionWriter } from './retention-writer.js';
import { tried } from './trial.js';

const APPLY = 'APPLY POLICIES';
const MAX_ORIGIN_LENGTH = 1000;
/** After these an apply plans under the lock on all changes, so that it ends however busy the store is. */
const TRIES_BEFORE_LOCKING = 2;

export interface FolderRequest {
  readonly files: readonly SourceFile[];
  readonly allowEmpty?: boolean | undefined;
}

export interface ApplyRequest extends FolderRequest, Origin {
  /** Of the plan that was reviewed. Without it, drift is undone only where that widens no access. */
  readonly fingerprint?: string | undefined;
}

interface Accepted {
  readonly plan: Plan;
  readonly resolution: Resolution;
}

const folderObject = (name: string): AuditObject => ({ id: METASTORE_ID, kind: 'POLICY FOLDER', name });

/** Folders of policy files against the live state. Each method needs MANAGE on all that the folder manages. */
@Injectable()
export class PolicyFolders {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly audit: AuditTrail,
    private readonly lake: Lake,
    private readonly ledger: Ledger,
    private readonly drift: DriftFinder,
    private readonly guard: DriftGuard,
    private readonly applier: Applier,
    private readonly retention: RetentionWriter,
  ) {}

  export(caller: Caller, request: ExportRequest): Promise<SourceFile[]> {
    return this.withSetting(caller, 'EXPORT POLICIES', {}, async (setting) => exportFiles(setting, request));
  }

  validate(caller: Caller, request: FolderRequest): Promise<Validation> {
    return this.withSetting(caller, 'VALIDATE POLICIES', request, (setting) =>
      validateFiles(request.files, setting),
    );
  }

  test(caller: Caller, request: FolderRequest): Promise<TestReport> {
    return this.withSetting(caller, 'TEST POLICIES', request, (setting) =>
      testFiles(request.files, setting, (...parts) => selectOver(this.lake.house, ...parts)),
    );
  }

  async plan(caller: Caller, request: FolderRequest): Promise<Plan> {
    const { plan, resolution } = await this.planned(caller, 'PLAN POLICIES', request);
    return resolution ? this.applier.rehearse(caller, plan, resolution) : plan;
  }

  /** Only for admins: it holds every name, membership and attribute. */
  async snapshot(caller: Caller): Promise<string> {
    const action = 'TAKE POLICY SNAPSHOT';
    const snapshot = await this.gatekeeper.read(caller, action, async (subject) => {
      requireAdmin(subject, 'take a snapshot');
      const world = await loadWorld(this.database);
      const drift: Drift[][] = [];
      for (const { name } of world.state.folders) drift.push(await this.drift.of(world, name));
      return { takenAt: new Date().toISOString(), state: world.state, drift: drift.flat() };
    });
    await this.audit.record(caller, { action, outcome: 'ALLOWED', revision: snapshot.state.revision });
    return writeSnapshot(snapshot);
  }

  /** All or nothing, but for retention settings, which follow. Resolves to the plan that was carried out. */
  async apply(caller: Caller, request: ApplyRequest): Promise<Plan> {
    if (
      [request.commit, request.author].some(
        (text) => text && (text.length > MAX_ORIGIN_LENGTH || /[\p{Cc}\p{Cs}]/u.test(text)),
      )
    )
      throw new WeirError(
        'INVALID_ARGUMENT',
        `A commit and an author are each one line of at most ${MAX_ORIGIN_LENGTH} characters`,
      );

    let done: Accepted | undefined;
    for (let tries = 0; !done && tries < TRIES_BEFORE_LOCKING; tries++)
      done = await this.applyUnlessOvertaken(caller, request);
    done ??= await this.gatekeeper.change(caller, APPLY, async (subject) => {
      const planned = accepted(await this.planned(caller, APPLY, request), request);
      await this.checkDrift(planned, request);
      return this.carryOut(caller, subject, planned, request);
    });
    await this.retention.write(caller, done.resolution);
    return done.plan;
  }

  /** Forgets a folder. All that it declared stays. */
  release(caller: Caller, name: string): Promise<void> {
    const action = 'RELEASE POLICIES';
    return this.gatekeeper.change(caller, action, async (viewer) => {
      const world = await loadWorld(this.database);
      const folder = world.state.folders.find((each) => each.name === name);
      if (!folder || !mayTakeOver({ world, viewer }, folder.claims))
        throw new WeirError(
          'NOT_FOUND',
          `The policy folder ${name} does not exist, or you do not manage all that it does`,
        );
      await this.ledger.forget(name);
      await this.audit.recordChange(caller, { action, object: folderObject(name) });
    });
  }

  /** Plans and checks before the change, which then only writes. Undefined where another change came between. */
  private async applyUnlessOvertaken(caller: Caller, request: ApplyRequest): Promise<Accepted | undefined> {
    const planned = accepted(await this.planned(caller, APPLY, request), request);
    const { resolution } = planned;
    const { revision } = resolution.current.state;
    if (resolution.edits.length === 0 && (await this.database.read(() => this.ledger.holds(resolution))))
      return planned;
    const planner = await this.gatekeeper.read(caller, APPLY, async (subject) => {
      if (this.database.revision !== revision) return undefined;
      await this.checkDrift(planned, request);
      return subject;
    });
    if (!planner) return undefined;
    const prepared = await this.applier.prepare(caller, planner, resolution);
    return tried<Accepted | undefined>((rollBack) =>
      this.gatekeeper.change(caller, APPLY, async (subject) =>
        this.database.revision === revision + 1
          ? this.carryOut(caller, subject, planned, request, prepared)
          : rollBack(undefined),
      ),
    );
  }

  private async checkDrift({ plan, resolution }: Accepted, { fingerprint }: ApplyRequest): Promise<void> {
    if (fingerprint === undefined) await this.guard.check(plan, resolution);
  }

  /** Inside the change. */
  private async carryOut(
    caller: Caller,
    subject: Subject,
    { plan, resolution }: Accepted,
    origin: Origin,
    prepared?: readonly Batch[],
  ): Promise<Accepted> {
    const applied = await this.applier.apply(caller, subject, plan, resolution, origin, prepared);
    await this.audit.recordChange(caller, {
      action: APPLY,
      object: folderObject(resolution.folder.name.text),
      after: {
        commit: origin.commit,
        author: origin.author,
        changes: plan.changes.length,
        widens: applied.widens,
      },
    });
    return { plan: applied, resolution };
  }

  private planned(caller: Caller, action: string, request: FolderRequest): ReturnType<typeof planFiles> {
    return this.withSetting(caller, action, request, (setting) =>
      planFiles(request.files, setting, (folder) =>
        this.database.read(() => this.drift.of(setting.world, folder)),
      ),
    );
  }

  /** The work runs on a state that is loaded whole, so it holds no connection. */
  private withSetting<T>(
    caller: Caller,
    action: string,
    { allowEmpty }: Pick<FolderRequest, 'allowEmpty'>,
    work: (setting: Setting) => Promise<T>,
  ): Promise<T> {
    return this.gatekeeper.attempt(caller, action, async () =>
      work(
        await this.gatekeeper.read(caller, action, async (viewer) => ({
          viewer,
          allowEmpty,
          world: await loadWorld(this.database),
        })),
      ),
    );
  }
}

function accepted(
  { plan, resolution }: Awaited<ReturnType<typeof planFiles>>,
  { fingerprint }: ApplyRequest,
): Accepted {
  if (!resolution) {
    const errors = plan.problems.filter(({ severity }) => severity === 'ERROR');
    const { location, message = '' } = errors[0] ?? {};
    const place = location ? `${location.file}:${location.line}:${location.column}: ` : '';
    throw new WeirError(
      'INVALID_ARGUMENT',
      `Nothing was applied, as the files are not valid. ${place}${message.replace(/\.$/, '')}`,
      {
        suggestion: 'Validating lists every error.',
      },
    );
  }
  if (fingerprint === undefined || fingerprint === plan.fingerprint) return { plan, resolution };
  throw new WeirError(
    'PLAN_STALE',
    'Nothing was applied: the state or the files have changed since the plan was made',
    {
      suggestion: 'Plan again, and review the new plan.',
    },
  );
}
