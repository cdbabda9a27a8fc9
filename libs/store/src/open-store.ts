import { connectToServer } from './connection/postgres-server.js';
import { startEmbedded } from './embedded/embedded-backend.js';
import { Jobs } from './jobs/jobs.js';
import { Keyring } from './keyring/keyring.js';
import { migrate, type Migration } from './schema/migrate.js';
import { Database } from './transactions/database.js';
import { History } from './transactions/history.js';

export interface StoreOptions {
  /** A PostgreSQL server. Without one, the database is embedded in the data directory. */
  readonly databaseUrl?: string | undefined;
  readonly dataDirectory: string;
  readonly migrations: readonly Migration[];
  /** Wraps the keyring's keys, so that a copy of the database does not reveal them. */
  readonly masterKey?: string | undefined;
}

export interface Store {
  readonly database: Database;
  readonly keyring: Keyring;
  readonly jobs: Jobs;
}

/** Connects, migrates and unlocks the keyring. A failure leaves nothing open. */
export async function openStore(options: StoreOptions): Promise<Store> {
  const backend = await (options.databaseUrl
    ? connectToServer(options.databaseUrl)
    : startEmbedded(options.dataDirectory));
  try {
    await migrate(backend.pool, options.migrations);
    const database = new Database(backend, await History.load(backend.pool));
    const jobs = new Jobs(backend.pool, database);
    database.beforeClose(() => jobs.stop());
    return { database, jobs, keyring: await Keyring.open(database, options.masterKey) };
  } catch (error) {
    await backend.close();
    throw error;
  }
}
