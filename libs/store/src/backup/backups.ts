import type { Writable } from 'node:stream';
import { connect, type StorePlace } from '../connection/connect.js';
import type { Pool } from '../connection/pool.js';
import type { Migration } from '../schema/migrate.js';
import { restoreBackup, type Restored } from './restore-backup.js';
import { writeBackup } from './write-backup.js';

/** The whole store as one file, which either kind of database reads. It checks no access. */
export class Backups {
  constructor(
    private readonly pool: Pool,
    private readonly migrations: readonly Migration[],
  ) {}

  /** Connects without migrating, and disconnects afterwards. */
  static async at<T>(
    place: StorePlace,
    migrations: readonly Migration[],
    use: (backups: Backups) => Promise<T>,
  ): Promise<T> {
    const backend = await connect(place);
    try {
      return await use(new Backups(backend.pool, migrations));
    } finally {
      await backend.close();
    }
  }

  /** The embedded database answers nobody else meanwhile, so `output` must not be a slow reader. */
  write(output: Writable): Promise<void> {
    return writeBackup(this.pool, this.migrations, output);
  }

  restore(backup: AsyncIterable<Uint8Array>): Promise<Restored> {
    return restoreBackup(this.pool, this.migrations, backup);
  }
}
