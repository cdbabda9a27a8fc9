import { Injectable } from '@nestjs/common';
import { AuditTrail, type Caller } from '#lib/audit';
import { mayKnowStorage, notFound, SecurableStore, TableStore, targetOf } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { Directory, Gatekeeper } from '#lib/identity';
import { EVERYONE_ID } from '#lib/policy';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store';
import { Admission, type Admitted } from '../deciding/admission.js';
import { Decider } from '../deciding/decider.js';
import { TableReaders } from '../deciding/table-readers.js';
import { EngineScan } from './engine-scan.js';
import { Trust } from './trust.js';

/** One principal's way to read one table. */
export interface Reading {
  readonly table: Name;
  readonly user: string;
  /** Absent where no policy touches the user. */
  readonly scan?: EngineScan;
}

export interface Census {
  /** Every active user and service principal. */
  readonly users: readonly string[];
  readonly readings: readonly Reading[];
}

const ACTION = 'PLAN ALL SCANS';
const MAX_READINGS = 200_000;
const MAX_RESTRICTED_READINGS = 10_000;

/** Decides for every reader of every table at one revision, for an engine that cannot ask query by query. */
@Injectable()
export class AccessCensus {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly trust: Trust,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly readers: TableReaders,
    private readonly admission: Admission,
    private readonly decider: Decider,
    private readonly audit: AuditTrail,
  ) {}

  /** A reading that cannot be decided is left out, so that one broken table does not close the others. */
  async take(caller: Caller, catalogs: readonly string[]): Promise<Census> {
    const { users, free, restricted, revision } = await this.gatekeeper.read(
      caller,
      ACTION,
      async (engine) => {
        await this.trust.require(engine);
        const everyone = await this.directory.subjects(await this.directory.membersOf([EVERYONE_ID]));
        const found = await this.readersIn(catalogs);
        return { ...found, users: everyone.map(({ name }) => name), revision: this.database.revision };
      },
    );
    const readings = [...free];
    const undecided = new Set<string>();
    const now = new Date();
    for (const admitted of restricted) {
      caller.signal?.throwIfAborted();
      const reading = readingOf(admitted);
      try {
        const scan = await this.decider.decide(admitted, { kind: 'table', name: reading.table }, { now });
        readings.push({ ...reading, scan: new EngineScan(scan) });
      } catch (error) {
        if (!(error instanceof WeirError)) throw error;
        undecided.add(`${admitted.table.securable.fullName} (${error.code})`);
      }
    }
    const leftOut = undecided.size > 0 ? `. Left out for some readers: ${[...undecided].join(', ')}` : '';
    const reason = `${readings.length} pairs of reader and table in ${catalogs.join(', ')}${leftOut}`;
    await this.audit.record(caller, { action: ACTION, outcome: 'ALLOWED', revision, reason });
    return { users, readings };
  }

  private async readersIn(catalogs: readonly string[]): Promise<{ free: Reading[]; restricted: Admitted[] }> {
    const free: Reading[] = [];
    const restricted: Admitted[] = [];
    for (const name of catalogs) {
      const target = { kind: 'CATALOG', name: [name] } as const;
      const catalog = await this.securables.byName(target);
      if (!catalog) throw notFound(target);
      for await (const table of this.tables.inBatches(await this.tables.idsUnder(catalog))) {
        for (const access of await this.readers.of(table)) {
          if (mayKnowStorage(access, table)) free.push(readingOf({ access, table }));
          else restricted.push(await this.admission.admit(access));
        }
        if (free.length + restricted.length > MAX_READINGS || restricted.length > MAX_RESTRICTED_READINGS) {
          throw new WeirError(
            'LIMIT_EXCEEDED',
            `Rules hold at most ${MAX_READINGS} pairs of reader and table, ${MAX_RESTRICTED_READINGS} of them restricted`,
            { suggestion: 'Name fewer catalogs, or let the engine ask for each query.' },
          );
        }
      }
    }
    return { free, restricted };
  }
}

function readingOf({ access, table }: Pick<Admitted, 'access' | 'table'>): Reading {
  return { table: targetOf(table.securable).name, user: access.subject.name };
}
