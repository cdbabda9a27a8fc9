import { Injectable } from '@nestjs/common';
import { Any, IsNull, Not, type Repository } from 'typeorm';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, tableNamed, TAG_FOLLOWS, type ColumnTagChange } from '#lib/catalog';
import { Authorizer, TableStore, TagAssignmentEntity, TagHooks } from '#lib/catalog/internal';
import { Gatekeeper } from '#lib/identity';
import { policyApplies, tagKeysUsedBy, type Subject } from '#lib/policy';
import { formatName, type Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { LineageVisibility, type LineageNode } from '../graph/visibility.js';
import { LineageEdgeEntity } from '../lineage.entities.js';
import { Propagation } from '../masks/propagation.js';
import { TagPropagation, WEIR, type ColumnOfTable } from './tag-propagation.js';

/** A tag that came to a column through lineage. */
export interface PropagatedTag {
  readonly column: string;
  readonly key: string;
  readonly value: string | null;
  readonly source: LineageNode;
  readonly sourceColumn: string | null;
}

const SET_STOPS = `
  WITH given AS (
    SELECT * FROM json_to_recordset($1) AS given (table_id uuid, column_id text, tag_id uuid, stops boolean)
  ), lifted AS (
    DELETE FROM tag_stops
    WHERE (table_id, column_id, tag_id) IN (SELECT table_id, column_id, tag_id FROM given WHERE NOT stops)
  )
  INSERT INTO tag_stops SELECT table_id, column_id, tag_id FROM given WHERE stops ON CONFLICT DO NOTHING`;

/** Carries a steward's changes of tags and masks downstream, and tells where a tag came from. */
@Injectable()
export class TagFollowing {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly visibility: LineageVisibility,
    private readonly propagation: TagPropagation,
    private readonly audit: AuditTrail,
    all: Propagation,
    hooks: TagHooks,
  ) {
    hooks.registered.push({
      columnsChanged: (subject, changes) => this.follow(subject, changes),
      madePropagating: (key) => this.propagation.spreadKeys([key]),
      maskChanged: (mask) => all.follow(mask),
      tableReturned: (id) => all.spreadThrough([id]),
    });
  }

  list(caller: Caller, table: Name): Promise<PropagatedTag[]> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const { id } = (await this.authorizer.see(subject, tableNamed(table))).securable;
      const rows = await this.assignments.find({
        where: { securableId: id, sourceTableId: Not(IsNull()) },
        order: { columnId: 'ASC', key: 'ASC' },
      });
      if (rows.length === 0) return [];
      const visible = await this.visibility.withColumns(subject, [
        id,
        ...rows.map((row) => row.sourceTableId!),
      ]);
      return rows.flatMap(({ key, value, columnId, sourceTableId, sourceColumnId }) => {
        const column = visible.column(id, columnId);
        if (column === null) return [];
        const sourceColumn = visible.column(sourceTableId!, sourceColumnId!);
        return { column, key, value, source: visible.node(sourceTableId!), sourceColumn };
      });
    });
  }

  /** Taking a propagating tag off a column stops it there, and setting it lifts the stop. */
  private async follow(subject: Subject, changes: readonly ColumnTagChange[]): Promise<string[]> {
    const tags = await this.database.query<{ id: string; key: string; follows: boolean }>(
      `SELECT id, name AS key, ${TAG_FOLLOWS} AS follows FROM securables JOIN tag_definitions USING (id)
       WHERE propagates IS NOT false AND name = ANY($1)`,
      [[...new Set(changes.flatMap(({ before, after }) => Object.keys({ ...before, ...after })))]],
    );
    const uses = changes.flatMap((change) =>
      tags
        .filter(({ key }) => Object.hasOwn(change.before, key) || Object.hasOwn(change.after, key))
        .map((tag) => ({ ...change, tag, isSet: Object.hasOwn(change.after, tag.key) })),
    );
    if (uses.length === 0) return [];
    const stops = new Map<string, object>();
    for (const { table, columnIds, tag, isSet } of uses) {
      // A stop made while nothing follows would keep away a mask that is yet to be written.
      for (const column_id of tag.follows || isSet ? columnIds : [])
        stops.set(`${table.id} ${tag.id} ${column_id}`, {
          table_id: table.id,
          column_id,
          tag_id: tag.id,
          stops: !isSet,
        });
    }
    await this.database.query(SET_STOPS, [JSON.stringify([...stops.values()])]);

    const changed = [...new Set(uses.map(({ table }) => table.id))];
    const copied = new Set(
      await this.database.distinct(TagAssignmentEntity, 'sourceTableId', { sourceTableId: Any(changed) }),
    );
    const touched = new Set<string>();
    const warnings: string[] = [];
    for (const {
      table,
      columnIds,
      before,
      after,
      tag: { key },
    } of uses) {
      if (!copied.has(table.id) || !Object.hasOwn(before, key) || before[key] === after[key]) continue;
      const origins = columnIds.map((column) => ({ id: table.id, column }));
      const lost = new Set<string>();
      if (!(await this.withdraw(subject, origins, key, lost)))
        warnings.push(
          `The tag ${key} stays as it was on some derived columns, because policies that you do not manage use it.`,
        );
      for (const id of lost) if (id !== table.id) touched.add(id);
    }
    // A column that lost a tag may still be due it from another source.
    const sources = await this.database.distinct(LineageEdgeEntity, 'sourceId', {
      targetId: Any([...touched]),
    });
    await this.propagation.spreadFrom([...changed, ...sources]);
    return warnings;
  }

  /** Takes back what came from these columns. False if some of it had to stay. */
  private async withdraw(
    subject: Subject,
    origins: ColumnOfTable[],
    key: string,
    touched: Set<string>,
  ): Promise<boolean> {
    let complete = true;
    for (const origin of origins) {
      const copies = await this.assignments.findBy({
        sourceTableId: origin.id,
        sourceColumnId: origin.column,
        key,
      });
      for (const { securableId, columnId } of copies) {
        const copy = { id: securableId, column: columnId };
        if (await this.remove(subject, copy, key)) {
          origins.push(copy);
          touched.add(copy.id);
        } else complete = false;
      }
    }
    return complete;
  }

  private async remove(subject: Subject, { id, column }: ColumnOfTable, key: string): Promise<boolean> {
    const [table] = await this.tables.byIds([id]);
    if (!table) return false;
    const relying = table.policies.filter(
      (policy) => tagKeysUsedBy(policy).includes(key) && policyApplies(policy, table),
    );
    const accesses = await this.authorizer.accessToEach(
      subject,
      relying.map(({ on }) => on),
    );
    if (!accesses.every((access, index) => access.manages && access.managesAt(relying[index]?.managedAtId)))
      return false;
    await this.assignments.delete({ securableId: id, columnId: column, key });
    const known = table.columns.find((each) => each.id === column);
    await this.audit.recordChange(WEIR, {
      action: 'WITHDRAW TAG',
      object: auditObjectOf(table.securable),
      before: { column: known && formatName(known.path), tags: { [key]: known?.tags.get(key) } },
    });
    return true;
  }

  private get assignments(): Repository<TagAssignmentEntity> {
    return this.database.repository(TagAssignmentEntity);
  }
}
