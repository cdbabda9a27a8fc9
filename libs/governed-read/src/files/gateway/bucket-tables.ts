import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { denied, tableNamed } from '#lib/catalog';
import { Authorizer } from '#lib/catalog/internal';
import { hasCode } from '#lib/errors';
import { Gatekeeper, type KeyCaller } from '#lib/identity';
import { FileServer, type Servable } from '../file-server.js';
import type { ServedTable } from '../served-table.js';
import type { TableRoot } from './keys.js';
import { confirmView, openSnapshot } from './snapshots.js';
import type { VirtualLog } from './virtual-log.js';
import { VirtualLogs } from './virtual-logs.js';
import { CHECK_MS } from './while-allowed.js';

/** The tables behind the bucket's keys, decided anew for each request. It runs inside the Gatekeeper's `attempt`. */
@Injectable()
export class BucketTables {
  /** A reader's many builds share one check. */
  private readonly confirmations = new LRUCache<string, Promise<void>>({ max: 1000, ttl: CHECK_MS / 2 });

  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly files: FileServer,
    private readonly logs: VirtualLogs,
  ) {}

  admit(caller: KeyCaller, { name }: TableRoot): Promise<Servable> {
    return this.gatekeeper.read(caller, 'SELECT', async (subject) => {
      const access = await this.authorizer.see(subject, tableNamed(name));
      if (caller.onlyTable !== undefined && caller.onlyTable !== access.securable.id)
        throw denied(access.securable, 'The temporary access key is for another table');
      return this.files.admit(access);
    });
  }

  async open(caller: KeyCaller, root: TableRoot): Promise<ServedTable> {
    return openSnapshot(this.files, caller, await this.admit(caller, root), root.version);
  }

  /** Undefined where the log has no such version. */
  async openIfThere(
    caller: KeyCaller,
    servable: Servable,
    version: number,
  ): Promise<ServedTable | undefined> {
    if (version > (await this.files.version(servable))) return undefined;
    return openSnapshot(this.files, caller, servable, version).catch((error: unknown) => {
      if (hasCode(error, 'VERSION_UNAVAILABLE')) return undefined;
      throw error;
    });
  }

  logOf(caller: KeyCaller, root: TableRoot, table: ServedTable): Promise<VirtualLog> {
    return this.logs.of(caller, table, () => this.confirm(caller, root, table));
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
}
