import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { effectiveTagsOf, findingsOn, type Subject } from '#lib/policy';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { TagAdmission } from '../tags/tag-admission.js';
import { TagAssignmentEntity } from '../tags/tag.entities.js';
import { DroppedProtections, type DroppedProtection } from './dropped-protections.js';
import type { Protection } from './protection.js';
import { ReturningPolicies } from './returning-policies.js';

/** Gives a table the tags, filters and masks that its files had when they were dropped. */
@Injectable()
export class ProtectionRestorer {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly dropped: DroppedProtections,
    private readonly policies: ReturningPolicies,
    private readonly tags: TagAdmission,
    private readonly audit: AuditTrail,
  ) {}

  /** Inside the change that gives the table its name. Resolves to warnings. */
  async restore(
    caller: Caller,
    subject: Subject,
    id: string,
    emptied?: readonly string[],
  ): Promise<string[]> {
    const {
      location,
      shape: { deltaId },
    } = await this.load(id);
    const from = await this.dropped.find(location, deltaId, emptied);
    await this.dropped.release(location, deltaId);
    if (!from) return [];

    await this.restoreColumns(id, from.protection);
    // A log elsewhere is anyone's, and does not get to borrow files by its id alone.
    if (from.location === location) await this.restoreSources(id, from.protection);
    const keys = await this.restoreTags(caller, await this.load(id), from);
    const returned = await this.policies.attach(caller, subject, await this.load(id), from);
    const outdated = await this.policies.closeOutdated(caller, await this.load(id));

    const table = await this.load(id);
    const { fullName } = table.securable;
    const back = [
      ...keys.map((key) => `tag ${key}`),
      ...returned.map(({ policy }) => `${policy.kind.toLowerCase()} ${policy.name}`),
    ];
    const what = from.deltaId === deltaId ? 'was dropped earlier' : 'lies in the folder of a dropped table';
    const ids = new Set(returned.map(({ policy }) => policy.id));
    return [
      ...(back.length > 0 ? [`${fullName} ${what}, and gets back: ${back.join(', ')}.`] : []),
      ...(from.protection.hadDenies && from.tableId !== id
        ? [`${fullName} had a DENY before it was dropped. Grants and denies do not come back.`]
        : []),
      ...returned.flatMap(({ notes }) => notes),
      ...outdated,
      ...findingsOn(table)
        .filter(({ policies }) => policies.some((policy) => ids.has(policy.id)))
        .map(({ message }) => message),
    ];
  }

  private async load(id: string): Promise<RegisteredTable> {
    const [table] = await this.tables.byIds([id]);
    if (!table) throw new Error(`The table ${id} is missing`);
    return table;
  }

  /** Columns that the log has lost count as dropped, so their tags and masks hold for old versions. */
  private async restoreColumns(id: string, { columns }: Protection): Promise<void> {
    const rows = columns.map(({ id, path, firstSeen, successorId }) => ({
      id,
      path,
      successorId,
      name: path.at(-1),
      ...firstSeen,
    }));
    await this.database.query(
      `INSERT INTO table_columns (table_id, column_id, path, name, dropped, first_delta_id, first_version)
       SELECT $1, id, path, name, true, "deltaId", version
       FROM jsonb_to_recordset($2) AS c(id text, path text[], name text, "deltaId" text, version bigint)
       ON CONFLICT (table_id, column_id) DO UPDATE SET first_version = excluded.first_version
       WHERE table_columns.first_delta_id = excluded.first_delta_id`,
      [id, JSON.stringify(rows)],
    );
    await this.database.query(
      `UPDATE table_columns SET successor_id = c."successorId" FROM jsonb_to_recordset($2) AS c(id text, "successorId" text)
       WHERE table_id = $1 AND column_id = c.id AND c."successorId" IS NOT NULL`,
      [id, JSON.stringify(rows)],
    );
  }

  /** A clone stays under its sources, even once it has rewritten every file that it borrowed. */
  private async restoreSources(id: string, { sourceLocations }: Protection): Promise<void> {
    await this.database.query(
      `UPDATE delta_tables SET source_ids = source_ids || ARRAY(
         SELECT id FROM securables WHERE kind = 'TABLE' AND location = ANY($2) AND id <> ALL(source_ids))
       WHERE id = $1`,
      [id, sourceLocations],
    );
  }

  /** Resolves to the keys that were set. */
  private async restoreTags(
    caller: Caller,
    table: RegisteredTable,
    from: DroppedProtection,
  ): Promise<string[]> {
    const { securable } = table;
    const effective = effectiveTagsOf(securable);
    const matched = new Set(from.protection.policies.flatMap(({ row }) => row.tagKeys));
    const keys = new Set<string>();
    for (const { tagId, ...tag } of from.protection.tags) {
      const column = table.columns.find(({ id }) => id === tag.columnId);
      const isSet = (key: string): boolean => {
        if (tag.securableId === from.tableId) return (column ?? securable).tags.has(key);
        // The container that set it has the last word on the value.
        return effective.some(
          (other) => other.key === key && (other.value === tag.value || other.setOn.id === tag.securableId),
        );
      };
      const today = (tagId && (await this.securables.byId(tagId))?.name) ?? tag.key;
      // The policies that come back know a renamed tag by its old key.
      for (const key of new Set(matched.has(tag.key) ? [today, tag.key] : [today])) {
        if (isSet(key)) continue;
        await this.tags.admit(caller, { key, value: null }, 'match');
        await this.database
          .repository(TagAssignmentEntity)
          .upsert({ ...tag, securableId: securable.id, key }, ['securableId', 'columnId', 'key']);
        const where = column && { column: formatName(column.path) };
        await this.audit.recordChange(caller, {
          action: 'SET TAGS',
          object: auditObjectOf(securable),
          before: { ...where, tags: {} },
          after: { ...where, tags: { [key]: tag.value } },
        });
        keys.add(key);
      }
    }
    return [...keys].sort();
  }
}
