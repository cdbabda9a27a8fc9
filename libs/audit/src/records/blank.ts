import { Any } from 'typeorm';
import type { Database } from '#lib/store/internal';
import { AuditTextEntity } from '../audit.entities.js';
import { TEXTS } from './record.js';

const BATCH = 200;

export interface Blanking {
  /** Letters and digits. Every text that quotes a value holds one of them, case aside. */
  readonly needles: readonly string[];
  quotes(text: string): boolean;
  /** The records about these objects, and other records of the same statements. Default: all records. */
  readonly about?: readonly string[] | undefined;
  /** The records about these objects stay as they are. */
  readonly sparedObjects: readonly string[];
  readonly sparedAction: string;
}

export async function blankTexts(database: Database, blanking: Blanking): Promise<number> {
  const { about, sparedObjects, sparedAction } = blanking;
  const patterns = blanking.needles.map((needle) => `%${needle}%`);
  // All are found first, since blanking a statement would hide the other records of it.
  const candidates = await database.query<{ id: string }>(
    `WITH found AS (
       SELECT id, object_id, statement FROM audit_texts JOIN audit_records ON id = record_id
       WHERE (statement ILIKE ANY($1) OR predicate ILIKE ANY($1) OR reason ILIKE ANY($1))
         AND action <> $4 AND NOT coalesce(object_id = ANY($3), false))
     SELECT id FROM found
     WHERE $2::text[] IS NULL OR object_id = ANY($2)
       OR statement IN (SELECT statement FROM found WHERE object_id = ANY($2))
     ORDER BY coalesce(object_id = ANY($2), false)`,
    [patterns, about, sparedObjects, sparedAction],
  );
  let changed = 0;
  for (let start = 0; start < candidates.length; start += BATCH) {
    const batch = candidates.slice(start, start + BATCH).map(({ id }) => id);
    const rows = await database.repository(AuditTextEntity).findBy({ recordId: Any(batch) });
    const quoting = TEXTS.map((text) =>
      rows.filter((row) => blanking.quotes(row[text] ?? '')).map(({ recordId }) => recordId),
    );
    const assignments = TEXTS.map(
      (text, i) => `${text} = CASE WHEN record_id <> ALL($${i + 1}::uuid[]) THEN ${text} END`,
    );
    const ids = [...new Set(quoting.flat())];
    await database.query(
      `UPDATE audit_texts SET ${assignments.join(', ')} WHERE record_id = ANY($${TEXTS.length + 1}::uuid[])`,
      [...quoting, ids],
    );
    changed += ids.length;
  }
  return changed;
}
