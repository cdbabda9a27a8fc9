import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Admitted } from '#lib/access';
import { Admission } from '#lib/access/internal';
import type { Caller } from '#lib/audit';
import { withRedactedPaths, type StoredAccess, type StoredSecurable } from '#lib/catalog';
import { Lake } from '#lib/catalog/internal';
import type { TableVersion } from '#lib/core';
import { WeirError } from '#lib/errors';
import { digest } from '#lib/expr';
import type { Subject } from '#lib/policy';
import { Keyring } from '#lib/store/internal';
import { LATEST, type ReadTarget } from '../deciding/decider.js';
import type { GovernedRead } from '../open/governed-read.js';
import { GovernedReads, type ReadRequest } from '../open/governed-reads.js';
import { candidatesOf, type Candidates, type ServedChanges } from './candidates.js';
import { CountStore } from './count-store.js';
import { FileNames } from './file-names.js';
import { ReadRecords } from './gateway/read-records.js';
import { RewriteCache } from './rewrite-cache.js';
import { RewriteHolders, type ServingState } from './rewrite-holders.js';
import { ServedSchema } from './served-schema.js';
import { ServedTable } from './served-table.js';

const CACHED_CANDIDATES = 500_000;

export interface Servable extends ServingState {
  readonly admitted: Admitted;
}

export interface ServingRequest {
  /** Default: the latest version. With `changes`, their end, which may lie in the future. */
  readonly at?: TableVersion | undefined;
  readonly changes?: { readonly from: TableVersion; readonly feed: boolean } | undefined;
  /** To see again what an earlier request saw, where a policy reads the clock. */
  readonly now?: Date | undefined;
}

/** Opens a table as files. `admit` runs inside the Gatekeeper's read. */
@Injectable()
export class FileServer {
  private readonly candidates = new LRUCache<string, Candidates, () => Promise<Candidates>>({
    maxSize: CACHED_CANDIDATES,
    sizeCalculation: ({ size }) => Math.min(size + 50, CACHED_CANDIDATES),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: load }) => load(),
  });

  constructor(
    private readonly admission: Admission,
    private readonly reads: GovernedReads,
    private readonly lake: Lake,
    private readonly keyring: Keyring,
    private readonly holders: RewriteHolders,
    private readonly cache: RewriteCache,
    private readonly counts: CountStore,
    private readonly records: ReadRecords,
  ) {}

  async admit(access: StoredAccess): Promise<Servable> {
    return this.withState(await this.admission.admit(access));
  }

  async admitThrough(share: StoredAccess, table: StoredSecurable): Promise<Servable> {
    return this.withState(await this.admission.admitThrough(share, table));
  }

  /** The latest version, or the first at or after a time. It reads no mapping table and no data. */
  version({ admitted: { access, table } }: Servable, since?: Date): Promise<number> {
    const delta = this.lake.table(table.location);
    return withRedactedPaths(access, table, async () =>
      since ? delta.versionAt(since, 'atOrAfter') : (await delta.snapshot()).version,
    );
  }

  open<Target extends Servable, T>(
    caller: Caller,
    request: ReadRequest<Target>,
    serving: ServingRequest,
    use: (table: ServedTable, target: Target) => T | Promise<T>,
  ): Promise<T> {
    let changes: ServedChanges | undefined;
    const located = (target: Target): Target & ReadTarget => ({
      ...target,
      now: serving.now,
      source: async () => {
        const resolved = await this.resolve(target.admitted, serving);
        ({ changes } = resolved);
        return resolved.version === undefined ? LATEST : { ...LATEST, asOf: { version: resolved.version } };
      },
    });
    return this.reads.open(
      caller,
      'target' in request
        ? { ...request, target: located(request.target) }
        : { ...request, admit: async (subject: Subject) => located(await request.admit(subject)) },
      async (read, target) => use(await this.serve(caller, read, target, changes), target),
    );
  }

  private async serve(
    caller: Caller,
    read: GovernedRead,
    { admitted: { table }, epoch, measured }: Servable,
    changes: ServedChanges | undefined,
  ): Promise<ServedTable> {
    const { scan } = read;
    // The catalog's key version, unlike the keyring's newest, is the same on every replica.
    const key = await this.keyring.derive('served files', Number(table.hashKeyId.split('/')[1]));
    const names = new FileNames(key, table.securable.id);
    const plan = [
      table.securable.id,
      table.hashKeyId,
      epoch,
      scan.snapshot.identity,
      changes,
      digest(scan.decision.predicate),
    ];
    return new ServedTable({
      caller,
      scan,
      changes,
      epoch,
      measured,
      names,
      schema: new ServedSchema(scan),
      // A clone's log is checked against its source only for the files of a snapshot.
      outsideRoots: changes ? [] : scan.enforcement.outsideRoots,
      cache: this.cache,
      counts: this.counts,
      read,
      records: this.records,
      candidates: () =>
        this.candidates.forceFetch(JSON.stringify(plan), {
          context: () => candidatesOf(scan, changes, names),
        }),
    });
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

  private async withState(admitted: Admitted): Promise<Servable> {
    return { admitted, ...(await this.holders.stateOf(admitted.table.securable.id)) };
  }
}
