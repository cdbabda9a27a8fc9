import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { label } from '../datasets/dataset.js';
import { LineageVisibility, type LineageNode } from '../graph/visibility.js';
import { authorshipOf, claimOf } from '../harvest/commit-report.js';
import type { LineageEdgeEntity } from '../lineage.entities.js';
import type { RunState } from '../open-lineage/run-report.js';
import { SCAN_BATCH, visiblePage } from './visible-page.js';

/** Someone else's job, as commits and events name it. It is known to whoever may see one of its outputs. */
export interface PipelineJob {
  readonly name: string;
  readonly inputs: readonly LineageNode[];
  readonly outputs: readonly LineageNode[];
}

/** An OpenLineage run, or one commit that names the job. */
export interface PipelineRun {
  readonly runId: string | null;
  readonly state: RunState;
  readonly startedAt: Date;
  readonly endedAt: Date | null;
  readonly outputs: readonly LineageNode[];
  /** For a commit. */
  readonly version: number | null;
  readonly reportedBy: string | null;
}

type JobRow = { key: string; outputs: string[] };
type Job = PipelineJob & { key: string; outputIds: string[] };
type RunRow = Omit<PipelineRun, 'outputs'> & { outputs: string[]; info: string | null };

const ACTION = 'SHOW LINEAGE';
const jobsWhere = (condition: string): string => `
  SELECT job AS key, array_agg(node_id::text ORDER BY node_id) AS outputs FROM lineage_writers
  WHERE ${condition} GROUP BY job ORDER BY job LIMIT ${SCAN_BATCH}`;

const RUNS = `
  SELECT nullif(name, '') AS "runId", state, started_at AS "startedAt", ended_at AS "endedAt", output_ids::text[] AS outputs,
    NULL::float8 AS version, reported_by AS "reportedBy", NULL AS info
  FROM lineage_runs WHERE job = $1 AND output_ids && $2::uuid[]
  UNION ALL
  SELECT NULL, 'COMPLETE', at, at, ARRAY[table_id::text], version, NULL, info
  FROM harvested_commits WHERE job = $1 AND table_id = ANY($2::uuid[])
  ORDER BY "startedAt" DESC, version DESC, outputs, "runId" LIMIT $3 OFFSET $4`;

@Injectable()
export class PipelineJobs {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly visibility: LineageVisibility,
  ) {}

  list(caller: Caller, page: PageRequest): Promise<Page<PipelineJob>> {
    return this.gatekeeper.read(caller, ACTION, (subject) =>
      visiblePage(
        page,
        (key) => this.database.query<JobRow>(jobsWhere('job > $1'), [key]),
        (rows) => this.visibleOf(subject, rows),
      ),
    );
  }

  get(caller: Caller, name: string): Promise<PipelineJob> {
    return this.gatekeeper.read(caller, ACTION, (subject) => this.find(subject, name));
  }

  /** Newest first. */
  runs(caller: Caller, name: string, page: PageRequest): Promise<Page<PipelineRun>> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const { limit, after = '0' } = pageBounds(page);
      if (!/^\d{1,9}$/.test(after))
        throw new WeirError('INVALID_ARGUMENT', "The cursor is not one of a job's runs");
      const job = await this.find(subject, name);
      const rows = await this.database.query<RunRow>(RUNS, [job.name, job.outputIds, limit + 1, after]);
      const visible = await this.visibility.of(
        subject,
        rows.flatMap(({ outputs }) => outputs),
      );
      const runs = rows.map(({ info, ...row }, index) => {
        const commitInfo = JSON.parse(info ?? '{}');
        const runId = row.runId ?? authorshipOf(commitInfo, claimOf(commitInfo)).run ?? null;
        return {
          ...row,
          runId,
          outputs: row.outputs.map((id) => visible.node(id)),
          place: Number(after) + index + 1,
        };
      });
      return toPage(runs, limit, ({ place }) => String(place));
    });
  }

  private async find(subject: Subject, name: string): Promise<Job> {
    const [job] = await this.visibleOf(
      subject,
      await this.database.query(jobsWhere('job = $1'), [label(name)]),
    );
    if (job) return job;
    throw new WeirError(
      'NOT_FOUND',
      `The job ${label(name)} is not known, or you may not see what it writes`,
    );
  }

  private async visibleOf(subject: Subject, rows: readonly JobRow[]): Promise<Job[]> {
    const outputIds = rows.flatMap(({ outputs }) => outputs);
    const edges = await this.database.query<
      Pick<LineageEdgeEntity, 'sourceId' | 'targetId'> & { job: string }
    >(
      `SELECT DISTINCT job, source_id AS "sourceId", target_id AS "targetId" FROM lineage_edges
       WHERE target_id = ANY($1::uuid[]) AND job = ANY($2) ORDER BY source_id`,
      [outputIds, rows.map(({ key }) => key)],
    );
    const visible = await this.visibility.of(subject, [
      ...outputIds,
      ...edges.map(({ sourceId }) => sourceId),
    ]);
    const inputs = new Map(rows.map(({ key }) => [key, new Set<string>()]));
    for (const { job, sourceId, targetId } of edges)
      if (visible.sees(targetId)) inputs.get(job)?.add(sourceId);
    return rows.flatMap(({ key, outputs }) => {
      const seen = outputs.filter((id) => visible.sees(id));
      const nodes = (ids: Iterable<string>): LineageNode[] => [...ids].map((id) => visible.node(id));
      return seen.length > 0
        ? { key, name: key, outputIds: seen, outputs: nodes(seen), inputs: nodes(inputs.get(key) ?? []) }
        : [];
    });
  }
}
