import { WeirError } from '#lib/errors';
import { misleadingKey, tagSkeleton, type Likeness, type ValuesInUse } from '#lib/policy';
import type { Database } from '#lib/store/internal';
import { SecurableEntity } from '../namespace/securable.entity.js';
import { MENTIONED_TAGS } from '../policies/tag-clauses-sql.js';

export function refuse(likeness: Likeness | undefined): void {
  if (likeness)
    throw new WeirError('INVALID_ARGUMENT', likeness.problem, { suggestion: likeness.suggestion });
}

export function tagKeys(database: Database): Promise<string[]> {
  return database.distinct(SecurableEntity, 'name', { kind: 'TAG' });
}

/** For a key that is about to be made, or to replace `formerKey`. */
export async function requirePlainKey(database: Database, key: string, formerKey?: string): Promise<void> {
  refuse(
    misleadingKey(
      key,
      (await tagKeys(database)).filter((other) => other !== formerKey),
    ),
  );
}

export async function valuesInUse(database: Database, key: string): Promise<ValuesInUse> {
  const [used] = await database.query<ValuesInUse>(
    `SELECT ARRAY(SELECT DISTINCT value FROM tag_assignments WHERE key = $1 AND value IS NOT NULL ORDER BY 1) AS assigned,
       ARRAY(SELECT pair.value FROM (${MENTIONED_TAGS}) rules,
               jsonb_to_recordset(pairs) AS pair(key text, value text) WHERE pair.key = $1 AND pair.value IS NOT NULL
             UNION SELECT unnest(allowed_values) FROM tag_definitions JOIN securables USING (id) WHERE name = $1
             ORDER BY 1) AS matched`,
    [key],
  );
  return used ?? { matched: [], assigned: [] };
}

/** The tags in use, as a batch of changes that is not yet written leaves them. Each key is loaded once. */
export class TagsInUse {
  /** The allowed values of each key that is known to exist. */
  readonly definitions = new Map<string, readonly string[] | null>();
  private readonly matched = new Map<string, readonly string[]>();
  /** How often each value is assigned, by key and skeleton. */
  private readonly counts = new Map<string, Map<string, number>>();

  constructor(private readonly database: Database) {}

  count(key: string, value: string | null | undefined, by: number): void {
    if (typeof value !== 'string') return;
    const counts = this.countsLike(key, value);
    counts.set(value, (counts.get(value) ?? 0) + by);
  }

  /** Of the assigned values, only those that look like `value`. */
  async valuesLike(key: string, value: string): Promise<ValuesInUse> {
    if (!this.matched.has(key)) {
      this.matched.set(key, (await valuesInUse(this.database, key)).matched);
      const rows = await this.database.query<{ value: string | null; uses: number }>(
        'SELECT value, count(*)::int AS uses FROM tag_assignments WHERE key = $1 GROUP BY 1 ORDER BY 1',
        [key],
      );
      for (const row of rows) this.count(key, row.value, row.uses);
    }
    const assigned = [...this.countsLike(key, value)].flatMap(([each, uses]) => (uses > 0 ? each : []));
    return { matched: this.matched.get(key) ?? [], assigned };
  }

  private countsLike(key: string, value: string): Map<string, number> {
    const name = JSON.stringify([key, tagSkeleton(value)]);
    const counts = this.counts.get(name) ?? new Map<string, number>();
    this.counts.set(name, counts);
    return counts;
  }
}
