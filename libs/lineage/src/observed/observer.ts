import { Injectable } from '@nestjs/common';
import type { PastRead, Reader } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import type { RegisteredTable } from '#lib/catalog';
import { Lake } from '#lib/catalog/internal';
import type { CommitFacts } from '#lib/core';
import type { IncomingData } from '#lib/governed-write';
import { Database } from '#lib/store/internal';
import { fieldsOf, wordOf } from '../harvest/commit-report.js';
import { ObservedStore, type Guess } from './observed-store.js';
import { RecentReads, WINDOW_MS } from './recent-reads.js';
import { WriteKeys } from './write-keys.js';

/** A commit that names no source. */
export interface PlainCommit {
  readonly facts: CommitFacts;
  /** Its time as the harvest stores it. */
  readonly at: Date;
  readonly job?: string | undefined;
}

/** A statement waits for its guess, so a busy principal's whole hour is not searched. */
const RECORDS_BEFORE_OWN_WRITE = 1000;

/** The statements whose literals a client may have made from rows that it read. An UPDATE's are only corrections. */
const TAKES_ROWS = /^(INSERT|MERGE|CREATE TABLE|REPLACE TABLE)/;

/** These can add files with `dataChange`, but bring in no rows that their writer read. */
const BRINGS_NO_ROWS = /^(DELETE|TRUNCATE|OPTIMIZE|REORG|VACUUM|FSCK|RESTORE|CLONE|CONVERT|COMPUTE STATS)/i;

/** The rows that a MERGE brought, as Spark and as delta-rs count them. */
const MERGED_ROWS = [
  ['numTargetRowsInserted', 'numTargetRowsUpdated'],
  ['num_target_rows_inserted', 'num_target_rows_updated'],
];

function bringsRows({ addsData, commitInfo }: CommitFacts): boolean {
  const metrics = fieldsOf(commitInfo?.['operationMetrics']);
  const onlyDeletes = MERGED_ROWS.some((names) => names.every((name) => wordOf(metrics?.[name]) === '0'));
  return addsData && !onlyDeletes && !BRINGS_NO_ROWS.test(wordOf(commitInfo?.['operation']) ?? '');
}

/** By the store's clock. S3 counts whole seconds, so the writer's own time says where in that second. */
function writtenAt({ modifiedAt, commitInfo }: CommitFacts): Date {
  const own = Number(commitInfo?.['timestamp']);
  return new Date(own > modifiedAt && own < modifiedAt + 1000 ? own : modifiedAt);
}

/** Guesses the sources of a commit from what its writer had just read. It checks no access. */
@Injectable()
export class Observer {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditTrail,
    private readonly lake: Lake,
    private readonly keys: WriteKeys,
    private readonly store: ObservedStore,
  ) {}

  /** Inside the harvest's transaction. */
  async ofHarvest(table: RegisteredTable, plain: readonly PlainCommit[]): Promise<void> {
    // Weir needs no keys, so its commits are not the work of whoever held some.
    const commits = plain
      .filter(({ facts }) => bringsRows(facts) && facts.commitInfo?.['engineInfo'] !== 'Weir')
      .map((commit) => ({ commit, time: writtenAt(commit.facts) }))
      .sort((a, b) => +a.time - +b.time);
    if (commits.length === 0) return;
    const writers = await this.keys.soleHolders(
      table.location,
      commits.map(({ time }) => time),
    );
    const last = commits.at(-1)!.time;
    const loaded = new Map<string, { until: Date; reads: RecentReads }>();
    const guesses: Guess[] = [];
    for (const [index, { commit, time }] of commits.entries()) {
      const writer = writers[index];
      if (!writer) continue;
      const key = `${writer.principalId} ${writer.principalName}`;
      let known = loaded.get(key);
      if (!known || known.until < time) {
        // One search serves the commits of the next window too.
        const until = new Date(Math.min(+time + WINDOW_MS, +last));
        known = { until, reads: new RecentReads(await this.readsOf(writer, table, time, until)) };
        loaded.set(key, known);
      }
      guesses.push(...guessesFor(commit, writer, known.reads.sourcesAt(time)));
    }
    await this.store.save(table, guesses);
  }

  /** For a statement of Weir's own that named no source. */
  async ofOwnWrite({ caller, action, table, version, provenance }: IncomingData): Promise<void> {
    // Rows that came from the table itself came from no other.
    const isFromItself = provenance.columns.some(({ target }) => target.length > 0) && action !== 'MERGE';
    if (!TAKES_ROWS.test(action) || isFromItself) return;
    const readsAt = (time: Date): Promise<PastRead[]> =>
      this.readsOf(caller, table, time, time, RECORDS_BEFORE_OWN_WRITE);
    // It spares most writes a look at the log.
    if ((await readsAt(new Date())).length === 0) return;
    for await (const facts of this.lake.table(table.location).commitFacts(version, version)) {
      if (!bringsRows(facts)) continue;
      const time = writtenAt(facts);
      const sources = new RecentReads(await readsAt(time)).sourcesAt(time);
      const guesses = guessesFor({ facts, at: facts.timestamp }, caller, sources);
      await this.database.transaction(() => this.store.save(table, guesses));
    }
  }

  /** Those that could count for commits from `first` to `last`. */
  private async readsOf(
    reader: Reader,
    target: RegisteredTable,
    first: Date,
    last: Date,
    latest?: number,
  ): Promise<PastRead[]> {
    const reads = await this.audit.readsBy(reader, {
      since: new Date(+first - WINDOW_MS),
      until: last,
      latest,
    });
    return reads.filter(({ sourceId }) => sourceId !== target.securable.id);
  }
}

function guessesFor({ facts, at, job }: PlainCommit, { principalName }: Reader, sources: string[]): Guess[] {
  return sources.map((sourceId) => ({ sourceId, at, version: facts.version, job, principalName }));
}
