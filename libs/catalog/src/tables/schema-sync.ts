import path from 'node:path';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { formatName, type Name } from '#lib/sql';
import { displayUrl } from '#lib/storage';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { requirePrivilegeOrManage } from '../access/refusals.js';
import { isAccepted, orRefusal, runsOf } from '../batch.js';
import { Lake } from '../locations/lake.js';
import { LocationGuard } from '../locations/location-guard.js';
import { survey } from '../locations/survey.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { mayKnowStorage } from './redaction.js';
import { Registrar } from './registrar.js';
import { TableStore } from './table-store.js';

export interface SyncRequest {
  readonly schema: Name;
  readonly from: string;
  readonly dryRun?: boolean | undefined;
}

export interface SyncOutcome {
  readonly table: string;
  /** Null for a registered table whose location is withheld from the caller. */
  readonly location: string | null;
  readonly status: 'REGISTERED' | 'WOULD_REGISTER' | 'ALREADY_REGISTERED' | 'FAILED';
  /** Why it failed, or the warnings of its registration. */
  readonly message: string | null;
  /** Such as 3/120. */
  readonly progress: string;
}

interface Found {
  readonly location: string;
  readonly registered?: Pick<SyncOutcome, 'table' | 'location'>;
}

const ACTION = 'SYNC SCHEMA';
const TABLES_AT_ONCE = 50;

/** Registers every Delta table under a prefix, each under its folder's name. One that fails stops no other. */
@Injectable()
export class SchemaSync {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly guard: LocationGuard,
    private readonly lake: Lake,
    private readonly registrar: Registrar,
  ) {}

  /** Resolves once the tables are found. They are registered, a batch at a time, as the outcomes are consumed. */
  start(caller: Caller, request: SyncRequest): Promise<AsyncIterable<SyncOutcome[]>> {
    return this.gatekeeper.attempt(caller, ACTION, async () => {
      await this.gatekeeper.read(caller, ACTION, async (subject) => {
        const schema = await this.authorizer.see(subject, { kind: 'SCHEMA', name: request.schema });
        requirePrivilegeOrManage(schema, 'USE SCHEMA', 'CREATE TABLE');
      });
      const prefix = await this.lake.resolve(request.from);
      await this.gatekeeper.read(caller, ACTION, (subject) => this.guard.requireSearchable(subject, prefix));
      if (await this.lake.isEmpty(prefix))
        throw new WeirError('PATH_NOT_FOUND', `There is nothing at ${displayUrl(prefix)}`);
      const locations: string[] = [];
      for await (const location of this.lake.house.findTables(prefix)) locations.push(location);
      const found: Found[] = [];
      locations.sort();
      while (locations.length > 0)
        found.push(...(await this.knownAs(caller, locations.splice(0, TABLES_AT_ONCE))));
      return this.registerEach(caller, request, found);
    });
  }

  private async *registerEach(
    caller: Caller,
    { schema, dryRun = false }: SyncRequest,
    found: Found[],
  ): AsyncIterable<SyncOutcome[]> {
    const folders = found.map((each, index) => {
      const name = [...schema, path.posix.basename(displayUrl(each.location))].map((part) =>
        part.toLowerCase(),
      );
      return { ...each, name, table: formatName(name), progress: `${index + 1}/${found.length}` };
    });
    // Whether a folder gets its name depends on how an earlier namesake fared.
    const batches = runsOf(folders, () => {
      const names = new Set<string>();
      return ({ table }) => names.size < names.add(table).size && names.size <= (dryRun ? 1 : TABLES_AT_ONCE);
    });
    // A dry run takes no names, so it must itself notice two folders of one name.
    const planned = new Set<string>();
    for (const batch of batches) {
      caller.signal?.throwIfAborted();
      const fresh = batch.filter(({ registered, table }) => !registered && !planned.has(table));
      const results = await this.register(
        caller,
        fresh.map(({ name, location }) => ({ name, location })),
        dryRun,
      );
      yield batch.map((folder): SyncOutcome => {
        const { table, progress, registered } = folder;
        const common = { table, progress, location: displayUrl(folder.location), message: null };
        if (registered) return { ...common, ...registered, status: 'ALREADY_REGISTERED' };
        const result =
          results[fresh.indexOf(folder)] ??
          new WeirError('ALREADY_EXISTS', `Another folder takes the name ${table}`);
        if (!isAccepted(result)) return { ...common, status: 'FAILED', message: result.message };
        planned.add(table);
        return {
          ...common,
          message: result.join(' ') || null,
          status: dryRun ? 'WOULD_REGISTER' : 'REGISTERED',
        };
      });
    }
  }

  private async register(
    caller: Caller,
    creations: readonly { name: Name; location: string }[],
    dryRun: boolean,
  ): Promise<(string[] | WeirError)[]> {
    if (creations.length > 0 && !dryRun) return this.registrar.registerEach(caller, creations);
    return Promise.all(
      creations.map((each) => orRefusal(() => this.registrar.register(caller, each, { dryRun }))),
    );
  }

  /** It leaves out a folder in a table or a volume that the caller may not look into. */
  private knownAs(caller: Caller, locations: readonly string[]): Promise<Found[]> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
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
