import { Injectable, Logger } from '@nestjs/common';
import { Any } from 'typeorm';
import type { Finding, StoredSecurable } from '#lib/catalog';
import {
  Authorizer,
  CommitChecks,
  FindingSources,
  SecurableEntity,
  SecurableStore,
  TableWrites,
  describeReplacement,
} from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { isUnder, type Securable, type Subject } from '#lib/policy';
import { Database, Jobs } from '#lib/store/internal';
import { FailedWrites } from './failed-writes.js';

/** Looks after Weir's recent writes: reports commits that were replaced, and deletes the files of dead writers. */
@Injectable()
export class WriteWatch {
  constructor(
    private readonly database: Database,
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
    private readonly writes: TableWrites,
    private readonly commits: CommitChecks,
    private readonly failedWrites: FailedWrites,
    findings: FindingSources,
    jobs: Jobs,
  ) {
    jobs.define('CHECK WRITES', { schedule: '*/5 * * * *', run: (_, { signal }) => this.checkDue(signal) });
    findings.registered.push({
      prepare: (subject, scope) => this.checkManaged(subject, scope),
      find: (subject, scope) => this.findings(subject, scope),
    });
  }

  async checkDue(signal?: AbortSignal): Promise<void> {
    for (const location of await this.writes.locations({ dueOnly: true })) {
      signal?.throwIfAborted();
      await this.tolerating(async () => {
        const { committed, failed } = await this.writes.endedAt(location);
        await this.commits.check(location);
        await this.writes.forget(committed);
        if (failed.length > 0) await this.failedWrites.sweep(location, failed, signal);
      });
    }
    await this.writes.forgetOld();
  }

  private async checkManaged(subject: Subject, scope: Securable | undefined): Promise<void> {
    const locations = await this.writes.locations();
    const tables = await this.database.read(() => this.managedAt(subject, scope, locations));
    for (const location of tables.keys()) await this.tolerating(() => this.commits.check(location));
  }

  private async findings(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    const replaced = await this.writes.replaced();
    const tables = await this.managedAt(
      subject,
      scope,
      replaced.map(({ location }) => location),
    );
    return replaced.flatMap((commit): Finding[] => {
      const table = tables.get(commit.location);
      if (!table) return [];
      const message = `${describeReplacement(commit)} Make that writer use conditional writes, or keep it from writing while Weir does.`;
      const object = { kind: table.kind, fullName: table.fullName };
      return [{ kind: 'COMMIT_REPLACED', object, policies: [], column: null, message }];
    });
  }

  /** By location. */
  private async managedAt(
    subject: Subject,
    scope: Securable | undefined,
    locations: readonly string[],
  ): Promise<Map<string, StoredSecurable>> {
    const ids = await this.database.distinct(SecurableEntity, 'id', {
      kind: 'TABLE',
      location: Any(locations),
    });
    const tables = await this.securables.byIds(ids);
    const inScope = tables.filter((table) => !scope || isUnder(table, scope.id));
    const managed = (await this.authorizer.accessToEach(subject, inScope)).filter(({ manages }) => manages);
    return new Map(managed.map(({ securable }) => [securable.location!, securable]));
  }

  /** One table's trouble does not stop the others, and the next run comes back to it. */
  private async tolerating(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => {
      if (!(error instanceof WeirError)) throw error;
      new Logger('Retention').warn(`A table's recent writes could not be checked: ${error.code}`);
    });
  }
}
