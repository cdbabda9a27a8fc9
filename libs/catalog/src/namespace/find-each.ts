import { containersOf, METASTORE_ID } from '#lib/policy';
import type { Target } from '#lib/sql';
import type { Database } from '#lib/store/internal';
import { SECURABLE_RECORDS } from './securable-records.js';
import type { SecurableStore, StoredSecurable } from './securable-store.js';
import { targetOf } from './target.js';

const childOf = (parent: string, kind: string, name: string): string =>
  `(SELECT id FROM securables WHERE parent_id = ${parent} AND kind = ${kind} AND name = ${name})`;
const CATALOG = childOf('$1', `'CATALOG'`, 'wanted.catalog');
const PARENT = `CASE WHEN wanted.catalog IS NULL THEN $1::uuid WHEN wanted.schema IS NULL THEN ${CATALOG}
  ELSE ${childOf(CATALOG, `'SCHEMA'`, 'wanted.schema')} END`;
const IDS = `SELECT ${childOf(PARENT, 'wanted.kind', 'wanted.name')} AS id
  FROM unnest($2::text[], $3::text[], $4::text[], $5::text[]) AS wanted (kind, name, catalog, schema)`;

const keyOf = ({ kind, name }: Target): string => JSON.stringify([kind, name]).toLowerCase();

/** Looks up many full names together. It checks no access, and finds nothing for any other kind of name. */
export async function findEach(
  database: Database,
  securables: SecurableStore,
  targets: readonly Target[],
): Promise<(target: Target) => StoredSecurable | undefined> {
  const wanted = [...new Map(targets.map((target) => [keyOf(target), target])).values()].filter(
    ({ kind, name }) => kind !== 'METASTORE' && name.length === containersOf(kind).length + 1,
  );
  const found = database.inMemory(SECURABLE_RECORDS)
    ? (await Promise.all(wanted.map((target) => securables.byName(target)))).flatMap((one) => one ?? [])
    : await securables.byIds(await idsOf(database, wanted));
  const byKey = new Map(found.map((securable) => [keyOf(targetOf(securable)), securable]));
  return (target) => byKey.get(keyOf(target));
}

async function idsOf(database: Database, wanted: readonly Target[]): Promise<string[]> {
  const names = wanted.map(({ name }) => name.map((part) => part.toLowerCase()));
  const rows = await database.query<{ id: string | null }>(IDS, [
    METASTORE_ID,
    wanted.map(({ kind }) => kind),
    names.map((name) => name.at(-1)),
    ...[0, 1].map((level) => names.map((name) => name.slice(0, -1)[level] ?? null)),
  ]);
  return rows.flatMap(({ id }) => id ?? []);
}
