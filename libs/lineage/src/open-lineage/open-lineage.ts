import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  Authorizer,
  denied,
  LogMirror,
  requireManage,
  requirePrivilege,
  TableStore,
  type RegisteredTable,
} from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store';
import { idOf, label, type Dataset } from '../datasets/dataset.js';
import { Datasets, type Resolve } from '../datasets/datasets.js';
import { linksBetween, type Derivation, type NamedLink } from '../edges/edge.js';
import { EdgeStore, type Recording } from '../edges/edge-store.js';
import { parseEvent } from './event.js';
import { hasWritten, merged, reportOf, type RunReport } from './run-report.js';

const ACTION = 'REPORT LINEAGE';

interface Run {
  /** Includes the sender, so that nobody can alter another principal's run. */
  readonly id: string;
  readonly job: string;
  readonly name: string;
  readonly reportedBy: string;
}

/** Takes OpenLineage events, in any order and any number of times. */
@Injectable()
export class OpenLineage {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly datasets: Datasets,
    private readonly edges: EdgeStore,
  ) {}

  async receive(caller: Caller, body: unknown): Promise<void> {
    const event = parseEvent(body);
    if (!event) return;
    const [job, name] = [label(`${event.job.namespace}/${event.job.name}`), label(event.run?.runId ?? '')];
    const run = { id: idOf(caller.principalId, job, name), job, name, reportedBy: caller.principalName };
    const news = reportOf(event);
    await this.gatekeeper.attempt(caller, ACTION, async () => {
      const { subject, tables } = await this.gatekeeper.read(caller, ACTION, async (sender) => {
        const outputs = await this.outputsOf(sender, merged(news, news), this.datasets.resolver());
        return { subject: sender, tables: await this.tables.byIds(outputs.map(({ id }) => id)) };
      });
      if (hasWritten(news)) for (const table of tables) await this.refresh(table);
      await this.edges.record((resolve) => this.prepare(subject, run, news, resolve));
    });
  }

  /** The run may have added the very columns that it reports. If the log cannot be read, the known ones must do. */
  private async refresh(table: RegisteredTable): Promise<void> {
    await this.mirror.latest(table).catch((error: unknown) => {
      if (!(error instanceof WeirError)) throw error;
    });
  }

  private async prepare(subject: Subject, run: Run, news: RunReport, resolve: Resolve): Promise<Recording> {
    const [stored] = await this.database.query<{ report: RunReport }>(
      `INSERT INTO lineage_runs AS run VALUES ($1, $2, $3, $4, 'OTHER', now(), NULL, '{}', $5)
       ON CONFLICT (id) DO UPDATE SET job = run.job RETURNING report`,
      [run.id, run.job, run.name, run.reportedBy, JSON.stringify(news)],
    );
    const report = merged(stored?.report ?? news, news);
    const outputIds = [...new Set((await this.outputsOf(subject, report, resolve)).map(({ id }) => id))];
    const derivations = hasWritten(report) ? await derive(run, report, resolve) : [];
    const ended = ['COMPLETE', 'FAIL', 'ABORT'].includes(report.state);
    const alongside = async (): Promise<void> => {
      await this.edges.forgetRun(run.id, derivations);
      await this.edges.saveWriters(outputIds, [run.job]);
      await this.database.query(
        'UPDATE lineage_runs SET state = $2, started_at = $3, ended_at = $4, output_ids = $5, report = $6 WHERE id = $1',
        [
          run.id,
          report.state,
          new Date(report.firstAt),
          ended ? new Date(report.stateAt) : null,
          outputIds,
          JSON.stringify(report),
        ],
      );
    };
    return { derivations, alongside };
  }

  private async outputsOf(subject: Subject, { outputs }: RunReport, resolve: Resolve): Promise<Dataset[]> {
    const datasets: Dataset[] = [];
    for (const { address } of Object.values(outputs)) datasets.push(await resolve(address));
    for (const access of await this.authorizer.accessToEach(
      subject,
      datasets.flatMap(({ securable }) => securable ?? []),
    )) {
      if (!access.visible)
        throw denied(access.securable, `${subject.name} may not report lineage for one of the outputs`);
      if (access.securable.kind === 'VIEW') requireManage(access, 'to report its lineage');
      else requirePrivilege(access, 'MODIFY');
    }
    return datasets;
  }
}

/** A dot may be part of a name, or lead into a struct. */
const pathIn = ({ columns }: Dataset, field: string): Name =>
  columns?.byPath([field]) ? [field] : field.split('.');

async function derive(
  { id: runId, job, reportedBy }: Run,
  report: RunReport,
  resolve: Resolve,
): Promise<Derivation[]> {
  const linksOf = new Map<string, RunReport['links'][number][]>();
  for (const link of report.links)
    if (!linksOf.get(link[0] + link[2])?.push(link)) linksOf.set(link[0] + link[2], [link]);
  const derivations: Derivation[] = [];
  for (const [outputKey, output] of Object.entries(report.outputs)) {
    for (const [inputKey, input] of Object.entries(report.inputs)) {
      const [source, target] = [await resolve(input.address), await resolve(output.address)];
      const named = (linksOf.get(inputKey + outputKey) ?? []).map(([, from, , to, use]): NamedLink => ({
        source: pathIn(source, from),
        target: to === null ? null : pathIn(target, to),
        use,
      }));
      derivations.push({
        source,
        target,
        evidence: 'OPENLINEAGE',
        columns: linksBetween(source, target, named),
        at: new Date(report.stateAt),
        sourceVersion: input.version?.number,
        targetVersion: output.version?.number,
        job,
        runId,
        reportedBy,
      });
    }
  }
  return derivations;
}
