import { MigrationExecutor, type MigrationInterface } from 'typeorm';
import { WeirError } from '#lib/errors';
import type { Connection } from '../connection/connection.js';
import type { Pool } from '../connection/pool.js';

export type Migration = new () => MigrationInterface;

/** Applies all pending migrations or none. Servers that start together take turns. */
export async function migrate(pool: Pool, migrations: readonly Migration[]): Promise<void> {
  const instances = migrations.map((migration) => new migration());
  const connection = pool.connection();
  connection.timeoutMs = undefined;
  try {
    await connection.begin('READ COMMITTED');
    await connection.rows(`SELECT pg_advisory_xact_lock(hashtext('weir.migrations'))`);
    await refuseNewerStore(connection, instances);
    pool.dataSource.migrations.push(...instances);
    await new MigrationExecutor(pool.dataSource, connection).executePendingMigrations();
    await connection.commit();
  } finally {
    await connection.close();
  }
}

async function refuseNewerStore(connection: Connection, known: readonly MigrationInterface[]): Promise<void> {
  if (!(await connection.hasTable('migrations'))) return;
  const names = new Set(known.map((migration) => migration.name ?? migration.constructor.name));
  const applied = await connection.rows<{ name: string }>('SELECT name FROM migrations ORDER BY id');
  const unknown = applied.find(({ name }) => !names.has(name));
  if (unknown) {
    throw new WeirError(
      'INVALID_CONFIGURATION',
      `The database was set up by a newer Weir or another program: it has the unknown migration ${unknown.name}`,
      { suggestion: 'Upgrade Weir, or use another database. Nothing was changed.' },
    );
  }
}
