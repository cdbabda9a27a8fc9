import { Injectable } from '@nestjs/common';
import { Any, Not, type Repository } from 'typeorm';
import type { Caller } from '#lib/audit';
import { authorshipOf, describe, sectionOf, type List, type Resolution } from '#lib/policy-files';
import { Database } from '#lib/store/internal';
import { PolicyClaimEntity, PolicyDeclarationEntity, PolicyFolderEntity } from './ledger.entities.js';

/** Where the applied files came from, as the client tells it. */
export interface Origin {
  readonly commit?: string | null | undefined;
  readonly author?: string | null | undefined;
}

const BATCH = 5000;

/** What each folder manages, and each declaration as it was last applied. It checks no access. */
@Injectable()
export class Ledger {
  constructor(private readonly database: Database) {}

  /** By declaration key. */
  values(folder: string): Promise<Map<string, string>> {
    return this.database.cached(`policy values:${folder}`, async () => {
      const sql = 'SELECT key, value FROM policy_declarations WHERE folder = $1';
      const rows = await this.database.query<Pick<PolicyDeclarationEntity, 'key' | 'value'>>(sql, [folder]);
      return new Map(rows.map(({ key, value }) => [key, value]));
    });
  }

  async descriptions(folder: string, lists: readonly List[]): Promise<string[]> {
    const rows = await this.declarations.find({
      select: { folder: true, key: true, description: true },
      where: { folder, list: Any(lists) },
    });
    return rows.map(({ description }) => description);
  }

  /** Whether recording the folder would change nothing. */
  async holds({ folder, claims, declared }: Resolution): Promise<boolean> {
    const values = await this.values(folder.name.text);
    return (
      claims.previous.length === claims.places.size &&
      claims.previous.every((id) => claims.places.has(id)) &&
      values.size === declared.size &&
      [...declared.values()].every(({ key, value }) => values.get(key) === value)
    );
  }

  /** Inside the change, once the state is what the files ask for. Only what is new or `edited` gets this origin. */
  async record(
    caller: Caller,
    settled: Resolution,
    edited: ReadonlySet<string>,
    { commit = null, author = null }: Origin,
  ): Promise<void> {
    const { folder, claims, declared, existing, current: world } = settled;
    const name = folder.name.text;
    const stamp = [name, commit, author, caller.principalName];
    await this.database.query(
      `INSERT INTO policy_folders VALUES ($1, $2, $3, $4, change_time(), $5) ON CONFLICT (name)
       DO UPDATE SET commit = $2, author = $3, applied_by = $4, applied_at = excluded.applied_at, revision = $5`,
      [...stamp, this.database.revision],
    );
    const ids = [...claims.places.keys()];
    await this.database.repository(PolicyClaimEntity).delete({ folder: name, objectId: Not(Any(ids)) });
    await this.database.query(
      `INSERT INTO policy_claims (folder, object_id, securable_id, group_id)
       SELECT $1, claimed, (SELECT id FROM securables WHERE id = claimed), (SELECT id FROM principals WHERE id = claimed)
       FROM unnest($2::uuid[]) claimed WHERE claimed NOT IN (SELECT object_id FROM policy_claims WHERE folder = $1)`,
      [name, ids],
    );

    const values = await this.values(name);
    const fresh = [...existing.values()].filter(
      ({ key, value }) => edited.has(key) || values.get(key) !== value,
    );
    const stale = [...[...values.keys()].filter((key) => !declared.has(key)), ...fresh.map(({ key }) => key)];
    await this.declarations.delete({ folder: name, key: Any(stale) });
    for (let start = 0; start < fresh.length; start += BATCH) {
      const rows = fresh.slice(start, start + BATCH).map((each) => ({
        key: each.key,
        list: each.list,
        object_id: each.objectId,
        value: each.value,
        description: describe(each, world),
        mentions: sectionOf(each).mentions?.(each.row, world) ?? [],
        made_at: authorshipOf(each)?.at,
      }));
      await this.database.query(
        `INSERT INTO policy_declarations
           (folder, commit, author, applied_by, applied_at, key, list, object_id, value, description, mentions, made_at)
         SELECT $1, $2, $3, $4, change_time(), * FROM json_to_recordset($5) AS given
           (key text, list text, object_id uuid, value text, description text, mentions text[], made_at timestamptz)`,
        [...stamp, JSON.stringify(rows)],
      );
    }
  }

  async forget(folder: string): Promise<void> {
    await this.database.repository(PolicyFolderEntity).delete({ name: folder });
  }

  private get declarations(): Repository<PolicyDeclarationEntity> {
    return this.database.repository(PolicyDeclarationEntity);
  }
}
