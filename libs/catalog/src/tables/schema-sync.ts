import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { formatName, type Name, type Target } from '#lib/sql';
import { displayUrl } from '#lib/storage';
import { Authorizer } from '../access/authorizer.js';
import { requirePrivilegeOrManage } from '../access/refusals.js';
import { isAccepted, runsOf, unlessRefused } from '../batch.js';
import { Lake } from '../locations/lake.js';
import { LocationGuard } from '../locations/location-guard.js';
import { Namespace } from '../namespace/namespace.js';
import { SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';
import { storedName } from '../namespace/target.js';
import { FolderSearch } from '../sync/folder-search.js';
import type { Folder, SyncOutcome } from '../sync/sync-outcome.js';
import { Registrar } from './registrar.js';

interface Source {
  readonly from: string;
  readonly dryRun?: boolean | undefined;
}

export interface CatalogSyncRequest extends Source {
  readonly catalog: Name;
  /** Nobody is watching, so it brings back no dropped table. */
  readonly isScheduled?: boolean;
}

export type SyncRequest = (Source & { readonly schema: Name }) | CatalogSyncRequest;

const TABLES_AT_ONCE = 50;

const targetOf = (request: SyncRequest): Target =>
  'schema' in request ? { kind: 'SCHEMA', name: request.schema } : { kind: 'CATALOG', name: request.catalog };

/**
 * Registers every Delta table under a prefix: in one schema, or in a catalog, where folders become schemas.
 * One that fails stops no other.
 */
@Injectable()
export class SchemaSync {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly guard: LocationGuard,
    private readonly lake: Lake,
    private readonly search: FolderSearch,
    private readonly namespace: Namespace,
    private readonly registrar: Registrar,
  ) {}

  /** Resolves once the tables are found. They are registered, a batch at a time, as the outcomes are consumed. */
  async start(caller: Caller, request: SyncRequest): Promise<AsyncIterable<SyncOutcome[]>> {
    const { container, prefix } = await this.admit(caller, request);
    const folders = await this.gatekeeper.attempt(caller, `SYNC ${container.kind}`, () =>
      'schema' in request
        ? this.search.forSchema(caller, request.schema, prefix)
        : this.search.forCatalog(caller, container, prefix, request.isScheduled ?? false),
    );
    return this.registerEach(caller, request, folders);
  }

  /** Throws unless the caller may begin the sync. Each schema and table is checked again when it is created. */
  admit(caller: Caller, request: SyncRequest): Promise<{ container: StoredSecurable; prefix: string }> {
    const target = targetOf(request);
    const action = `SYNC ${target.kind}`;
    return this.gatekeeper.attempt(caller, action, async () => {
      const container = await this.gatekeeper.read(caller, action, async (subject) => {
        const access = await this.authorizer.see(subject, target);
        if (target.kind === 'SCHEMA') requirePrivilegeOrManage(access, 'USE SCHEMA', 'CREATE TABLE');
        else requirePrivilegeOrManage(access, 'USE CATALOG', 'CREATE SCHEMA');
        return access.securable;
      });
      const prefix = await this.lake.resolve(request.from);
      await this.gatekeeper.read(caller, action, (subject) => this.guard.requireSearchable(subject, prefix));
      return { container, prefix };
    });
  }

  private async *registerEach(
    caller: Caller,
    request: SyncRequest,
    found: readonly Folder[],
  ): AsyncIterable<SyncOutcome[]> {
    const { dryRun = false } = request;
    const folders = found.map((each, index) => ({
      ...each,
      table: formatName(each.name),
      progress: `${index + 1}/${found.length}`,
    }));
    // Whether a folder gets its name depends on how an earlier namesake fared.
    const batches = runsOf(folders, () => {
      const names = new Set<string>();
      return ({ table }) => names.size < names.add(table).size && names.size <= (dryRun ? 1 : TABLES_AT_ONCE);
    });
    // A dry run takes no names, so it must itself notice two folders of one name.
    const planned = new Set<string>();
    for (const batch of batches) {
      caller.signal?.throwIfAborted();
      const fresh = batch.filter(({ settled, table }) => !settled && !planned.has(table));
      const results = await this.register(caller, request, fresh);
      yield batch.map((folder): SyncOutcome => {
        const { table, progress, settled } = folder;
        const common = { table, progress, location: displayUrl(folder.location), message: null };
        if (settled) return { ...common, ...settled };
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
    request: SyncRequest,
    folders: readonly Folder[],
  ): Promise<(string[] | WeirError)[]> {
    const { dryRun = false } = request;
    const creations = folders.map(({ name, location }) => ({ name, location }));
    const schemas = new Map<string, Promise<boolean>>();
    const lacksSchema = await unlessRefused(creations, async ({ name }) => {
      if ('schema' in request) return false;
      storedName(name[2]!, 'TABLE');
      if (!schemas.has(name[1]!)) schemas.set(name[1]!, this.provideSchema(caller, name.slice(0, 2), dryRun));
      return schemas.get(name[1]!)!;
    });
    if (dryRun) {
      return unlessRefused(lacksSchema, (inNewSchema, index) =>
        this.registrar.register(caller, creations[index]!, { dryRun, inNewSchema }),
      );
    }
    const ready = creations.filter((_, index) => isAccepted(lacksSchema[index]));
    const results = ready.length > 0 ? await this.registrar.registerEach(caller, ready) : [];
    return lacksSchema.map((outcome) => (isAccepted(outcome) ? results.shift()! : outcome));
  }

  /** Creates the schema if need be. Resolves to whether it is still missing, as after a dry run. */
  private async provideSchema(caller: Caller, name: Name, dryRun: boolean): Promise<boolean> {
    const target: Target = { kind: 'SCHEMA', name };
    if (await this.gatekeeper.read(caller, 'SYNC CATALOG', () => this.securables.byName(target)))
      return false;
    if (!dryRun) await this.namespace.create(caller, 'SCHEMA', { name, onExisting: 'keep' });
    return dryRun;
  }
}
