import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import type { Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import { formatName } from '#lib/sql';
import { isAccepted, orRefusal, runsOf, unlessRefused } from '../batch.js';
import { overlaps } from '../locations/survey.js';
import { Creator, type Creation, type FreeName } from '../namespace/creator.js';
import { Lake } from '../locations/lake.js';
import { LocationGuard, type Place } from '../locations/location-guard.js';
import { DroppedStore } from '../managed/dropped-store.js';
import { managedLocationOf } from '../managed/managed-location.js';
import { Purger } from '../managed/purger.js';
import type { StoredSecurable } from '../namespace/securable-store.js';
import { DroppedProtections } from '../returning/dropped-protections.js';
import { ProtectionRestorer } from '../returning/protection-restorer.js';
import { CloneSources } from './clone-sources.js';
import { logCopyOf, LogMirror, type LogCopy } from './log-mirror.js';
import { RegistrationListeners } from './registration-listeners.js';
import { openOrCreate, type TableCreation } from './table-creation.js';

/** What a statement such as CREATE TABLE AS adds to the steps of a registration. */
export interface CreateTableHooks {
  /** Throws to refuse. Called before storage is touched, and again inside the change. */
  check?(subject: Subject, schema: StoredSecurable): Promise<void>;
  /** Throws to refuse. No transaction is open. */
  beforeWriting?(schema: StoredSecurable): Promise<void>;
  /** Makes the table's files, in place of opening or creating an empty table. No transaction is open. */
  write?(location: string): Promise<Snapshot>;
  /** Tables whose policies bind the new one, besides those whose files its log names. */
  readonly sourceIds?: readonly string[];
  /** Inside the change that gives the table its name. */
  named?(id: string, snapshot: Snapshot): Promise<void>;
}

/** A name, and for an external table a place, that must be free. */
interface Claim extends Pick<CreateTableHooks, 'check'> {
  readonly creation: TableCreation;
  readonly external?: Place | undefined;
}

/** A table whose log has been read. It holds no snapshot, since many large ones would not fit in memory. */
interface Opened extends Claim, Pick<CreateTableHooks, 'sourceIds'> {
  readonly id: string;
  readonly location: string;
  readonly copy: LogCopy;
  readonly description: string | null | undefined;
  readonly outsideFiles: readonly string[];
  named?(): Promise<void>;
}

const ACTION = 'CREATE TABLE';
const LOGS_AT_ONCE = 4;
/** Keeps one change short, since on the embedded store reads wait for it. */
const MOST_COLUMNS_IN_A_CHANGE = 1000;

/** Gives a Delta table a name. */
@Injectable()
export class Registrar {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly creator: Creator,
    private readonly guard: LocationGuard,
    private readonly lake: Lake,
    private readonly sources: CloneSources,
    private readonly mirror: LogMirror,
    private readonly dropped: DroppedStore,
    private readonly purger: Purger,
    private readonly protections: DroppedProtections,
    private readonly restorer: ProtectionRestorer,
    private readonly listeners: RegistrationListeners,
  ) {}

  /** With `dryRun`, makes every check and changes nothing, also `inNewSchema`. Resolves to warnings. */
  register(
    caller: Caller,
    creation: TableCreation,
    {
      dryRun = false,
      inNewSchema = false,
      ...hooks
    }: CreateTableHooks & { dryRun?: boolean; inNewSchema?: boolean } = {},
  ): Promise<string[]> {
    return this.gatekeeper.attempt(caller, ACTION, async () => {
      const claim = async (subject: Subject, external?: Place): Promise<FreeName | undefined> => {
        if (dryRun && inNewSchema) {
          // Whoever creates the schema owns it, and so may put any table there.
          const freeName = await this.creator.freeName(subject, 'SCHEMA', {
            name: creation.name.slice(0, -1),
          });
          if (external) await this.guard.requireFree(subject, external, 'CREATE EXTERNAL TABLE');
          return freeName;
        }
        const wanted = { ...hooks, creation, external };
        return (await this.claimCheck(subject, [wanted]))(wanted);
      };
      const schema = (await this.gatekeeper.read(caller, ACTION, claim))?.parent;
      if (!schema) return [];

      const id = randomUUID();
      const place = await this.guard.locate(
        creation.location ?? managedLocationOf(schema, id, this.lake.roots.warehouse),
      );
      const location = place.url;
      const external = creation.location === undefined ? undefined : place;
      // Checked before storage is touched, and again with the change, since the state may move meanwhile.
      if (!(await this.gatekeeper.read(caller, ACTION, (subject) => claim(subject, external)))) return [];
      if (dryRun) {
        const found = await openOrCreate(this.lake, caller, location, { ...creation, columns: undefined });
        return this.gatekeeper.read(caller, ACTION, async (subject) => {
          await this.sources.approve(subject, found.outsideFiles());
          return (await this.protections.find(location, found.id))
            ? [`${formatName(creation.name)} would get back the tags and policies of a dropped table.`]
            : [];
        });
      }

      await hooks.beforeWriting?.(schema);
      const create = async (): Promise<string[]> => {
        const snapshot = await (hooks.write?.(location) ??
          openOrCreate(this.lake, caller, location, creation));
        const named = async (): Promise<void> => hooks.named?.(id, snapshot);
        const table = { ...hooks, ...factsOf(snapshot), creation, external, id, location, named };
        const warnings = await this.name(caller, [table]);
        await this.announce(caller, [...warnings.keys()]);
        return warnings.get(id) ?? [];
      };
      if (external) return create();
      if (!creation.columns && !hooks.write) {
        throw new WeirError('INVALID_ARGUMENT', 'A table needs columns, a query or a LOCATION', {
          suggestion: "To register an existing table, add LOCATION '/path' or LOCATION 's3://bucket/prefix'.",
        });
      }
      await this.dropped.reserve(
        caller,
        { id, name: creation.name, location, ownerId: caller.principalId },
        schema,
      );
      // What cannot be deleted now stays reserved, and so is left to the purge.
      return create().finally(() => this.purger.discardIfUnnamed({ id, location }).catch(() => undefined));
    });
  }

  /** Registers existing tables in few changes. Resolves to each one's warnings, or to why it alone failed. */
  async registerEach(
    caller: Caller,
    creations: readonly (Pick<Creation, 'name'> & { location: string })[],
  ): Promise<(string[] | WeirError)[]> {
    const urls = await unlessRefused(creations, ({ location }) => this.lake.resolve(location));
    const places = await this.guard.placesAt(urls.filter(isAccepted));
    const wanted = await unlessRefused(urls, async (url, index) => ({
      creation: creations[index]!,
      external: places.find((place) => place.url === url)!,
    }));
    // Checked before storage is touched, and again with the change.
    const claims = await this.gatekeeper.read(caller, ACTION, async (subject) => {
      const claim = await this.claimCheck(subject, wanted.filter(isAccepted));
      return unlessRefused(wanted, async (each) => (await claim(each), each));
    });
    const open = async ({ creation, external }: Claim & { external: Place }): Promise<Opened> => {
      caller.signal?.throwIfAborted();
      const snapshot = await openOrCreate(this.lake, caller, external.url, creation);
      return { ...factsOf(snapshot), creation, external, id: randomUUID(), location: external.url };
    };
    const opened = await unlessRefused(claims, open, LOGS_AT_ONCE);

    const outcomes = new Map<string, string[] | WeirError>();
    const register = async (tables: readonly Opened[]): Promise<void> => {
      caller.signal?.throwIfAborted();
      const named = await orRefusal(() => this.name(caller, tables));
      if (isAccepted(named)) {
        for (const [id, warnings] of named) outcomes.set(id, warnings);
        await this.announce(caller, [...named.keys()]);
      } else if (tables.length === 1) outcomes.set(tables[0]!.id, named);
      else for (const table of tables) await register([table]);
    };
    for (const tables of namedTogether(opened.filter(isAccepted))) await register(tables);
    // The gatekeeper records those that are refusals.
    for (const error of opened)
      if (!isAccepted(error))
        await orRefusal(() => this.gatekeeper.attempt(caller, ACTION, () => Promise.reject(error)));
    return opened.map((table) => (isAccepted(table) ? outcomes.get(table.id)! : table));
  }

  /** Gives the check for any of the claims. It resolves to undefined where a taken name is to be passed over. */
  private async claimCheck(
    subject: Subject,
    claims: readonly Claim[],
  ): Promise<(claim: Claim) => Promise<FreeName | undefined>> {
    const freeNameFor = this.creator.freeNameCheck(
      subject,
      'TABLE',
      claims.map(({ creation }) => creation),
    );
    const places = claims.flatMap(({ external }) => external ?? []);
    const requireFree = places[0] && (await this.guard.freeCheck(subject, places, 'CREATE EXTERNAL TABLE'));
    return async ({ creation, external, check }) => {
      const freeName = await freeNameFor(creation);
      if (freeName) await check?.(subject, freeName.parent);
      if (freeName && external) await requireFree!(external);
      return freeName;
    };
  }

  /** In one change. Resolves to the warnings of each table that got its name, by id. */
  private name(caller: Caller, tables: readonly Opened[]): Promise<Map<string, string[]>> {
    return this.gatekeeper.change(caller, ACTION, async (subject) => {
      const claim = await this.claimCheck(subject, tables);
      const admitted = [];
      for (const table of tables) {
        const { id, external, copy, creation, sourceIds = [] } = table;
        const freeName = await claim(table);
        if (!freeName) continue;
        if (!external && !(await this.dropped.release(id)))
          throw new WeirError('CANCELLED', 'The table took so long to write that its files were purged');
        const borrowedFrom = await this.sources.approve(subject, table.outsideFiles);
        admitted.push({
          ...table,
          freeName,
          deltaId: copy.id,
          comment: creation.comment ?? table.description,
          audited: { version: copy.version },
          sourceIds: [...new Set([...borrowedFrom, ...sourceIds])],
        });
      }
      const warnings = new Map(admitted.map(({ id }): [string, string[]] => [id, []]));
      if (admitted.length === 0) return warnings;
      await this.creator.insertEach(caller, admitted);
      await this.mirror.insert(admitted);
      for (const { id, external } of await this.protections.concerning(admitted))
        if (external) warnings.set(id, await this.restorer.restore(caller, subject, id, external.emptied));
      for (const { named } of admitted) await named?.();
      return warnings;
    });
  }

  private async announce(caller: Caller, ids: readonly string[]): Promise<void> {
    if (ids.length > 0) for (const listener of this.listeners.registered) await listener(caller, ids);
  }
}

function factsOf(snapshot: Snapshot): Pick<Opened, 'copy' | 'description' | 'outsideFiles'> {
  return {
    copy: logCopyOf(snapshot),
    description: snapshot.metadata.description,
    outsideFiles: snapshot.outsideFiles(),
  };
}

/** A table waits for the next change if one in this change could decide its fate: a rival, or a clone's source. */
function namedTogether(tables: readonly Opened[]): Opened[][] {
  const nameOf = ({ creation }: Opened): string => formatName(creation.name).toLowerCase();
  return runsOf(tables, () => {
    const earlier: Opened[] = [];
    let columns = 0;
    return (table) => {
      const depends = earlier.some(
        (other) =>
          nameOf(other) === nameOf(table) ||
          overlaps(other.location, table.location) ||
          other.outsideFiles.length + table.outsideFiles.length > 0,
      );
      earlier.push(table);
      columns += table.copy.fields.length;
      return !depends && columns <= MOST_COLUMNS_IN_A_CHANGE;
    };
  });
}
