import { Injectable } from '@nestjs/common';
import { actsAs, isAdmin, type Policy, type Subject } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { Any, type Repository } from 'typeorm';
import { Authorizer } from '../access/authorizer.js';
import { GrantEntity } from '../access/grant.entity.js';
import { folderOf, IS_BELOW } from '../locations/survey.js';
import { DropGuards } from '../managed/drop-guards.js';
import { foldersDownTo, SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';
import type { SecurableEntity } from '../namespace/securable.entity.js';
import { PolicyEntity } from '../policies/policy.entity.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { TagAssignmentEntity } from '../tags/tag.entities.js';
import { DroppedProtectionEntity } from './dropped-protection.entity.js';
import { inheritedTagsOf, keptPoliciesOf, type KeptPolicy, type Protection } from './protection.js';

export type DroppedProtection = Readonly<Omit<DroppedProtectionEntity, 'droppedAt'>>;

const BATCH_SIZE = 500;
const COLUMNS = 'table_id AS "tableId", location, delta_id AS "deltaId", protection';
/** Some writers give every table one id, such as "test", which tells nothing of the files. */
const UNIQUE_ID = /^(?![0-]+$)[\da-f-]{32,36}$/i;

/** Keeps the tags and policies of dropped tables, since their files outlast them. */
@Injectable()
export class DroppedProtections {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    guards: DropGuards,
  ) {
    guards.register({ beforeDrop: (doomed) => this.keep(doomed.filter(({ kind }) => kind === 'TABLE')) });
  }

  /**
   * The id in the log finds a table whose folder was moved or copied. The location finds one whose log was
   * written anew over the old files, unless it is among the `emptied`.
   */
  async find(
    location: string,
    deltaId: string,
    emptied: readonly string[] = [],
  ): Promise<DroppedProtection | undefined> {
    const [found] = await this.database.query<DroppedProtection>(
      `SELECT ${COLUMNS} FROM dropped_protections
       WHERE (location = $1 AND table_id <> ALL($4::uuid[])) OR (delta_id = $2 AND $3)
       ORDER BY delta_id = $2 DESC, location IS NOT DISTINCT FROM $1 DESC, dropped_at DESC LIMIT 1`,
      [location, deltaId, UNIQUE_ID.test(deltaId), emptied],
    );
    return found;
  }

  /** Those at, above or below any of the URLs. */
  overlapping(urls: readonly string[]): Promise<(DroppedProtection & { location: string })[]> {
    return this.database.query(
      `SELECT ${COLUMNS} FROM dropped_protections WHERE location = ANY($1) OR location = ANY(ARRAY(
         SELECT location FROM unnest($2::text[]) folder,
           LATERAL (SELECT location FROM dropped_protections WHERE ${IS_BELOW} OFFSET 0) below))`,
      [[...new Set(urls.flatMap(foldersDownTo))], urls.map(folderOf)],
    );
  }

  /** The tables for which something may be kept: those that `find` and `release` are worth asking about. */
  async concerning<Table extends { location: string; deltaId: string }>(
    tables: readonly Table[],
  ): Promise<Table[]> {
    const kept = await this.kept.find({
      select: { location: true, deltaId: true },
      where: [
        { location: Any(tables.map(({ location }) => location)) },
        { deltaId: Any(tables.map(({ deltaId }) => deltaId)) },
      ],
    });
    return tables.filter(({ location, deltaId }) =>
      kept.some((each) => each.location === location || each.deltaId === deltaId),
    );
  }

  /** A table lies there again. What was kept for another one waits, in case its files turn up elsewhere. */
  async release(location: string, deltaId: string): Promise<void> {
    await this.kept.delete({ location, deltaId });
    await this.kept.update({ location }, { location: null });
  }

  /** Whether the subject could lift the policy, had the table stayed. */
  async couldLift(subject: Subject, { ownerId }: Protection, policy: KeptPolicy): Promise<boolean> {
    return (policy.isOwners && actsAs(subject, ownerId)) || this.managesAny(subject, policy.stewardedAt);
  }

  /** Admins stand in for the stewards of what is gone. */
  async managesAny(subject: Subject, ids: readonly string[]): Promise<boolean> {
    if (isAdmin(subject)) return true;
    const accesses = await this.authorizer.accessToEach(subject, await this.securables.byIds(ids));
    return accesses.some(({ manages }) => manages);
  }

  private async keep(doomed: readonly StoredSecurable[]): Promise<void> {
    for (let start = 0; start < doomed.length; start += BATCH_SIZE) {
      const tables = await this.tables.getEach(doomed.slice(start, start + BATCH_SIZE));
      await this.database.query(
        `INSERT INTO dropped_protections (table_id, location, delta_id, protection)
         SELECT * FROM json_to_recordset($1) AS kept("tableId" uuid, location text, "deltaId" text, protection json)`,
        [JSON.stringify(await this.protectionsOf(tables))],
      );
    }
  }

  /** Tables that nothing protects are left out. */
  private async protectionsOf(tables: readonly RegisteredTable[]): Promise<DroppedProtection[]> {
    const ids = tables.map(({ securable }) => securable.id);
    const policies = tables.flatMap((table) => [table, ...table.sources]).flatMap((each) => each.policies);
    const rows = await this.database
      .repository(PolicyEntity)
      .findBy({ id: Any([...new Set(policies.map(({ id }) => id))]) });
    const rowsById = new Map(rows.map((row) => [row.id, row]));
    const rowOf = ({ id }: Policy): PolicyEntity => {
      const row = rowsById.get(id);
      if (!row) throw new Error(`The policy ${id} is missing`);
      return row;
    };
    const assignments = await this.database.repository(TagAssignmentEntity).findBy({ securableId: Any(ids) });
    const tags = await this.database.query<Pick<SecurableEntity, 'id' | 'name'>>(
      'SELECT id, name FROM tag_definitions JOIN securables USING (id)',
    );
    const tagIds = new Map(tags.map(({ id, name }) => [name, id]));
    const denying = await this.database.distinct(GrantEntity, 'securableId', {
      effect: 'DENY',
      securableId: Any(ids),
    });

    return tables.flatMap((table) => {
      const { id, ownerId } = table.securable;
      const protection: Protection = {
        ownerId,
        columns: table.columns.map(({ id, path, dropped, firstSeen, successorId }) => ({
          id,
          path,
          dropped,
          firstSeen,
          successorId,
        })),
        tags: [...assignments.filter(({ securableId }) => securableId === id), ...inheritedTagsOf(table)].map(
          (tag) => ({ ...tag, tagId: tagIds.get(tag.key) }),
        ),
        policies: keptPoliciesOf(table, rowOf),
        sourceLocations: table.sources.map(({ location }) => location),
        hadDenies: denying.includes(id),
      };
      const lists = [protection.tags, protection.policies, protection.sourceLocations];
      if (!protection.hadDenies && lists.every(({ length }) => length === 0)) return [];
      return [{ tableId: id, location: table.location, deltaId: table.shape.deltaId, protection }];
    });
  }

  private get kept(): Repository<DroppedProtectionEntity> {
    return this.database.repository(DroppedProtectionEntity);
  }
}
