import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { denied, tableNamed } from '#lib/catalog';
import { Authorizer } from '#lib/catalog/internal';
import { Gatekeeper, type KeyCaller } from '#lib/identity';
import { FileServer } from '../file-server.js';
import { noHistory, type Servable } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import type { DataKey, LastingKey, TableRoot } from './keys.js';
import { confirmView, ignoreUnavailable, openSnapshot, policyTime, viewEnded } from './snapshots.js';
import type { VirtualLog } from './virtual-log.js';
import { ownIdOf, VirtualLogs } from './virtual-logs.js';
import { CHECK_MS } from '../../running/while-allowed.js';

export const RECENT = { ttl: 60_000, ttlAutopurge: true };
const LATEST = -1;

const keyOf = ({ revision, subject, securable }: Servable, version: number, now: Date): string =>
  `${revision} ${subject.id} ${securable.id} ${version} ${now.getTime()}`;

/** The tables behind the bucket's keys. Each request is admitted anew, inside the Gatekeeper's `attempt`. */
@Injectable()
export class BucketTables {
  /** Saves listing the log and deciding for each range of an object. The revision is part of the key. */
  private readonly recent = new LRUCache<string, ServedTable>({ max: 200, ...RECENT });
  private readonly latest = new LRUCache<string, { version: number; shape: string }>({
    max: 1000,
    ...RECENT,
  });
  /** A reader's many builds share one check. */
  private readonly confirmations = new LRUCache<string, Promise<void>>({ max: 1000, ttl: CHECK_MS / 2 });

  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly files: FileServer,
    private readonly logs: VirtualLogs,
  ) {}

  admit(caller: KeyCaller, { name, version }: TableRoot): Promise<Servable> {
    return this.gatekeeper.read(caller, 'SELECT', async (subject) => {
      const access = await this.authorizer.see(subject, tableNamed(name), { orView: true });
      if (caller.onlyTable !== undefined && caller.onlyTable !== access.securable.id)
        throw denied(access.securable, 'The temporary access key is for another table');
      if (access.securable.kind === 'VIEW' && version !== undefined) throw noHistory(access.securable);
      return this.files.admit(access);
    });
  }

  /** Always reads the log. Every query begins here, with the hint or a listing. */
  open(caller: KeyCaller, servable: Servable, version?: number): Promise<ServedTable> {
    return this.openAnew(caller, servable, version, policyTime());
  }

  /** Always reads the log too, but decides anew only if that has changed. So an earlier request may have opened it. */
  async openLatest(caller: KeyCaller, servable: Servable): Promise<ServedTable> {
    const now = policyTime();
    const last = this.latest.get(keyOf(servable, LATEST, now));
    const known = last && this.recent.get(keyOf(servable, last.version, now));
    // A clone's decision also rests on the logs of its sources.
    const standsAlone = servable.kind === 'table' && servable.admitted.table.sources.length === 0;
    if (known && standsAlone && (await this.files.isLatest(servable, known))) return known;
    return this.openAnew(caller, servable, undefined, now);
  }

  /** Whether the log has come as far as this version. */
  async hasReached(servable: Servable, version: number): Promise<boolean> {
    if (this.recent.has(keyOf(servable, version, policyTime()))) return true;
    return version <= (await this.files.version(servable));
  }

  async openAt(
    caller: KeyCaller,
    servable: Servable,
    version: number,
    now = policyTime(),
  ): Promise<ServedTable> {
    return this.recent.get(keyOf(servable, version, now)) ?? this.openAnew(caller, servable, version, now);
  }

  openIfReadable(
    caller: KeyCaller,
    servable: Servable,
    version: number,
    now = policyTime(),
  ): Promise<ServedTable | undefined> {
    return this.openAt(caller, servable, version, now).catch(ignoreUnavailable);
  }

  /** The version, if it names files as this key does. It refuses the key of another view of the same schema. */
  async openNaming(
    caller: KeyCaller,
    servable: Servable,
    version: number,
    { shape, view }: LastingKey,
  ): Promise<ServedTable | undefined> {
    for (const now of [policyTime(), policyTime(1)]) {
      const table = await this.openIfReadable(caller, servable, version, now);
      if (!table?.history?.hasFileShape(shape)) return undefined;
      if (table.history.view === view) return table;
    }
    throw viewEnded(servable, `The file is not part of the table as ${caller.principalName} may see it now`);
  }

  /** A log has one id throughout: that of its latest version. */
  async logIdOf(caller: KeyCaller, root: TableRoot, servable: Servable, table: ServedTable): Promise<string> {
    if (!table.history || root.version !== undefined) return ownIdOf(table);
    const shape = this.latest.get(keyOf(servable, LATEST, table.now))?.shape;
    if (shape === table.history.shape) return ownIdOf(table);
    return ownIdOf(await this.openAnew(caller, servable, undefined, table.now));
  }

  /**
   * The table that a data file was listed in. Never "not found", which some engines take for a file to skip.
   * With `isOwn` it is read from the log and decided anew.
   */
  async openFor(
    caller: KeyCaller,
    servable: Servable,
    { version, view }: Omit<DataKey, 'id'>,
    { isOwn = false } = {},
  ): Promise<ServedTable> {
    for (const now of [policyTime(), policyTime(1)]) {
      const table = await (isOwn
        ? this.openAnew(caller, servable, version, now)
        : this.openAt(caller, servable, version, now));
      if (table.view === view) return table;
    }
    throw viewEnded(servable, `The file is not part of the table as ${caller.principalName} may see it now`);
  }

  async logOf(
    caller: KeyCaller,
    root: TableRoot,
    servable: Servable,
    table: ServedTable,
  ): Promise<VirtualLog> {
    const id = await this.logIdOf(caller, root, servable, table);
    return this.logs.of(caller, table, id, () => this.confirm(caller, root, table));
  }

  /** Throws once the caller's key or access has ended, or its view of the table has changed. */
  confirm(caller: KeyCaller, root: TableRoot, table: ServedTable): Promise<void> {
    const key = `${caller.tokenId} ${caller.expiresAt?.getTime()} ${table.view} ${table.version}`;
    let check = this.confirmations.get(key);
    if (!check) {
      check = this.admit(caller, root).then((servable) => confirmView(this.files, caller, servable, table));
      this.confirmations.set(key, check);
    }
    return check;
  }

  private async openAnew(
    caller: KeyCaller,
    servable: Servable,
    version: number | undefined,
    now: Date,
  ): Promise<ServedTable> {
    const table = await openSnapshot(this.files, caller, servable, version, now);
    if (!table.readsMappingTables) this.recent.set(keyOf(servable, table.version, now), table);
    if (version === undefined && table.history)
      this.latest.set(keyOf(servable, LATEST, now), { version: table.version, shape: table.history.shape });
    return table;
  }
}
