import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, withRedactedPaths, requireManage, type StoredAccess, tableNamed } from '#lib/catalog';
import { Authorizer } from '#lib/catalog/internal';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import type { JobContext, JobWork } from '#lib/store';
import { Jobs } from '#lib/store/internal';
import { ScanSlots } from '../../open/scan-slots.js';
import { FileServer } from '../file-server.js';
import { noHistory, type Servable } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import type { TableRoot } from './keys.js';
import { confirmView, openSnapshot } from './snapshots.js';
import { VirtualLogs } from './virtual-logs.js';
import { whileAllowed } from '../../running/while-allowed.js';

const ACTION = 'PREPARE TABLE';

export interface PreparedTable {
  readonly principal: string;
  readonly version: number;
  /** Only for the caller's own view, since counts reveal rows. */
  readonly files?: { readonly total: number; readonly rewritten: number } | undefined;
}

interface Admissions {
  /** The caller's. */
  readonly own: StoredAccess;
  /** The reader's. */
  readonly servable: Servable;
}

/** Does the work of a first full read through the gateway ahead of it, on this replica, as a job. */
@Injectable()
export class TablePreparer {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly directory: Directory,
    private readonly files: FileServer,
    private readonly logs: VirtualLogs,
    private readonly audit: AuditTrail,
    private readonly jobs: Jobs,
    private readonly slots: ScanSlots,
  ) {}

  /** For another principal it needs MANAGE. It stops when the caller's or the reader's access ends. */
  prepare(caller: Caller, root: TableRoot, principal?: string): Promise<PreparedTable> {
    const admit = (): Promise<Admissions> => this.admit(caller, root, principal);
    const run = async (): Promise<PreparedTable> => {
      const { own, servable } = await admit();
      const reader = servable.subject;
      const isOwn = reader.id === caller.principalId;
      // A view's errors name none of its tables anyway.
      const redacted = <T>(work: () => Promise<T>): Promise<T> =>
        servable.kind === 'view' ? work() : withRedactedPaths(own, servable.admitted.table, work);
      return redacted(async () => {
        const table = await openSnapshot(this.files, caller, servable, root.version);
        await this.audit.record(caller, {
          action: ACTION,
          object: auditObjectOf(own.securable),
          outcome: 'ALLOWED',
          version: table.version,
          revision: servable.revision,
          onBehalfOf: isOwn ? undefined : reader.name,
        });
        const confirm = async (): Promise<void> =>
          confirmView(this.files, caller, (await admit()).servable, table);
        const prepared = { principal: reader.name, version: table.version };
        let files: PreparedTable['files'];
        const job: JobWork = async ({ signal, progress }) => {
          // The job's record keeps its error, so that is redacted first.
          files = await redacted(() =>
            whileAllowed(confirm, signal, (ending) => this.build(table, ending, progress)),
          );
          return prepared;
        };
        const object = { id: table.tableId, name: own.securable.fullName };
        // The work is this replica's, so the job excludes no other.
        await this.jobs.run({ kind: ACTION, key: randomUUID(), object, caller }, job, caller.signal);
        return { ...prepared, files: isOwn ? files : undefined };
      });
    };
    return this.gatekeeper.attempt(caller, ACTION, () => this.slots.hold(caller, run));
  }

  private admit(
    caller: Caller,
    { name, version }: TableRoot,
    principal: string | undefined,
  ): Promise<Admissions> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const own = await this.authorizer.see(subject, tableNamed(name), { orView: true });
      if (own.securable.kind === 'VIEW' && version !== undefined) throw noHistory(own.securable);
      if (principal === undefined || principal.toLowerCase() === subject.name)
        return { own, servable: await this.files.admit(own) };
      requireManage(own);
      const reader = await this.directory.subject((await this.directory.require(principal)).id);
      return { own, servable: await this.files.admit(await this.authorizer.accessTo(reader, own.securable)) };
    });
  }

  private async build(
    table: ServedTable,
    signal: AbortSignal,
    progress: JobContext['progress'],
  ): Promise<PreparedTable['files']> {
    // In percent, and coarsely, since the numbers of files would reveal rows to those who see the job.
    const report = (step: string, done: number, total: number): void =>
      progress({ step, done: total === 0 ? 100 : 10 * Math.floor((10 * done) / total), total: 100 });
    report('counting', 0, 1);
    await this.logs.add(
      table,
      await table.prepare({ signal, onProgress: (done, total) => report('counting', done, total) }),
    );
    return table.buildAll({ signal, onProgress: (done, total) => report('building', done, total) });
  }
}
