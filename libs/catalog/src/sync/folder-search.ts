import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { mapInParallel } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import { displayUrl } from '#lib/storage';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { Lake } from '../locations/lake.js';
import { folderOf, IS_BELOW, survey } from '../locations/survey.js';
import { liesInManagedFolder } from '../managed/managed-location.js';
import { SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';
import { mayKnowStorage } from '../tables/redaction.js';
import { TableStore } from '../tables/table-store.js';
import { DroppedLocations } from './dropped-locations.js';
import { failingRivals, nameInCatalog, nameInSchema } from './folder-names.js';
import type { Folder, SyncOutcome } from './sync-outcome.js';

interface Found {
  readonly location: string;
  readonly registered?: Pick<SyncOutcome, 'table' | 'location'>;
}

const FOLDERS_AT_ONCE = 50;
const LISTINGS_AT_ONCE = 8;

const NOT_SEARCHED = {
  link: 'SYNC follows no symbolic link.',
  hidden: 'SYNC enters no folder whose name begins with a dot.',
};

const DROPPED_ELSEWHERE =
  'A table in this folder was dropped. SYNC CATALOG without SCHEDULE registers it again.';

const alreadyRegistered = ({ registered }: Found): Folder['settled'] =>
  registered && { ...registered, status: 'ALREADY_REGISTERED' };

/** Finds the folders of a sync, as far as the caller may know of them. The caller must be allowed to search the prefix. */
@Injectable()
export class FolderSearch {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly lake: Lake,
    private readonly dropped: DroppedLocations,
  ) {}

  async forSchema(caller: Caller, schema: Name, prefix: string): Promise<Folder[]> {
    if (await this.lake.isEmpty(prefix)) throw nothingAt(prefix);
    const found = await this.knownAs(caller, 'SYNC SCHEMA', await this.tablesUnder(caller, prefix));
    return found.map((each) => ({
      location: each.location,
      name: nameInSchema(schema, each.location),
      settled: alreadyRegistered(each),
    }));
  }

  async forCatalog(
    caller: Caller,
    catalog: StoredSecurable,
    prefix: string,
    isScheduled: boolean,
  ): Promise<Folder[]> {
    const skipped = new Map<string, string>();
    const isEmpty = await this.lake.isEmpty(prefix);
    const present = isEmpty
      ? []
      : await this.tablesUnder(caller, prefix, (url, why) => skipped.set(url, NOT_SEARCHED[why]));
    const vanished = await this.vanished(catalog, prefix, new Set(present));
    const all = new Set([...present, ...skipped.keys(), ...vanished]);
    const found = await this.knownAs(caller, 'SYNC CATALOG', [...all]);
    if (isEmpty && found.length === 0) throw nothingAt(prefix);

    const fresh = found.flatMap(({ location, registered }) => (registered ? [] : location));
    const drops = await this.database.read(() => this.dropped.from(catalog, fresh));
    // Otherwise dropping a table from a closed catalog would open it to the readers of this one, unasked.
    const held = isScheduled ? await this.database.read(() => this.dropped.among(fresh)) : new Set<string>();
    const verdictOn = (each: Found): Folder['settled'] => {
      const { location, registered } = each;
      if (registered && vanished.has(location)) {
        const message = 'Its folder holds no Delta log any more. Restore the files, or DROP the table.';
        return { ...registered, status: 'VANISHED', message };
      }
      if (registered) return alreadyRegistered(each);
      const why = liesInManagedFolder(location)
        ? 'It lies in the storage of managed tables.'
        : skipped.get(location);
      if (why) return { table: null, status: 'SKIPPED', message: why };
      const day = drops.get(location)?.toISOString().slice(0, 10);
      if (!day) return held.has(location) ? { status: 'DROPPED', message: DROPPED_ELSEWHERE } : undefined;
      const message = `A table in this folder was dropped on ${day}. CREATE TABLE … LOCATION registers it again.`;
      return { status: 'DROPPED', message };
    };
    return failingRivals(
      found.map((each) => ({
        location: each.location,
        name: nameInCatalog([catalog.name], prefix, each.location),
        settled: verdictOn(each),
      })),
    );
  }

  private async tablesUnder(
    caller: Caller,
    prefix: string,
    onSkipped?: (url: string, why: keyof typeof NOT_SEARCHED) => void,
  ): Promise<string[]> {
    const locations: string[] = [];
    for await (const location of this.lake.house.findTables(prefix, onSkipped)) {
      caller.signal?.throwIfAborted();
      locations.push(location);
    }
    return locations;
  }

  /** The locations of the catalog's tables under the prefix that have no log. */
  private async vanished(
    catalog: StoredSecurable,
    prefix: string,
    present: Set<string>,
  ): Promise<Set<string>> {
    const known = await this.database.query<{ location: string }>(
      `SELECT location FROM securables, (SELECT $2::text AS folder) wanted
       WHERE kind = 'TABLE' AND (location = folder OR ${IS_BELOW})
         AND parent_id IN (SELECT id FROM securables WHERE parent_id = $1)`,
      [catalog.id, folderOf(prefix)],
    );
    // The search enters no hidden folder, and a table may be newer than its listing.
    const missed = known.map(({ location }) => location).filter((location) => !present.has(location));
    const isGone = await mapInParallel(missed, LISTINGS_AT_ONCE, (url) =>
      this.lake.isEmpty(`${url}/_delta_log`),
    );
    return new Set(missed.filter((_, index) => isGone[index]));
  }

  /** In order. It leaves out a folder in a table or a volume that the caller may not look into. */
  private async knownAs(caller: Caller, action: string, locations: readonly string[]): Promise<Found[]> {
    const waiting = locations.toSorted();
    const found: Found[] = [];
    while (waiting.length > 0)
      found.push(...(await this.lookUp(caller, action, waiting.splice(0, FOLDERS_AT_ONCE))));
    return found;
  }

  private lookUp(caller: Caller, action: string, locations: readonly string[]): Promise<Found[]> {
    return this.gatekeeper.read(caller, action, async (subject) => {
      const near = await survey(this.database, this.securables, locations);
      const holders = await Promise.all(
        locations.map(async (location) => (await near.containing(location, ['TABLE', 'VOLUME']))[0]),
      );
      const distinct = [...new Set(holders.flatMap((holder) => holder ?? []))];
      const accesses = await this.authorizer.accessToEach(subject, distinct);
      const tables = await this.tables.getEach(distinct.filter(({ kind }) => kind === 'TABLE'));
      return locations.flatMap((location, index): Found | [] => {
        const holder = holders[index];
        if (!holder) return { location };
        const access = accesses[distinct.indexOf(holder)];
        if (!access?.visible) return [];
        const table = tables.find(({ securable }) => securable.id === holder.id);
        const open = table ? mayKnowStorage(access, table) : access.manages || access.can('READ VOLUME');
        if (holder.kind !== 'TABLE' || holder.location !== location) return open ? { location } : [];
        return {
          location,
          registered: { table: holder.fullName, location: open ? displayUrl(location) : null },
        };
      });
    });
  }
}

function nothingAt(prefix: string): WeirError {
  return new WeirError('PATH_NOT_FOUND', `There is nothing at ${displayUrl(prefix)}`);
}
