import { Injectable, Logger } from '@nestjs/common';
import { Lake, LogMirror, type RegisteredTable } from '#lib/catalog';
import { oldestReadableVersion, planVacuum, totalOf, type HealthFinding, type Snapshot } from '#lib/core';
import { messageOf, WeirError } from '#lib/errors';
import { Database } from '#lib/store';
import { Protections } from '../protection/protections.js';
import { CloneNeeds } from '../removal/clone-needs.js';
import { Remover } from '../removal/remover.js';

export interface Figures {
  /** Null where even the latest lacks a file. */
  readonly oldestReadableVersion: number | null;
  readonly reclaimableFiles: number;
  readonly reclaimableBytes: number;
  /** Why nothing can be reclaimed. */
  readonly problem: string | null;
}

export interface StoredFinding {
  readonly kind: HealthFinding['kind'];
  readonly message: string;
}

/** Stewards may be restricted, and the names of files hold partition values. */
export function withoutPaths(error: unknown): string {
  if (error instanceof WeirError && !error.message.includes('/')) return error.message;
  return `It failed with ${error instanceof WeirError ? error.code : 'INTERNAL'}. The audit trail has the details.`;
}

/** What only a look at a table's storage can tell. It checks no access. */
@Injectable()
export class Surveys {
  constructor(
    private readonly database: Database,
    private readonly lake: Lake,
    private readonly mirror: LogMirror,
    private readonly protections: Protections,
    private readonly clones: CloneNeeds,
    private readonly remover: Remover,
  ) {}

  async measure(table: RegisteredTable, snapshot: Snapshot): Promise<Figures> {
    const oldest = await oldestReadableVersion(
      snapshot,
      table.sources.map(({ location }) => location),
    );
    const figures = { oldestReadableVersion: oldest ?? null, reclaimableFiles: 0, reclaimableBytes: 0 };
    try {
      await this.protections.requireNoHold(table.securable.id);
      const { floorMillis, borrowers } = await this.remover.footingOf(table.securable.id);
      const keep = await this.clones.of(table, new Date(), borrowers);
      const { files, bytes } = totalOf((await planVacuum(snapshot, { floorMillis, keep })).files);
      return { ...figures, reclaimableFiles: files, reclaimableBytes: bytes, problem: null };
    } catch (error) {
      if (!(error instanceof WeirError) || error.code === 'STORAGE_UNAVAILABLE') throw error;
      return { ...figures, problem: withoutPaths(error) };
    }
  }

  /** As of the latest enforcement. */
  async stored(tableId: string): Promise<Figures | undefined> {
    const sql = 'SELECT figures FROM table_surveys WHERE table_id = $1';
    return (await this.database.query<{ figures: Figures | null }>(sql, [tableId]))[0]?.figures ?? undefined;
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
    await this.database
      .query(
        `INSERT INTO table_surveys (table_id, figures, findings) SELECT id, $2, $3 FROM securables WHERE id = $1
         ON CONFLICT (table_id) DO UPDATE SET figures = excluded.figures, findings = excluded.findings`,
        [table.securable.id, JSON.stringify(figures), JSON.stringify(findings)],
      )
      .catch((error: unknown) =>
        new Logger('Retention').warn(`A survey was not stored: ${messageOf(error)}`),
      );
  }
}

function summarized(findings: readonly HealthFinding[], { sources }: RegisteredTable): StoredFinding[] {
  const kinds = new Set(findings.map(({ kind }) => kind));
  return [...kinds].flatMap((kind) => {
    const all = findings.filter((finding) => finding.kind === kind);
    const { message, remedy, url, severity } = all[0]!;
    if (kind === 'outside-file' && severity === 'warning' && sources.length > 0) return [];
    const isPlain = all.length === 1 && url === undefined && !message.includes('/');
    const summary = `${all.length} finding(s) of the kind ${kind}, which \`weir table check\` lists.`;
    return { kind, message: `${isPlain ? message : summary} ${remedy}` };
  });
}
