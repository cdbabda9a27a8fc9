import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { CommitChecks, Lake, TableStore } from '#lib/catalog/internal';
import { removeFiles, type RemovalOptions, type Removed, type SizedFile, type Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Database } from '#lib/store/internal';
import { Protections } from '../protection/protections.js';
import { CloneNeeds, type Borrower, type TableFolder } from './clone-needs.js';

/** What a plan to delete rests on, besides the table's log. */
export interface Safeguards {
  readonly floorMillis: number;
  readonly borrowers: readonly Borrower[];
}

/** Deletes a table's files in batches, and looks for a new hold, floor or clone, or a replaced commit, before each. It checks no access. */
@Injectable()
export class Remover {
  constructor(
    private readonly database: Database,
    private readonly lake: Lake,
    private readonly tables: TableStore,
    private readonly protections: Protections,
    private readonly clones: CloneNeeds,
    private readonly commits: CommitChecks,
  ) {}

  safeguardsOf({ securable: { id }, isDropped }: TableFolder): Promise<Safeguards> {
    return this.database.read(async () => {
      const borrowers = await this.clones.borrowersOf(id);
      if (isDropped) return { floorMillis: (await this.protections.ofDropped(id)).floorMillis, borrowers };
      const [table] = await this.tables.byIds([id]);
      if (!table) throw new WeirError('COMMIT_CONFLICT', 'The table was dropped meanwhile');
      const { floor } = await this.protections.of(table);
      return { floorMillis: floor?.millis ?? 0, borrowers };
    });
  }

  /** Behind a link may lie another table, with holds and floors of its own. */
  async requireInPlace({ location }: Pick<TableFolder, 'location'>): Promise<void> {
    if ((await this.lake.resolve(location)) !== location)
      throw new WeirError('LOCATION_NOT_ALLOWED', "The table's folder now leads to another place");
  }

  /** Throws if more is protected now than at `safeguards`. */
  async confirm(table: TableFolder, safeguards: Safeguards): Promise<void> {
    const { securable } = table;
    await this.requireInPlace(table);
    if ((await this.commits.check(table.location)).length > 0) {
      throw new WeirError(
        'COMMIT_CONFLICT',
        "The clean-up stopped because another writer replaced one of Weir's commits",
        {
          suggestion: 'Run it again.',
        },
      );
    }
    await this.database.read(async () => {
      if (!table.isDropped) await this.protections.requireNoHold(securable.id);
      else if ((await this.protections.ofDropped(securable.id)).held)
        throw new WeirError('LEGAL_HOLD', 'A legal hold stops deleting from the dropped table');
      const { floorMillis, borrowers } = await this.safeguardsOf(table);
      const isKnown = (borrower: Borrower): boolean =>
        safeguards.borrowers.some((known) => isDeepStrictEqual(known, borrower));
      if (floorMillis <= safeguards.floorMillis && borrowers.every(isKnown)) return;
      throw new WeirError(
        'COMMIT_CONFLICT',
        "The clean-up stopped because the table's floors or clones changed",
        {
          suggestion: 'Run it again.',
        },
      );
    });
  }

  /** `snapshot` and `safeguards` are those by which the files were chosen. By default the safeguards are today's. */
  async remove(
    table: TableFolder,
    files: readonly SizedFile[],
    options: Omit<RemovalOptions, 'beforeBatch'> & { snapshot: Snapshot; safeguards?: Safeguards },
  ): Promise<Removed> {
    const safeguards = options.safeguards ?? (await this.safeguardsOf(table));
    return removeFiles(options.snapshot, files, {
      ...options,
      beforeBatch: () => this.confirm(table, safeguards),
    });
  }
}
