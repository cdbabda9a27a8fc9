import { Injectable } from '@nestjs/common';
import { shapeOf, TableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { isExcepted, maskedColumns, pathsOverlap, vanishedColumns } from '#lib/policy';
import { formatName } from '#lib/sql';
import { ERASE, isSettled, type Certificate, type ReadableKeys } from '../requests/erasure.js';
import type { Run, TableErasure } from './table-erasure.js';
import { TableOperations } from './table-operations.js';

/** What FOLLOW TAG adds to a run. */
@Injectable()
export class KeySteps {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly tables: TableStore,
    private readonly operations: TableOperations,
  ) {}

  /** A table that fails here loses no row, since the row may be the only link to a key. */
  async collect(run: Run, work: TableErasure): Promise<void> {
    if (!work.isKeySource) return;
    const survey = await this.operations.survey(run, work);
    const lost = vanishedColumns(work.keyColumns, work.table.columns, shapeOf(survey.snapshot));
    if (lost.length > 0) {
      const names = lost.map(({ path }) => formatName(path)).join(', ');
      throw new WeirError(
        'TYPE_MISMATCH',
        `The table has lost a column with keys, which may live on under another name: ${names}`,
      );
    }
    run.keys.add(work.id, await survey.collectKeys());
    work.noteFollowing({ mayHoldMore: false });
  }

  /** Before any row goes. A key keeps the counts of the run that met the most rows. */
  async count(run: Run, work: TableErasure): Promise<void> {
    const { following } = work.certificate;
    if (!following || run.keys.all.length === 0) return;
    const counts = await (await this.operations.survey(run, work)).countRowsByKey();
    const found = new Set(run.keys.foundIn.get(work.id));
    const earlier = new Map(following.keys.map((one) => [one.number, one]));
    const keys = run.keys.all.map((key, index) => {
      const [before, now] = [earlier.get(index + 1), counts.get(key)];
      return {
        number: index + 1,
        foundHere: found.has(key) || (before?.foundHere ?? false),
        rows: Math.max(before?.rows ?? 0, now?.rows ?? 0),
        otherRows: Math.max(before?.otherRows ?? 0, now?.otherRows ?? 0),
      };
    });
    work.noteFollowing({ keys: keys.filter(({ foundHere, rows }) => foundHere || rows > 0) });
  }

  /** While a key may be missing, no table that holds keys is finished. */
  blockUnlessComplete(all: readonly TableErasure[], others: readonly Certificate[]): void {
    const sources = [...all.map(({ certificate }) => certificate), ...others];
    if (!sources.some(({ following }) => following?.mayHoldMore)) return;
    for (const work of all) {
      const { following, outcome } = work.certificate;
      if (!following || !(isSettled(work.certificate) || outcome === 'ERASED' || outcome === 'WOULD_ERASE'))
        continue;
      work.block('A table could not be searched for keys, so rows with further keys may remain');
      work.note({ outcome: 'BLOCKED' });
    }
  }

  /**
   * Keys come only from tables that the caller reads without a filter or mask. That is decided on the latest
   * version, though, and a mask still holds for the earlier values of a dropped column.
   */
  readable({ caller, keys }: Run, all: readonly TableErasure[]): Promise<ReadableKeys> {
    return this.gatekeeper.read(caller, ERASE, async (subject) => {
      const sources = all.filter(({ id }) => keys.foundIn.has(id));
      const tables = await this.tables.byIds(sources.map(({ id }) => id));
      const readable = new Set<string>();
      for (const { id, keyColumns } of sources) {
        const masked = tables
          .filter(({ securable }) => securable.id === id)
          .flatMap((table) => [table, ...table.sources])
          .flatMap((table) =>
            table.policies.flatMap((policy) =>
              policy.kind === 'COLUMN MASK' && !isExcepted(subject, policy)
                ? maskedColumns(policy, table)
                : [],
            ),
          );
        if (
          masked.some((one) => keyColumns.some((key) => pathsOverlap(JSON.parse(one.id), JSON.parse(key.id))))
        )
          continue;
        for (const key of keys.foundIn.get(id) ?? []) readable.add(key);
      }
      return new Map(keys.all.flatMap((key, index) => (readable.has(key) ? [[index + 1, key]] : [])));
    });
  }
}
