import { Injectable, Logger } from '@nestjs/common';
import type { RegisteredTable } from '#lib/catalog';
import { Lake, LogMirror } from '#lib/catalog/internal';
import { oldestReadableVersion, type HealthFinding, type Snapshot } from '#lib/core';
import { messageOf, WeirError } from '#lib/errors';
import { Database } from '#lib/store/internal';
import { Forecasts, type Forecast, type Reclaimable } from './forecasts.js';
import { TableSurveyEntity } from './table-survey.entity.js';

export interface Figures extends Reclaimable {
  /** Null where even the latest lacks a file. */
  readonly oldestReadableVersion: number | null;
}

export interface StoredFinding {
  readonly kind: HealthFinding['kind'];
  readonly message: string;
  /** The message without its remedy. Release 0.1.0 stored none. */
  readonly problem?: string;
}

/** What only a look at a table's storage can tell. It checks no access. */
@Injectable()
export class Surveys {
  constructor(
    private readonly database: Database,
    private readonly lake: Lake,
    private readonly mirror: LogMirror,
    private readonly forecasts: Forecasts,
  ) {}

  async measure(table: RegisteredTable, snapshot: Snapshot): Promise<Figures & Forecast> {
    const oldest = await oldestReadableVersion(
      snapshot,
      table.sources.map(({ location }) => location),
    );
    return { oldestReadableVersion: oldest ?? null, ...(await this.forecasts.of(table, snapshot)) };
  }

  /** As of the latest enforcement. */
  async stored(tableId: string): Promise<Figures | undefined> {
    return (await this.database.repository(TableSurveyEntity).findOneBy({ tableId }))?.figures ?? undefined;
  }

  /** Keeps what another's check has found, beside the figures of the latest survey. */
  record(table: RegisteredTable, findings: readonly HealthFinding[]): Promise<void> {
    return this.store(table, summarized(findings, table));
  }

  /** The ids of those among the tables, or among all, whose latest check found more than neglect. */
  async damaged(ids: readonly string[] | null): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>(
      `SELECT table_id AS id FROM table_surveys WHERE ($1::uuid[] IS NULL OR table_id = ANY($1))
         AND EXISTS (SELECT FROM json_array_elements(findings) found WHERE found ->> 'kind' <> ALL($2))`,
      [ids, NEGLECT],
    );
    return rows.map(({ id }) => id);
  }

  /** Never fails: a table that cannot be read gets a finding that says so. */
  async renew(table: RegisteredTable): Promise<void> {
    const findings = await this.lake
      .table(table.location)
      .check()
      .then(
        (report) => summarized(report.findings, table),
        (error: unknown): StoredFinding[] => [
          {
            kind: 'unreadable-table',
            message: `The table cannot be checked: ${error instanceof WeirError ? error.code : 'INTERNAL'}.`,
          },
        ],
      );
    const figures = await this.mirror
      .latest(table)
      .then((snapshot) => this.measure(table, snapshot))
      .catch(() => null);
    await this.store(table, findings, figures);
  }

  /** Without figures, the stored ones stay. */
  private async store(
    table: RegisteredTable,
    findings: StoredFinding[],
    figures?: Figures | null,
  ): Promise<void> {
    await this.database
      .query(
        `INSERT INTO table_surveys (table_id, figures, findings) SELECT id, $2, $3 FROM securables WHERE id = $1
         ON CONFLICT (table_id) DO UPDATE SET findings = excluded.findings
           ${figures === undefined ? '' : ', figures = excluded.figures'}`,
        [table.securable.id, JSON.stringify(figures), JSON.stringify(findings)],
      )
      .catch((error: unknown) =>
        new Logger('Retention').warn(`A survey was not stored: ${messageOf(error)}`),
      );
  }
}

const NEGLECT: readonly HealthFinding['kind'][] = ['small-files', 'overdue-checkpoint'];

/** The messages of other kinds are kept from stewards, who may be restricted. */
const NAMING_NO_FILE = new Set<HealthFinding['kind']>([
  'log-gap',
  'missing-feature',
  'conflicting-property',
  'wrong-commit-time',
  'small-files',
  'overdue-checkpoint',
]);

function summarized(findings: readonly HealthFinding[], { sources }: RegisteredTable): StoredFinding[] {
  const kinds = new Set(findings.map(({ kind }) => kind));
  return [...kinds].flatMap((kind) => {
    const all = findings.filter((finding) => finding.kind === kind);
    const { message, remedy, severity } = all[0]!;
    if (kind === 'outside-file' && severity === 'warning' && sources.length > 0) return [];
    const isPlain = all.length === 1 && NAMING_NO_FILE.has(kind);
    const summary = `${all.length} finding(s) of the kind ${kind}, which \`weir table check\` lists.`;
    const count = `The latest health check found ${all.length === 1 ? 'one such problem' : `${all.length} such problems`}.`;
    return { kind, message: `${isPlain ? message : summary} ${remedy}`, problem: isPlain ? message : count };
  });
}
