import { Injectable } from '@nestjs/common';
import { commitNoChange, planLogCut, removeLogFiles, type Survey } from '#lib/core';
import { RETENTION_PROPERTIES, retentionSettingsOf } from '#lib/core';
import type { Safeguards } from '#lib/retention';
import { Remover } from '#lib/retention/internal';
import { deletionOfLog, type Run, type TableErasure } from './table-erasure.js';
import { TableOperations } from './table-operations.js';

/** Expiring tombstones, a commit for the checkpoint, the cut and stray files take a round each, and writers may add some. */
const MOST_ROUNDS = 8;

/** Takes a subject out of a table's log, by a checkpoint that lacks it and deleting all that came before. */
@Injectable()
export class LogStep {
  constructor(
    private readonly operations: TableOperations,
    private readonly remover: Remover,
  ) {}

  async clean(run: Run, work: TableErasure): Promise<void> {
    if (!run.cleared.has(work.id)) return;
    const safeguards = await this.remover.safeguardsOf(work.table);
    for (let round = 1; round <= MOST_ROUNDS; round++) {
      const survey = await this.operations.survey(run, work);
      await this.advance(run, work, survey, safeguards);
      if (!work.isStale) break;
    }
    const { oldVersions } = await this.operations.survey(run, work);
    await this.operations.deleteVersions(run, work, oldVersions.ofLog, safeguards);
  }

  private async advance(run: Run, work: TableErasure, survey: Survey, safeguards: Safeguards): Promise<void> {
    const { snapshot, log } = survey;
    const { cleanFrom } = log;
    const { dryRun } = run.erasure;
    const { signal } = run.caller;
    if (cleanFrom === undefined) {
      if (log.strays.length === 0) return;
      return this.operations.delete(run, work, [], () =>
        this.remover.remove(work.table, log.strays, { snapshot, safeguards, signal }),
      );
    }
    if (log.isInMetadata)
      return work.block(
        "The table's description, a comment, a constraint or a property quotes the value: change it",
      );
    if (!dryRun && survey.live.length > 0) return;
    if (log.tombstones.length > 0 && retentionSettingsOf(snapshot).files.millis > Number.MAX_SAFE_INTEGER)
      return work.block(
        `Tombstones that hold the value never expire under the table's ${RETENTION_PROPERTIES.files}: correct it`,
      );

    // The log says which of the files that are left may be deleted, so it outlasts them.
    const hasFiles = hasFilesLeft(run, survey);
    const needsCommit = cleanFrom > snapshot.version;
    const isQuotedByLatest = log.traces.some(({ versions }) => versions.at(-1)?.to === snapshot.version);
    // Also while files are left, since a floor counts from the commit that follows the last one with the value.
    if (!dryRun && needsCommit && (isQuotedByLatest || !hasFiles)) {
      const expired = hasFiles ? [] : log.tombstones;
      await this.operations.commit(run, work, (options) => commitNoChange(snapshot, expired, options));
      return;
    }
    const { floor } = await work.table.protection();
    if (floor && (await floorEnd(floor, survey))! > Date.now())
      return work.block(`Log entries that hold the value are kept by ${floor.label}`);
    if (hasFiles) return;

    const cut = deletionOfLog({ from: log.oldestVersion, to: Math.min(cleanFrom - 1, snapshot.version) });
    await this.operations.delete(run, work, cleanFrom > log.oldestVersion ? [cut] : [], async () => {
      await work.table.harvest(signal);
      const plan = await planLogCut(snapshot, cleanFrom);
      // No later erasure could tell them from a writer's new files.
      const changeFiles = log.changeFiles.map((url) => ({ url, size: 0 }));
      await this.remover.remove(work.table, changeFiles, { snapshot, safeguards, signal });
      await removeLogFiles(snapshot, plan, {
        signal,
        beforeBatch: () => this.remover.confirm(work.table, safeguards),
      });
    });
  }
}

/** When the floor lets go of the versions that quote the subject. Null where no floor keeps them, or for long yet. */
export async function floorEnd(
  floor: { readonly millis: number } | null | undefined,
  { snapshot, log }: Survey,
): Promise<number | null> {
  if (!floor || log.cleanFrom === undefined) return null;
  const since =
    log.cleanFrom > snapshot.version
      ? new Date()
      : (await snapshot.table.snapshot({ version: log.cleanFrom })).timestamp;
  return since.getTime() + floor.millis;
}

/** A file that cannot be decoded may hold the subject, so it counts. */
function hasFilesLeft({ erasure, removed }: Run, { files, undecodable, oldVersions }: Survey): boolean {
  const left = [...files, ...undecodable];
  if (
    oldVersions.undecodable > 0 ||
    oldVersions.held.some(({ isReadable, isOfLog }) => isReadable && !isOfLog)
  )
    return true;
  if (erasure.dryRun) return left.some(({ url }) => !removed.has(url));
  return left.length + oldVersions.ofData.length > 0 || oldVersions.lacking !== undefined;
}
