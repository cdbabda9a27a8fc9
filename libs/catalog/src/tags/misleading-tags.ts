import { Injectable } from '@nestjs/common';
import {
  isUnder,
  labelOf,
  misleadingKey,
  misleadingValue,
  tagSkeleton,
  type Likeness,
  type Securable,
  type Subject,
} from '#lib/policy';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { FindingSources, type Finding } from '../policies/finding-sources.js';
import { tagKeys, valuesInUse } from './tag-spelling.js';

interface Place {
  readonly id: string;
  readonly path: string[] | null;
}

/** With no value, every place that has the key, and the tag itself. */
const PLACES = `
  SELECT securable_id AS id, path FROM tag_assignments a
  LEFT JOIN table_columns c ON c.table_id = a.securable_id AND c.column_id = a.column_id
  WHERE key = $1 AND ($2::text IS NULL OR value = $2)
  UNION ALL SELECT id, NULL FROM securables WHERE kind = 'TAG' AND name = $1 AND $2 IS NULL ORDER BY 1, 2`;

/** Shows stewards the stored keys and values that only look like others, and that a policy may therefore miss. */
@Injectable()
export class MisleadingTags {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    findings: FindingSources,
  ) {
    findings.registered.push({ find: (subject, scope) => this.find(subject, scope) });
  }

  private async find(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    const found: Finding[] = [];
    for (const [key, value, { problem, suggestion }] of await this.suspects()) {
      const places = await this.database.query<Place>(PLACES, [key, value]);
      const accesses = await this.authorizer.accessToEach(
        subject,
        await this.securables.byIds([...new Set(places.map(({ id }) => id))]),
      );
      const managed = new Map(
        accesses.filter(({ manages }) => manages).map(({ securable }) => [securable.id, securable]),
      );
      for (const { id, path } of places) {
        const on = managed.get(id);
        if (!on || (scope && !isUnder(on, scope.id))) continue;
        const column = path && formatName(path);
        found.push({
          kind: 'MISLEADING_TAG',
          object: { kind: on.kind, fullName: on.fullName },
          policies: [],
          column,
          message: `${problem}, so policies may miss ${column ? `column ${column} of ` : ''}${labelOf(on)}. ${suggestion}`,
        });
      }
    }
    return found;
  }

  private async suspects(): Promise<[key: string, value: string | null, Likeness][]> {
    const keys = await tagKeys(this.database);
    const rows = await this.database.query<{ key: string }>(
      'SELECT DISTINCT unnest(tag_keys) AS key FROM policies',
    );
    const matched = new Set(rows.map(({ key }) => key));
    const keyTwins = lookAlikesAmong(keys);
    const suspects: [string, string | null, Likeness][] = [];
    for (const key of keys) {
      const likeness = misleadingKey(key, matched.has(key) ? [] : keyTwins(key));
      if (likeness) suspects.push([key, null, likeness]);
      const used = await valuesInUse(this.database, key);
      const twins = lookAlikesAmong(used.assigned);
      for (const value of used.assigned) {
        const odd = misleadingValue(value, { ...used, assigned: twins(value) });
        if (odd) suspects.push([key, value, odd]);
      }
    }
    return suspects;
  }
}

/** Spares comparing each text with all the others. */
function lookAlikesAmong(texts: readonly string[]): (text: string) => string[] {
  const groups = new Map<string, string[]>(texts.map((text) => [tagSkeleton(text), []]));
  for (const text of texts) groups.get(tagSkeleton(text))?.push(text);
  return (text) => groups.get(tagSkeleton(text)) ?? [];
}
