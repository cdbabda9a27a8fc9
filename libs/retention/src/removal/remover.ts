import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Lake, TableStore, type RegisteredTable } from '#lib/catalog';
import { removeFiles, type RemovalOptions, type Removed, type SizedFile, type Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Database } from '#lib/store';
import { Protections } from '../protection/protections.js';
import { CloneNeeds, type Borrower } from './clone-needs.js';

/** What a plan to delete rests on, besides the table's log. */
export interface Footing {
  readonly floorMillis: number;
  readonly borrowers: readonly Borrower[];
}

/** Deletes a table's files in batches, and looks for a new hold, floor or clone before each. It checks no access. */
@Injectable()
export class Remover {
  constructor(
    private readonly database: Database,
    private readonly lake: Lake,
    private readonly tables: TableStore,
    private readonly protections: Protections,
    private readonly clones: CloneNeeds,
  ) {}

  footingOf(tableId: string): Promise<Footing> {
    return this.database.read(async () => {
      const [table] = await this.tables.byIds([tableId]);
      if (!table) throw new WeirError('COMMIT_CONFLICT', 'The table was dropped meanwhile');
      const { floor } = await this.protections.of(table);
      return { floorMillis: floor?.millis ?? 0, borrowers: await this.clones.borrowersOf(tableId) };
    });
  }

  /** Behind a link may lie another table, with holds and floors of its own. */
  async requireInPlace({ location }: RegisteredTable): Promise<void> {
    if ((await this.lake.resolve(location)) !== location)
      throw new WeirError('LOCATION_NOT_ALLOWED', "The table's folder now leads to another place");
  }

  /** Throws if more is protected now than at `footing`. */
  async confirm(table: RegisteredTable, footing: Footing): Promise<void> {
    const { securable } = table;
    await this.requireInPlace(table);
    await this.database.read(async () => {
      await this.protections.requireNoHold(securable.id);
      const { floorMillis, borrowers } = await this.footingOf(securable.id);
      const isKnown = (borrower: Borrower): boolean =>
        footing.borrowers.some((known) => isDeepStrictEqual(known, borrower));
      if (floorMillis <= footing.floorMillis && borrowers.every(isKnown)) return;
      throw new WeirError(
        'COMMIT_CONFLICT',
        "The clean-up stopped because the table's floors or clones changed",
        {
          suggestion: 'Run it again.',
        },
      );
    });
  }

  /** `snapshot` and `footing` are those by which the files were chosen. By default the footing is today's. */
  async remove(
    table: RegisteredTable,
    files: readonly SizedFile[],
    options: Omit<RemovalOptions, 'beforeBatch'> & { snapshot: Snapshot; footing?: Footing },
  ): Promise<Removed> {
    const footing = options.footing ?? (await this.footingOf(table.securable.id));
    return removeFiles(options.snapshot, files, {
      ...options,
      beforeBatch: () => this.confirm(table, footing),
    });
  }
}
