import { Injectable, type OnModuleInit } from '@nestjs/common';
import { JOB_ACTOR } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, type StoredSecurable, type ViewDefinition } from '#lib/catalog';
import { Authorizer, SecurableStore, ViewStore } from '#lib/catalog/internal';
import { hasCode, WeirError } from '#lib/errors';
import { formatName } from '#lib/expr';
import { Directory } from '#lib/identity/internal';
import { pathOf, type Subject } from '#lib/policy';
import { mentionsIn } from '#lib/query';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { LineageEdgeEntity, ViewUpgradeEntity } from '../lineage.entities.js';
import { parseView, ViewChecker, type RunnableView } from './view-checker.js';

/** The audit record of the statement that gave a view its text. */
interface Authorship {
  readonly seq: string;
  readonly time: Date;
  readonly principalId: string;
}

/** They go into the audit trail, so they quote nothing of the view's text. */
const REASONS = {
  unrunnable: 'Weir cannot run its query',
  quotes: 'its text has double quotes, which mean a string to Weir and a name to some engines',
  noAuthor: 'whoever wrote its text is unknown, dropped or disabled',
  movedSource: 'a source was renamed, dropped or recreated since its text was written, or is not certain',
  owner: 'its owner may not read every source',
  author: 'whoever wrote its text may not read every source',
  columns: 'its columns have changed since its text was written',
};

/**
 * Makes readable the views that release 0.1.0 stored for engines, once, before any request is served. Their authors
 * needed no SELECT then, and could write into a view of a more privileged owner. So one becomes readable only if its
 * author could write it today, and it certainly means what it meant.
 */
@Injectable()
export class ViewUpgrade implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly views: ViewStore,
    private readonly checker: ViewChecker,
    private readonly audit: AuditTrail,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!(await this.database.repository(ViewUpgradeEntity).exists())) return;
    await this.database.change(async () => {
      // Another replica may have got there first.
      const due = new Set((await this.database.repository(ViewUpgradeEntity).find()).map(({ id }) => id));
      await this.database.repository(ViewUpgradeEntity).deleteAll();
      for (const id of due) await this.upgrade(id, due);
    });
  }

  /** The views that it reads go first. */
  private async upgrade(id: string, due: Set<string>): Promise<void> {
    if (!due.delete(id)) return;
    const edges = await this.database
      .repository(LineageEdgeEntity)
      .findBy({ targetId: id, evidence: 'WEIR' });
    const sourceIds = [...new Set(edges.map(({ sourceId }) => sourceId))];
    for (const sourceId of sourceIds) await this.upgrade(sourceId, due);

    const [securable, view] = [(await this.securables.byId(id))!, await this.views.get(id)];
    const outcome = await this.checked(securable, view, sourceIds).catch((error: unknown) => {
      if (error instanceof WeirError) return REASONS.unrunnable;
      throw error;
    });
    if (typeof outcome !== 'string') {
      const fields = outcome.fields.map((field, place) => ({ ...field, name: view.fields[place]!.name }));
      const selected = outcome.fields.map(({ name }) => name);
      await this.views.save({
        id,
        sql: view.sql,
        sources: outcome.sources,
        fields,
        selected,
        functions: null,
      });
    }
    await this.audit.recordChange(JOB_ACTOR, {
      action: 'UPGRADE VIEW',
      object: auditObjectOf(securable),
      after: typeof outcome === 'string' ? { readable: false, reason: outcome } : { readable: true },
    });
  }

  /** Or the reason why it stays unreadable. `sourceIds` are what its lineage recorded when the text was written. */
  private async checked(
    securable: StoredSecurable,
    view: ViewDefinition,
    sourceIds: readonly string[],
  ): Promise<RunnableView | string> {
    const query = parseView(view.sql);
    if ('reason' in query) return REASONS.unrunnable;
    // Release 0.1.0 traced "dept" as a column. As a string, WHERE "dept" <> 'hr' would keep every row.
    if (view.sql.includes('"')) return REASONS.quotes;
    const written = await this.authorshipOf(view.id);
    const [author] = written ? await this.directory.subjects([written.principalId]) : [];
    if (!written || !author?.active) return REASONS.noAuthor;

    const sources = await this.securables.byIds(sourceIds);
    const named = (name: Name): StoredSecurable[] =>
      sources.filter(({ fullName }) => `.${fullName}`.endsWith(`.${formatName(name).toLowerCase()}`));
    const isCertain =
      sources.length === sourceIds.length &&
      mentionsIn(query).every(([{ name }]) => named(name).length === 1) &&
      !(await this.movedSince(written, sources));
    if (!isCertain) return REASONS.movedSource;
    if (!(await this.readsAll(await this.directory.subject(securable.ownerId), sources)))
      return REASONS.owner;
    if (!(await this.readsAll(author, sources))) return REASONS.author;

    const checked = await this.checker.check(query, (name) =>
      this.authorizer.accessTo(author, named(name)[0]!),
    );
    if ('reason' in checked) return REASONS.unrunnable;
    return hasSameColumns(view, checked) ? checked : REASONS.columns;
  }

  private async authorshipOf(viewId: string): Promise<Authorship | undefined> {
    const [latest] = await this.database.query<Authorship>(
      `SELECT seq, time, principal_id AS "principalId" FROM audit_records
       WHERE object_id = $1 AND start_id IS NULL AND outcome = 'ALLOWED' AND action IN ('CREATE VIEW', 'REPLACE VIEW')
       ORDER BY seq DESC LIMIT 1`,
      [viewId],
    );
    return latest?.principalId ? latest : undefined;
  }

  /** Two tables may have swapped names, and lineage passes from a dropped table to its files' next registration. */
  private async movedSince({ seq, time }: Authorship, sources: readonly StoredSecurable[]): Promise<boolean> {
    if (sources.some(({ createdAt }) => createdAt > time)) return true;
    const renames = await this.database.query(
      `SELECT seq FROM audit_records WHERE object_id = ANY($1) AND start_id IS NULL AND seq > $2 AND outcome = 'ALLOWED'
         AND action IN ('RENAME CATALOG', 'RENAME SCHEMA', 'RENAME TABLE', 'RENAME VIEW') LIMIT 1`,
      [sources.flatMap((source) => pathOf(source).map(({ id }) => id)), seq],
    );
    return renames.length > 0;
  }

  private async readsAll(subject: Subject, sources: readonly StoredSecurable[]): Promise<boolean> {
    try {
      for (const access of await this.authorizer.accessToEach(subject, sources))
        await this.checker.requireReadable(access);
      return true;
    } catch (error) {
      if (hasCode(error, 'PERMISSION_DENIED')) return false;
      throw error;
    }
  }
}

/** Under names of the view's own, only a query without `*` is sure to give the columns that it gave. */
function hasSameColumns({ sql, fields }: ViewDefinition, checked: RunnableView): boolean {
  if (fields.length !== checked.fields.length) return false;
  if (!sql.replaceAll(/count\s*\(\s*\*\s*\)/gi, '').includes('*')) return true;
  return fields.every(({ name }, place) =>
    [`_c${place}`, checked.fields[place]!.name.toLowerCase()].includes(name.toLowerCase()),
  );
}
