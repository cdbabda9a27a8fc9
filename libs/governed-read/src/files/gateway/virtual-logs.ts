import { Inject, Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { CATALOG_OPTIONS, type CatalogOptions } from '#lib/catalog';
import { Database } from '#lib/store/internal';
import type { ServedFile } from '../served-file.js';
import type { ServedTable } from '../served-table.js';
import { type Keeping, KeptWork } from './kept-work.js';
import { virtualLogOf, type VirtualLog } from './virtual-log.js';

const LISTED_FILE_BYTES = 500;
const KEEPING: Keeping<VirtualLog> = {
  limit: { perPrincipal: 8, noun: 'tables' },
  cacheBytes: 256 * 2 ** 20,
  bytesOf: ({ checkpoint, data }) => checkpoint.size + (data.length + 4) * LISTED_FILE_BYTES,
  keptMs: 600_000,
  isRenewed: true,
};

const keyOf = ({ view, fingerprint }: ServedTable, id: string): string => `${id} ${fingerprint} ${view}`;

/** The id in the log of a version that is taken by itself. */
export const ownIdOf = ({ history, view }: ServedTable): string => history?.id ?? view;

/** Makes virtual logs in the background, and keeps them. */
@Injectable()
export class VirtualLogs {
  private readonly logs: KeptWork<VirtualLog>;
  private readonly listeners = {
    serve: [] as ((table: ServedTable) => void)[],
    forget: [] as ((view: string) => void)[],
  };

  constructor(@Inject(CATALOG_OPTIONS) options: CatalogOptions, database: Database) {
    this.logs = new KeptWork(options, database, KEEPING);
  }

  /** `confirm` throws once the caller may no longer see the table so. */
  of(caller: Caller, table: ServedTable, id: string, confirm: () => Promise<void>): Promise<VirtualLog> {
    for (const listener of this.listeners.serve) listener(table);
    const work = async (signal: AbortSignal): Promise<VirtualLog> =>
      virtualLogOf(table, id, await table.prepare({ signal }));
    return this.logs.of(caller, { key: keyOf(table, id), confirm, work });
  }

  /** For a log that names a file which is no longer served, as when its source was replaced without a commit. */
  forget({ view }: ServedTable): void {
    this.logs.forget(view);
    for (const listener of this.listeners.forget) listener(view);
  }

  onForget(listener: (view: string) => void): void {
    this.listeners.forget.push(listener);
  }

  onServe(listener: (table: ServedTable) => void): void {
    this.listeners.serve.push(listener);
  }

  async add(table: ServedTable, files: readonly ServedFile[]): Promise<void> {
    const id = ownIdOf(table);
    this.logs.keep(keyOf(table, id), await virtualLogOf(table, id, files));
  }
}
