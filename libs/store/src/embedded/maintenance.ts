import type { Pool } from '../connection/pool.js';

/**
 * Does the work of autovacuum and the checkpointer, which the embedded database lacks.
 * Each table is a statement of its own, so requests get their turn in between.
 */
export async function maintain(pool: Pool): Promise<void> {
  await pool.rows('SELECT pg_stat_force_next_flush()');
  const tables = await pool.rows<{ name: string }>(
    `SELECT relid::regclass::text AS name FROM pg_stat_user_tables
     WHERE n_dead_tup + n_mod_since_analyze > 50 + n_live_tup / 10`,
  );
  for (const { name } of tables) await pool.rows(`VACUUM ANALYZE ${name}`);
  if (tables.length > 0) await pool.rows('CHECKPOINT');
}
