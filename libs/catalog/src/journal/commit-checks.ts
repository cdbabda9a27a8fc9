import { Injectable } from '@nestjs/common';
import { JOB_ACTOR } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { checkCommits } from '#lib/core';
import { hasCode } from '#lib/errors';
import { Database } from '#lib/store/internal';
import { Lake } from '../locations/lake.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import { type RecordedCommit, TableWrites } from './table-writes.js';

/** Finds commits of Weir's that another writer has overwritten. It checks no access. */
@Injectable()
export class CommitChecks {
  /** Each undoes what rested on a replaced commit. It may hear of one twice. */
  readonly listeners = new Set<(commit: RecordedCommit) => Promise<void>>();

  constructor(
    private readonly database: Database,
    private readonly lake: Lake,
    private readonly securables: SecurableStore,
    private readonly writes: TableWrites,
    private readonly audit: AuditTrail,
  ) {}

  /** Resolves to the commits that it newly found replaced. It reads the log, so no transaction may be open. */
  async check(location: string): Promise<RecordedCommit[]> {
    const commits = await this.writes.commitsAt(location);
    if (commits.length === 0) return [];
    const statuses = await checkCommits(this.lake.table(location), commits);
    const [missing, cleanedUp]: [RecordedCommit[], string[]] = [[], []];
    for (const [index, commit] of commits.entries()) {
      const status = statuses[index]!;
      if (typeof status === 'object') {
        if (status.mark !== commit.mark) await this.writes.mark(commit.id, 'COMMITTED', status.mark);
      } else if (commit.state === 'COMMITTED') {
        if (status === 'replaced') missing.push(commit);
        else cleanedUp.push(commit.id);
      }
    }
    await this.writes.forget(cleanedUp);
    if (missing.length === 0) return [];

    this.lake.house.forgetSnapshots(location);
    const deltaId = await this.deltaIdAt(location);
    const replaced = missing.filter((commit) => commit.deltaId === deltaId);
    await this.writes.forget(missing.filter((commit) => commit.deltaId !== deltaId).map(({ id }) => id));
    for (const commit of replaced) await this.report(commit);
    return replaced;
  }

  /** It differs where the table was deleted, or made anew. */
  private async deltaIdAt(location: string): Promise<string | undefined> {
    try {
      return JSON.stringify((await this.lake.table(location).snapshot()).id);
    } catch (error) {
      if (hasCode(error, 'PATH_NOT_FOUND', 'NOT_A_DELTA_TABLE')) return undefined;
      throw error;
    }
  }

  private async report(commit: RecordedCommit): Promise<void> {
    for (const listener of this.listeners) await listener(commit);
    const [table] = await this.database.read(() => this.securables.containing(commit.location, ['TABLE']));
    await this.database.transaction(async () => {
      await this.writes.mark(commit.id, 'REPLACED');
      await this.audit.record(JOB_ACTOR, {
        action: 'CHECK COMMIT',
        object: table && auditObjectOf(table),
        outcome: 'FAILED',
        reason: describeReplacement(commit),
      });
    });
  }
}

export function describeReplacement({ version, operation }: RecordedCommit): string {
  return `Another writer replaced version ${version}, which Weir had committed for ${operation}, so one of the two writes is lost.`;
}
