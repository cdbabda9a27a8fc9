import { Injectable } from '@nestjs/common';
import { Lake, TableWrites } from '#lib/catalog/internal';
import { ago, neededFiles, tableFiles, writeIdOf, type SubjectFile, type Survey } from '#lib/core';
import type { Safeguards } from '#lib/retention';
import { CloneNeeds, Remover } from '#lib/retention/internal';
import type { ErasureTarget } from './erasure-target.js';

const UNNAMED_FILE_DAYS = 7;
const CLONE_REASONS = {
  CLONE: 'A shallow clone that this erasure has not cleared needs files that hold the value',
  FLOOR: 'A retention floor on a shallow clone keeps files that hold the value',
  HOLD: 'A legal hold on a shallow clone keeps files that hold the value',
};

export interface RemovalPlan {
  readonly files: readonly SubjectFile[];
  /** Why the other files that hold the subject stay. */
  readonly blockedBy: readonly string[];
  /** The reason, where a version within the floor names the file. */
  keptByFloor(url: string): string | undefined;
  readonly safeguards: Safeguards;
}

/** Decides which of a subject's files may be deleted. A doubt keeps the file. */
@Injectable()
export class RemovalPlans {
  constructor(
    private readonly lake: Lake,
    private readonly writes: TableWrites,
    private readonly clones: CloneNeeds,
    private readonly remover: Remover,
  ) {}

  /** `cleared` are the tables whose history the erasure may end. A dry run takes live files for rewritten. */
  async plan(
    table: ErasureTarget,
    { snapshot, files, undecodable, live }: Survey,
    cleared: ReadonlySet<string>,
    dryRun: boolean,
  ): Promise<RemovalPlan> {
    const now = new Date();
    const safeguards = await this.remover.safeguardsOf(table);
    const { floor } = await table.protection();
    const floored =
      safeguards.floorMillis > 0 ? await neededFiles(snapshot, ago(now, safeguards.floorMillis)) : undefined;
    const byFloor = `Files that hold the value are kept by ${floor?.label ?? 'a retention floor'}`;
    const keptByFloor = (url: string): string | undefined => (floored?.urls.has(url) ? byFloor : undefined);
    if (live.length > 0 && !dryRun)
      return {
        files: [],
        blockedBy: ['The value was written again while the erasure ran'],
        keptByFloor,
        safeguards,
      };

    const yielding = safeguards.borrowers.filter(
      ({ id, held, floorMillis }) => cleared.has(id) && !held && !floorMillis,
    );
    const needs = await this.clones.of(
      table,
      now,
      safeguards.borrowers.filter((one) => !yielding.includes(one)),
    );
    for (const { id: cloneId, location } of dryRun ? [] : yielding) {
      for (const { url } of (await this.lake.table(location).snapshot()).files())
        if (!needs.has(url)) needs.set(url, { cloneId, because: 'CLONE' });
    }
    const ordinary = new Set((await tableFiles(snapshot)).map(({ url }) => url));

    const unnamed = [...files, ...undecodable].filter(({ isNamed, isBorrowed }) => !isNamed && !isBorrowed);
    const writeIds = unnamed.flatMap(({ url }) => writeIdOf(url) ?? []);
    const dead = await this.writes.abandon(table.location, writeIds, snapshot.version, dryRun);
    const isLeftOver = ({ url, isNamed }: SubjectFile): boolean => !isNamed && dead.has(writeIdOf(url) ?? '');

    const obstacleTo = (file: SubjectFile): string | undefined => {
      const { url, isNamed, modifiedAt } = file;
      const need = needs.get(url);
      if (keptByFloor(url) ?? need) return keptByFloor(url) ?? CLONE_REASONS[need!.because];
      if (isLeftOver(file)) return undefined;
      if (floored && !isNamed && !floored.complete) return byFloor;
      if (!ordinary.has(file.listedAs ?? url))
        return 'A file that holds the value has a hidden name or lies behind a link, and Weir deletes no such file';
      if (isNamed || modifiedAt < now.getTime() - UNNAMED_FILE_DAYS * 86_400_000) return undefined;
      return `A file that no commit names holds the value, and a writer may still commit it: it goes when it is ${UNNAMED_FILE_DAYS} days old`;
    };
    const own = [...files, ...undecodable.filter(isLeftOver)].filter(({ isBorrowed }) => !isBorrowed);
    const obstacles = own.map(obstacleTo);
    return {
      files: own.filter((_, index) => obstacles[index] === undefined),
      blockedBy: [...new Set(obstacles.filter((obstacle) => obstacle !== undefined))],
      keptByFloor,
      safeguards,
    };
  }
}
