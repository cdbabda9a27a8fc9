import { Injectable } from '@nestjs/common';
import { ArrayContains } from 'typeorm';
import { type Subcode, WeirError } from '#lib/errors';
import { labelOf, type Securable } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { ExternalLocationEntity } from '../locations/location.entities.js';
import { DroppedStore } from '../managed/dropped-store.js';
import { PolicyEntity } from '../policies/policy.entity.js';
import { SecurableStore, type StoredSecurable } from './securable-store.js';
import { SecurableEntity } from './securable.entity.js';
import { sentence } from './target.js';

/** The ids of all that lies in the catalog or schema whose id is the first parameter. */
export const IDS_INSIDE = `
  SELECT id FROM securables WHERE parent_id = $1
  UNION ALL SELECT o.id FROM securables s JOIN securables o ON o.parent_id = s.id WHERE s.parent_id = $1`;

/** What stands in the way of dropping a securable. Messages name none of it, as the caller may not see it. */
@Injectable()
export class Dependents {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly dropped: DroppedStore,
  ) {}

  async contentsOf({ id }: Securable): Promise<StoredSecurable[]> {
    const rows = await this.database.query<{ id: string }>(IDS_INSIDE, [id]);
    return this.securables.byIds(rows.map((row) => row.id));
  }

  async requireNone(securable: StoredSecurable, cascade: boolean): Promise<void> {
    const { id, kind, name, location } = securable;
    const inUse = (why: string, suggestion: string, subcode?: Subcode): WeirError =>
      new WeirError('IN_USE', `${sentence(labelOf(securable))} ${why}`, { suggestion, subcode });

    if (!cascade && (await this.database.repository(SecurableEntity).existsBy({ parentId: id }))) {
      throw inUse('is not empty', 'Add CASCADE to drop what it holds as well.', 'NOT_EMPTY');
    }
    const policies = this.database.repository(PolicyEntity);
    if (kind === 'TAG' && (await policies.existsBy({ tagKeys: ArrayContains([name]) }))) {
      throw inUse('is used by a row filter or a column mask', 'Drop that policy first.');
    }
    const inFloors =
      "SELECT FROM retention_floors, jsonb_array_elements(with_tags) pair WHERE pair->>'key' = $1";
    if (kind === 'TAG' && (await this.database.query(inFloors, [name])).length > 0) {
      throw inUse('is used by a retention floor', 'Drop that floor first.');
    }
    const locations = this.database.repository(ExternalLocationEntity);
    if (kind === 'STORAGE CREDENTIAL' && (await locations.existsBy({ credentialId: id }))) {
      throw inUse('is used by an external location', 'Drop that location first.');
    }
    if (kind === 'EXTERNAL LOCATION' && location) {
      const kinds = ['TABLE', 'VOLUME'] as const;
      const [holder] = await this.securables.containing(location, kinds);
      if (holder ?? (await this.securables.anyBelow(location, kinds)))
        throw inUse('holds tables or volumes', 'Drop them first.');
      const containers = ['CATALOG', 'SCHEMA'] as const;
      const roots = await this.securables.containing(location, containers);
      if (
        roots.some((root) => root.location === location) ||
        (await this.securables.anyBelow(location, containers))
      )
        throw inUse('holds the managed location of a catalog or a schema', 'Drop that first.');
      if (await this.dropped.anyBelow(location))
        throw inUse(
          'holds dropped tables whose files await their purge',
          'SHOW TABLES DROPPED says until when.',
        );
    }
  }
}
