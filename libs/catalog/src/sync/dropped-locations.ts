import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { Database } from '#lib/store/internal';
import { DropGuards } from '../managed/drop-guards.js';
import { isManaged } from '../managed/managed-location.js';
import type { StoredSecurable } from '../namespace/securable-store.js';
import { DroppedLocationEntity } from './sync.entities.js';

/** Remembers where dropped external tables lay, since their files stay and a sync would find them again. */
@Injectable()
export class DroppedLocations {
  constructor(
    private readonly database: Database,
    guards: DropGuards,
  ) {
    guards.register({
      beforeDrop: (doomed) => this.keep(doomed.filter((each) => each.kind === 'TABLE' && !isManaged(each))),
    });
  }

  /** When a table at each of the locations was last dropped from the catalog. */
  async from(catalog: StoredSecurable, locations: readonly string[]): Promise<Map<string, Date>> {
    const rows = await this.database
      .repository(DroppedLocationEntity)
      .findBy({ catalogId: catalog.id, location: Any(locations) });
    return new Map(rows.map(({ location, droppedAt }) => [location, droppedAt]));
  }

  /** Those of the locations at which a table was dropped from any catalog. */
  async among(locations: readonly string[]): Promise<Set<string>> {
    return new Set(
      await this.database.distinct(DroppedLocationEntity, 'location', { location: Any(locations) }),
    );
  }

  private async keep(tables: readonly StoredSecurable[]): Promise<void> {
    if (tables.length === 0) return;
    await this.database.query(
      `INSERT INTO dropped_locations SELECT *, now() FROM unnest($1::text[], $2::uuid[])
       ON CONFLICT (location, catalog_id) DO UPDATE SET dropped_at = excluded.dropped_at`,
      [tables.map(({ location }) => location), tables.map(({ parent }) => parent!.parent!.id)],
    );
  }
}
