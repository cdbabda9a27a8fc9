import { Injectable } from '@nestjs/common';
import type { Admitted, AdmittedQuery } from '#lib/access';
import { Admission, QueryAdmission } from '#lib/access/internal';
import type { Caller } from '#lib/audit';
import { withRedactedPaths, type StoredAccess, type StoredSecurable } from '#lib/catalog';
import { Authorizer, Lake } from '#lib/catalog/internal';
import type { TableVersion } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { SelectSource } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { LATEST } from '../deciding/decider.js';
import { GovernedReads, type ReadRequest } from '../open/governed-reads.js';
import type { ServedChanges } from './candidates.js';
import { FileScanner } from './file-scanner.js';
import { RewriteHolders } from './rewrite-holders.js';
import {
  noHistory,
  type Servable,
  type ServableTable,
  type ServableView,
  type ServingRequest,
} from './servable.js';
import type { ServedTable } from './served-table.js';
import { ViewServer } from './views/view-server.js';

/** Opens a table or a view as files. `admit` runs inside the Gatekeeper's read. */
@Injectable()
export class FileServer {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly admission: Admission,
    private readonly queries: QueryAdmission,
    private readonly reads: GovernedReads,
    private readonly lake: Lake,
    private readonly holders: RewriteHolders,
    private readonly scanner: FileScanner,
    private readonly views: ViewServer,
  ) {}

  async admit(access: StoredAccess): Promise<Servable> {
    return access.securable.kind === 'VIEW'
      ? this.ofView(access.securable, await this.queries.admitView(access))
      : this.ofTable(await this.admission.admit(access));
  }

  async admitThrough(share: StoredAccess, securable: StoredSecurable): Promise<Servable> {
    if (securable.kind !== 'VIEW') return this.ofTable(await this.admission.admitThrough(share, securable));
    const access = await this.authorizer.accessTo(share.subject, securable);
    return this.ofView(securable, await this.queries.admitView(access, share));
  }

  /** The latest version, or the first at or after a time. It reads no mapping table and no data. */
  async version(servable: Servable, since?: Date): Promise<number> {
    if (servable.kind === 'view') {
      if (since) throw noHistory(servable.securable);
      return (await this.views.latest(servable)).version;
    }
    const { access, table } = servable.admitted;
    const delta = this.lake.table(table.location);
    return withRedactedPaths(access, table, async () =>
      since ? delta.versionAt(since, 'atOrAfter') : (await delta.snapshot()).version,
    );
  }

  /** Whether the log still ends in the commit that the table was opened at. */
  async isLatest({ admitted }: ServableTable, { source }: ServedTable): Promise<boolean> {
    const { access, table } = admitted;
    const latest = await withRedactedPaths(access, table, () => this.lake.table(table.location).snapshot());
    return latest.identity === source?.identity;
  }

  open<Target extends Servable, T>(
    caller: Caller,
    request: ReadRequest<Target>,
    serving: ServingRequest,
    use: (table: ServedTable, target: Target) => T | Promise<T>,
  ): Promise<T> {
    const { action } = request;
    return this.reads.admitting(caller, request, async (target) => {
      const servable: Servable = target;
      if (servable.kind === 'view')
        return use(
          await this.views.open(caller, action, servable, serving, this.confirmationOf(caller, request)),
          target,
        );
      let changes: ServedChanges | undefined;
      const source = async (): Promise<SelectSource> => {
        const resolved = await this.resolve(servable.admitted, serving);
        ({ changes } = resolved);
        return resolved.version === undefined ? LATEST : { ...LATEST, asOf: { version: resolved.version } };
      };
      const { admitted, epoch, measured } = servable;
      return this.reads.open(
        caller,
        { action, target: { admitted, now: serving.now, source } },
        async (read) => use(await this.scanner.serve(caller, read, { epoch, measured, changes }), target),
      );
    });
  }

  /** Whoever has admitted the reader earlier also confirms it. As with a query, an identity provider's token may run out. */
  private confirmationOf(caller: Caller, request: ReadRequest<Servable>): (() => Promise<void>) | undefined {
    if ('target' in request) return undefined;
    return async () => {
      await this.gatekeeper.read({ ...caller, expiresAt: undefined }, request.action, request.admit);
    };
  }

  private async resolve(
    { table }: Admitted,
    { at, changes }: ServingRequest,
  ): Promise<{ version: number | undefined; changes: ServedChanges | undefined }> {
    const delta = this.lake.table(table.location);
    const numberOf = async (point: TableVersion, bound: 'atOrBefore' | 'atOrAfter'): Promise<number> =>
      'version' in point ? point.version : delta.versionAt(point.timestamp, bound);
    if (!changes) return { version: at && (await numberOf(at, 'atOrBefore')), changes };

    const latest = await delta.snapshot();
    const isLater = !at || ('version' in at ? at.version > latest.version : at.timestamp > latest.timestamp);
    const version = isLater ? latest.version : await numberOf(at, 'atOrBefore');
    const from = await numberOf(changes.from, 'atOrAfter');
    if (from > version) {
      throw new WeirError(
        'INVALID_ARGUMENT',
        `The changes cannot start at version ${from} and end at ${version}`,
      );
    }
    return { version, changes: { from, feed: changes.feed } };
  }

  private async ofTable(admitted: Admitted): Promise<ServableTable> {
    const {
      access: { subject },
      table: { securable },
      revision,
    } = admitted;
    return {
      kind: 'table',
      securable,
      subject,
      revision,
      admitted,
      ...(await this.holders.stateOf(securable.id)),
    };
  }

  private async ofView(securable: StoredSecurable, query: AdmittedQuery): Promise<ServableView> {
    const states = [];
    for (const { admitted } of query.tables)
      states.push(await this.holders.stateOf(admitted.table.securable.id));
    return {
      kind: 'view',
      securable,
      subject: query.subject,
      revision: this.database.revision,
      query,
      states,
    };
  }
}
