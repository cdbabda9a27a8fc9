import { MigrationExecutor, type MigrationInterface } from 'typeorm';
import { WeirError } from '#lib/errors';
import type { Connection } from '../connection/connection.js';
import type { Pool } from '../connection/pool.js';

export type Migration = new () => MigrationInterface;

type Apply = (migrations: readonly Migration[]) => Promise<void>;

export const nameOf = (migration: Migration): string => new migration().name ?? migration.name;

/** Applies all pending migrations or none. Servers that start together take turns. */
export function migrate(pool: Pool, migrations: readonly Migration[]): Promise<void> {
  return withSchemaLock(pool, async (connection, apply) => {
    refuseNewerStore(await appliedMigrations(connection), migrations);
    await apply(migrations);
  });
}

/** One transaction without a time limit, in which nobody else migrates. */
export async function withSchemaLock<T>(
  pool: Pool,
  work: (connection: Connection, apply: Apply) => Promise<T>,
): Promise<T> {
  const connection = pool.connection();
  connection.timeoutMs = undefined;
  try {
    await connection.begin('READ COMMITTED');
    await connection.rows(`SELECT pg_advisory_xact_lock(hashtext('weir.migrations'))`);
    const result = await work(connection, async (migrations) => {
      pool.dataSource.migrations.splice(0, Infinity, ...migrations.map((migration) => new migration()));
      await new MigrationExecutor(pool.dataSource, connection).executePendingMigrations();
    });
    await connection.commit();
    return result;
  } finally {
    await connection.close();
  }
}

export async function appliedMigrations(connection: Connection): Promise<string[]> {
  if (!(await connection.hasTable('migrations'))) return [];
  const applied = await connection.rows<{ name: string }>('SELECT name FROM migrations ORDER BY id');
  return applied.map(({ name }) => name);
}

export function refuseNewerStore(applied: readonly string[], known: readonly Migration[]): void {
  const names = new Set(known.map(nameOf));
  const unknown = applied.find((name) => !names.has(name));
  if (unknown !== undefined) {
    throw new WeirError(
      'INVALID_CONFIGURATION',
      `The database was set up by a newer Weir or another program: it has the unknown migration ${unknown}`,
      { suggestion: 'Upgrade Weir, or use another database. Nothing was changed.' },
    );
  }
}
