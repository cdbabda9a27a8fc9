import { Injectable } from '@nestjs/common';
import type { AuditChange, Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { labelOf, privilegesOn, type Subject, type TagCondition } from '#lib/policy';
import { formatName, type Name, type Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { notFound, requirePrivilegeOrManage } from '../access/refusals.js';
import { blaming, runsOf, type Blame, type Save } from '../batch.js';
import { findEach } from '../namespace/find-each.js';
import { SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import { holdsTables, ReachGuard } from '../policies/reach-guard.js';
import { columnIdsIn } from '../tables/column-finder.js';
import { LogMirror } from '../tables/log-mirror.js';
import { TableStore } from '../tables/table-store.js';
import { TagBatch } from './tag-batch.js';
import { TagAdmission } from './tag-admission.js';
import type { TagEdit } from './tag-edit.js';
import { TagHooks, type ColumnTagChange } from './tag-hooks.js';
import { TagWriter } from './tag-writer.js';
import { NO_COLUMN } from './tag.entities.js';

export interface TagChange {
  readonly target: Target;
  /** A column of the table, or a field nested in one. */
  readonly column?: Name | undefined;
  readonly set?: readonly TagCondition[] | undefined;
  readonly unset?: readonly string[] | undefined;
  /** Refuses to change the value of a tag that is set there. */
  readonly keepValues?: boolean | undefined;
  /** Leaves the tags of dropped columns that had the column's name. */
  readonly keepOnDropped?: boolean | undefined;
}

/** A change whose target has been found. */
interface Located extends TagChange {
  readonly index: number;
  readonly access: StoredAccess;
}

/** Puts tags on securables and columns, and takes them off. */
@Injectable()
export class Tags {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly admission: TagAdmission,
    private readonly mirror: LogMirror,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly reach: ReachGuard,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
  ) {}

  /** Resolves to warnings. Inside a transaction, `refreshLog` must be false. */
  async change(caller: Caller, change: TagChange, { refreshLog = true } = {}): Promise<string[]> {
    const { target, column, set = [] } = change;
    requireTaggable(change);
    if (refreshLog && column && set.length > 0)
      await this.mirror.refreshVisible(caller, actionOf(change), target);
    return this.changeEach(caller, [change]);
  }

  /** All or nothing, in their order, and by the catalog's copy of each schema. */
  async changeEach(
    caller: Caller,
    changes: readonly TagChange[],
    { blame }: { blame?: Blame } = {},
  ): Promise<string[]> {
    const done = await this.gatekeeper.change(caller, actionOf(changes[0] ?? {}), async (subject) => {
      const located = await this.locate(subject, changes, blame);
      const warnings = await this.makeRuns(caller, subject, await this.independentRuns(located), blame);
      return { ids: new Set(located.map(({ access }) => access.securable.id)), warnings };
    });
    for (const id of done.ids) await this.reach.announce(caller, id);
    return done.warnings;
  }

  /**
   * The checks of `changeEach`, for a read: nothing that they saw may change before the save, and every key must be
   * defined. The caller does the work of the ReachGuard's listeners.
   */
  async prepare(
    caller: Caller,
    subject: Subject,
    changes: readonly TagChange[],
    { blame }: { blame?: Blame } = {},
  ): Promise<Save> {
    const located = await this.locate(subject, changes, blame);
    const [first = []] = await this.independentRuns(located);
    const saveFirst = await this.prepareRun(caller, subject, first, blame);
    return async () => {
      // Lineage can grow without a new revision.
      const runs = await this.independentRuns(located);
      if (runs[0]?.length !== first.length) return this.makeRuns(caller, subject, runs, blame);
      return [...(await saveFirst()), ...(await this.makeRuns(caller, subject, runs.slice(1), blame))];
    };
  }

  private async locate(subject: Subject, changes: readonly TagChange[], blame?: Blame): Promise<Located[]> {
    const found = await findEach(
      this.database,
      this.securables,
      changes.map(({ target }) => target),
    );
    const securables = new Set(changes.flatMap(({ target }) => found(target) ?? []));
    const accesses = new Map<StoredSecurable | undefined, StoredAccess>();
    for (const access of await this.authorizer.accessToEach(subject, [...securables]))
      accesses.set(access.securable, access);
    const located: Located[] = [];
    for (const [index, change] of changes.entries()) {
      await blaming(blame, index, async () => {
        const { target } = change;
        requireTaggable(change);
        const access =
          accesses.get(found(target)) ??
          (await this.authorizer.see(subject, target, { orView: !change.column }));
        if (!access.manages && !access.visible) throw notFound(target, access.securable);
        requirePrivilegeOrManage(access, 'APPLY TAG');
        located.push({ ...change, index, access });
      });
    }
    return located;
  }

  /** A change waits for the next run if a tag of this one could reach it: from a container, or along lineage. */
  private async independentRuns(changes: readonly Located[]): Promise<(readonly Located[])[]> {
    if (changes.length === 1) return [changes];
    const rows = await this.database.query<{ id: string; isSource: boolean; isCopy: boolean }>(
      `SELECT id, EXISTS (SELECT FROM lineage_edges WHERE source_id = given.id AND columns <> '[]') AS "isSource",
         EXISTS (SELECT FROM lineage_edges WHERE target_id = given.id AND columns <> '[]') AS "isCopy"
       FROM unnest($1::uuid[]) AS given (id)`,
      [[...new Set(changes.flatMap(({ column, access }) => (column ? access.securable.id : [])))]],
    );
    const lineage = new Map(rows.map((row) => [row.id, row]));
    return runsOf(changes, () => {
      const sources = new Set<string>();
      let isClosed = false;
      return ({ column, access: { securable } }) => {
        const { isSource, isCopy } = (column && lineage.get(securable.id)) ?? {};
        if (isSource) sources.add(securable.id);
        isClosed ||= holdsTables(securable);
        return !isClosed && !(isCopy && sources.size > Number(isSource));
      };
    });
  }

  /** Resolves to warnings. */
  private async makeRuns(
    caller: Caller,
    subject: Subject,
    runs: readonly (readonly Located[])[],
    blame?: Blame,
  ): Promise<string[]> {
    const warnings: string[] = [];
    for (const run of runs) {
      const save = await this.prepareRun(caller, subject, run, blame);
      warnings.push(...(await save()));
    }
    return warnings;
  }

  private async prepareRun(
    caller: Caller,
    subject: Subject,
    changes: readonly Located[],
    blame?: Blame,
  ): Promise<Save> {
    const batch = await TagBatch.load(
      this.database,
      changes.map(({ access }) => access.securable.id),
    );
    const withColumns = new Map(
      changes.flatMap(({ column, access }) => (column ? [[access.securable.id, access]] : [])),
    );
    const tables = new Map(
      (await this.tables.getEach([...withColumns.values()].map(({ securable }) => securable))).map(
        (table) => {
          const { id } = table.securable;
          return [id, { policies: table.policies, idsOf: columnIdsIn(withColumns.get(id)!, table) }];
        },
      ),
    );

    const edits: TagEdit[] = [];
    const records: AuditChange[] = [];
    const columnChanges: ColumnTagChange[] = [];
    const warnings: string[] = [];
    for (const change of changes) {
      const {
        index,
        access: { securable },
        column,
        set = [],
        unset = [],
        keepOnDropped,
        keepValues,
      } = change;
      await blaming(blame, index, async () => {
        const table = tables.get(securable.id);
        // Taking a tag off a name also takes it off dropped columns of that name, which nothing else can reach.
        const columnIds = column
          ? table!.idsOf(column, { dropped: set.length === 0 && !keepOnDropped })
          : ([NO_COLUMN] as const);
        const before = batch.tagsOn(securable.id, columnIds);
        const removedKeys = unset.map((key) => key.toLowerCase());
        const differences = columnIds.flatMap((id) =>
          removedKeys.map((key) => batch.put(securable.id, id, key)),
        );
        for (const pair of set) {
          // The value that is being replaced is no reason to refuse its right spelling.
          const replaced = batch.put(securable.id, columnIds[0], pair.key.toLowerCase());
          const { key, value } = await this.admission.admit(caller, pair, 'set', batch.inUse);
          if (keepValues && replaced.before !== undefined && replaced.before !== value) throw alreadySet(key);
          differences.push({ ...batch.put(securable.id, columnIds[0], key, value), before: replaced.before });
        }
        const after = batch.tagsOn(securable.id, columnIds);

        edits.push({ index, securable, policies: table?.policies ?? [], differences });
        if (column) columnChanges.push({ table: securable, columnIds, before, after });
        const where = column && { column: formatName(column) };
        records.push({
          action: actionOf(change),
          object: auditObjectOf(securable),
          before: { ...where, tags: before },
          after: { ...where, tags: after },
        });
        const place = where ? `column ${where.column}` : labelOf(securable);
        for (const key of removedKeys)
          if (!Object.hasOwn(before, key)) warnings.push(`The tag ${key} was not set on ${place}.`);
      });
    }
    return async () => {
      await new TagWriter(this.database, this.reach, subject, blame).write(edits);
      await this.audit.recordChanges(caller, records);
      for (const hook of columnChanges.length > 0 ? this.hooks.registered : [])
        warnings.push(...(await hook.columnsChanged(subject, columnChanges)));
      return warnings;
    };
  }
}

function alreadySet(key: string): WeirError {
  return new WeirError('ALREADY_EXISTS', `The tag ${key} is already set there, with another value`, {
    suggestion: 'Change it with ALTER … SET TAGS.',
  });
}

function actionOf({ set = [] }: Pick<TagChange, 'set'>): string {
  return set.length > 0 ? 'SET TAGS' : 'UNSET TAGS';
}

function requireTaggable({ target, column }: TagChange): void {
  if (privilegesOn(target.kind).includes('APPLY TAG') && (!column || target.kind === 'TABLE')) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    'Tags go on catalogs, schemas, tables, views, volumes and the columns of tables',
  );
}
