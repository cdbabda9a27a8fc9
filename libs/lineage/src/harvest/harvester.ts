import { Injectable } from '@nestjs/common';
import type { LogUpdate, RegisteredTable } from '#lib/catalog';
import { LogFollower } from '#lib/catalog/internal';
import { hasCode } from '#lib/errors';
import type { Field } from '#lib/expr';
import { Database } from '#lib/store/internal';
import { Adoption } from '../datasets/adoption.js';
import { label } from '../datasets/dataset.js';
import { datasetOf, type Resolve } from '../datasets/datasets.js';
import type { Derivation } from '../edges/edge.js';
import { EdgeStore, type Recording } from '../edges/edge-store.js';
import type { HarvestEntity } from '../lineage.entities.js';
import { Observer, type PlainCommit } from '../observed/observer.js';
import { CommitSources } from './commit-sources.js';
import { readCommit, type ReadCommit } from './stored-commit.js';

const BATCH_COMMITS = 1000;
const BATCH_CHARACTERS = 4_000_000;
/** Tracing SQL is slow beside storing it, and a batch's transaction must stay short. */
const CHARACTERS_FOR_SQL = 40_000;

/** How far a table has been harvested. Each recreation of the table starts a new line. */
type Progress = Readonly<Pick<HarvestEntity, 'line' | 'deltaId' | 'fields'> & { version: number }>;

/** Stores every commit of every table, with the edges that it names. It checks no access. */
@Injectable()
export class Harvester {
  constructor(
    private readonly database: Database,
    private readonly follower: LogFollower,
    private readonly edges: EdgeStore,
    private readonly adoption: Adoption,
    private readonly observer: Observer,
  ) {
    follower.listen((news) => this.harvest(news));
  }

  /** Resolves to the latest version once all commits up to it are stored; undefined if the table is gone. */
  harvestNow(tableId: string, signal?: AbortSignal): Promise<number | undefined> {
    return this.follower.catchUp(tableId, signal);
  }

  private async harvest(news: LogUpdate): Promise<void> {
    const { table, snapshot, signal } = news;
    await this.adoption.adopt(datasetOf(table));
    let stored = await this.begin(news);
    if (!stored) return;
    let { version, fields } = stored;
    let batch: ReadCommit[] = [];
    let characters = 0;
    // One batch is stored while the next is read.
    let storing: Promise<void> = Promise.resolve();
    const flush = async (from: Progress, to: Progress): Promise<Progress> => {
      await storing;
      storing = this.store(table, from, to, batch);
      storing.catch(() => undefined);
      [batch, characters] = [[], 0];
      return to;
    };
    try {
      for await (const facts of snapshot.table.commitFacts(version + 1, snapshot.version)) {
        signal.throwIfAborted();
        if (facts.version > version + 1) fields = null;
        if (facts.fields && !fields) fields = await fieldsAt(news, facts.version - 1);
        const commit = readCommit(facts, fields, version + 1);
        [version, fields] = [facts.version, commit.fields];
        characters += (commit.info?.length ?? 0) + (commit.changes?.length ?? 0);
        if (commit.claim.sql !== undefined) characters += CHARACTERS_FOR_SQL;
        if (batch.push(commit) >= BATCH_COMMITS || characters >= BATCH_CHARACTERS)
          stored = await flush(stored, { ...stored, version, fields });
      }
      if (stored.version < snapshot.version)
        await flush(stored, { ...stored, version: snapshot.version, fields: snapshot.fields });
    } finally {
      await storing;
    }
  }

  /** Undefined if the table has been dropped. The follower may repeat its news, which must not start a second line. */
  private async begin({ table, snapshot, from }: LogUpdate): Promise<Progress | undefined> {
    const isNew = '$3 AND (h.delta_id <> $2 OR h.version > $4)';
    const [progress] = await this.database.query<Progress>(
      `INSERT INTO harvests AS h SELECT id, 1, $2, -1, '[]' FROM securables WHERE id = $1
       ON CONFLICT (table_id) DO UPDATE SET delta_id = $2, line = h.line + (${isNew})::int,
         version = CASE WHEN ${isNew} THEN -1 ELSE h.version END,
         fields = CASE WHEN ${isNew} THEN excluded.fields ELSE h.fields END
       RETURNING line, delta_id AS "deltaId", version::float8, fields`,
      [table.securable.id, label(snapshot.id), from === 0, snapshot.version],
    );
    return progress;
  }

  /** The commits, their edges and the progress go in together, and only on top of the progress that they follow. */
  private store(
    table: RegisteredTable,
    from: Progress,
    to: Progress,
    commits: readonly ReadCommit[],
  ): Promise<void> {
    const { id } = table.securable;
    return this.edges.record(async (resolve): Promise<Recording> => {
      const current = await this.database.query(
        'SELECT FROM harvests WHERE table_id = $1 AND line = $2 AND version = $3 FOR UPDATE',
        [id, from.line, from.version],
      );
      if (current.length === 0) return { derivations: [] };
      const { derivations, rows, plain } = await derive(table, commits, resolve);
      const alongside = async (): Promise<void> => {
        await this.database.query(
          `WITH advanced AS (UPDATE harvests SET version = $3, fields = $4 WHERE table_id = $1)
           INSERT INTO harvested_commits
           SELECT $1, $2, version, to_timestamp(at / 1000), adds, job, info, changes, notes FROM json_to_recordset($5)
             AS c(version bigint, at float8, adds boolean, job text, info text, changes text, notes text)`,
          [id, to.line, to.version, JSON.stringify(to.fields), JSON.stringify(rows)],
        );
        await this.edges.saveWriters([id], [...new Set(commits.flatMap(({ job }) => job ?? []))]);
        await this.observer.ofHarvest(table, plain);
      };
      return { derivations, alongside };
    });
  }
}

async function derive(
  table: RegisteredTable,
  commits: readonly ReadCommit[],
  resolve: Resolve,
): Promise<{ derivations: Derivation[]; rows: object[]; plain: PlainCommit[] }> {
  const derivations: Derivation[] = [];
  const rows: object[] = [];
  const plain: PlainCommit[] = [];
  let reader: CommitSources | undefined;
  for (const { facts, fields: known, claim, job, info, changes, notes: earlier } of commits) {
    const { version, commitInfo = {}, addsData: adds } = facts;
    const fields = known ?? table.shape.fields;
    if (reader?.target.columns?.fields !== fields)
      reader = new CommitSources(datasetOf(table, fields), resolve);
    const found = await reader.of(commitInfo, claim);
    const at = storableTime(facts.timestamp);
    for (const source of found.sources)
      derivations.push({ ...source, target: reader.target, targetVersion: version, at, job });
    if (found.sources.length === 0) plain.push({ facts, at, job });
    const notes = [...earlier, ...found.notes];
    rows.push({
      version,
      at: +at,
      adds,
      job,
      info,
      changes,
      notes: notes.length > 0 ? JSON.stringify(notes) : null,
    });
  }
  return { derivations, rows, plain };
}

/** An in-commit timestamp can be any number. */
function storableTime(time: Date): Date {
  return time.getTime() >= 0 && time.getUTCFullYear() <= 9999 ? time : new Date(0);
}

async function fieldsAt({ snapshot }: LogUpdate, version: number): Promise<readonly Field[] | null> {
  try {
    return (await snapshot.table.snapshot({ version })).fields;
  } catch (error) {
    if (hasCode(error, 'VERSION_UNAVAILABLE', 'TABLE_DAMAGED', 'UNSUPPORTED_FEATURE')) return null;
    throw error;
  }
}
