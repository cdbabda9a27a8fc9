import { startEmbedded } from '../embedded/embedded-backend.js';
import type { Backend } from './pool.js';
import { connectToServer } from './postgres-server.js';

export interface StorePlace {
  /** A PostgreSQL server. Without one, the database is embedded in the data directory. */
  readonly databaseUrl?: string | undefined;
  readonly dataDirectory: string;
}

export function connect({ databaseUrl, dataDirectory }: StorePlace): Promise<Backend> {
  return databaseUrl ? connectToServer(databaseUrl) : startEmbedded(dataDirectory);
}
