import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { displayUrl, type Snapshot } from '#lib/core';
import { hasCode, WeirError } from '#lib/errors';
import { sameType, type Field } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import { Creator, type Creation, type Vacancy } from '../namespace/creator.js';
import { Lake } from '../locations/lake.js';
import { LocationGuard } from '../locations/location-guard.js';
import { CloneSources } from './clone-sources.js';
import { LogMirror } from './log-mirror.js';

export interface TableCreation extends Creation {
  readonly location?: string | undefined;
  /** With these, an empty location becomes a new table, and an existing table must match them. */
  readonly columns?: readonly Field[] | undefined;
  readonly partitionedBy?: readonly string[] | undefined;
  readonly properties?: ReadonlyMap<string, string> | undefined;
}

const ACTION = 'CREATE TABLE';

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
  ) {}

  /** With `dryRun`, makes every check and changes nothing. */
  register(caller: Caller, creation: TableCreation, { dryRun = false } = {}): Promise<void> {
    return this.gatekeeper.attempt(caller, ACTION, async () => {
      if (
        !(await this.gatekeeper.read(caller, ACTION, (subject) =>
          this.creator.vacancy(subject, 'TABLE', creation),
        ))
      )
        return;
      if (creation.location === undefined) {
        throw new WeirError('NOT_SUPPORTED', 'A table needs a LOCATION', {
          suggestion: "Add LOCATION '/path' or LOCATION 's3://bucket/prefix'.",
        });
      }
      const location = await this.lake.resolve(creation.location);
      const claim = async (subject: Subject): Promise<Vacancy | undefined> => {
        const vacancy = await this.creator.vacancy(subject, 'TABLE', creation);
        if (vacancy) await this.guard.requireFree(subject, location, 'CREATE EXTERNAL TABLE');
        return vacancy;
      };

      // Checked before storage is touched, and again with the change, since the state may move meanwhile.
      if (!(await this.gatekeeper.read(caller, ACTION, claim))) return;
      const snapshot = await this.openOrCreate(
        location,
        dryRun ? { ...creation, columns: undefined } : creation,
      );
      const outsideFiles = snapshot.outsideFiles();
      if (dryRun) {
        await this.gatekeeper.read(caller, ACTION, (subject) => this.sources.approve(subject, outsideFiles));
        return;
      }
      await this.gatekeeper.change(caller, ACTION, async (subject) => {
        const vacancy = await claim(subject);
        if (!vacancy) return;
        const sourceIds = await this.sources.approve(subject, outsideFiles);
        const comment = creation.comment ?? snapshot.metadata.description;
        const id = await this.creator.insert(caller, vacancy, {
          comment,
          location,
          audited: { version: snapshot.version },
        });
        await this.mirror.insert(id, snapshot, sourceIds);
      });
    });
  }

  private async openOrCreate(location: string, creation: TableCreation): Promise<Snapshot> {
    const {
      columns: fields,
      partitionedBy: partitionColumns = [],
      properties = new Map<string, string>(),
    } = creation;
    try {
      const snapshot = await this.lake.table(location).snapshot();
      requireMatch(snapshot, creation);
      return snapshot;
    } catch (error) {
      if (!fields || !hasCode(error, 'PATH_NOT_FOUND', 'NOT_A_DELTA_TABLE')) throw error;
    }
    if (!(await this.lake.isEmpty(location))) {
      throw new WeirError('NOT_A_DELTA_TABLE', `${displayUrl(location)} is neither empty nor a Delta table`, {
        suggestion: 'Create the table in a folder of its own.',
      });
    }
    const table = await this.lake.house.createTable(location, { fields, partitionColumns, properties });
    return table.snapshot();
  }
}

function requireMatch(snapshot: Snapshot, { columns, partitionedBy = [], properties }: TableCreation): void {
  const names = (list: readonly string[]): string => JSON.stringify(list).toLowerCase();
  const struct = (fields: readonly Field[]): { kind: 'struct'; fields: readonly Field[] } => ({
    kind: 'struct',
    fields,
  });
  const differences = {
    columns: columns && !sameType(struct(columns), struct(snapshot.fields)),
    'partition columns':
      partitionedBy.length > 0 && names(partitionedBy) !== names(snapshot.partitionColumns),
    properties: [...(properties ?? [])].some(([key, value]) => snapshot.properties.get(key) !== value),
  };
  const differing = Object.entries(differences).flatMap(([what, differs]) => (differs ? [what] : []));
  if (differing.length === 0) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `The location already holds a Delta table with other ${differing.join(' and ')}`,
    {
      suggestion: 'Give only the LOCATION to register it as it is.',
    },
  );
}
