import { Injectable } from '@nestjs/common';
import { Directory } from '#lib/identity/internal';
import {
  Access,
  isAlternative,
  isExcepted,
  namesCovering,
  pathOf,
  restrictingPolicies,
  type Grant,
  type Policy,
  type Subject,
} from '#lib/policy';
import { Database } from '#lib/store/internal';
import { decideFromCatalog, type RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';

const BATCH_SIZE = 500;

/** Finds the users and service principals who may write to a table and from whom a policy keeps some of it. */
@Injectable()
export class RestrictedWriters {
  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly tables: TableStore,
  ) {}

  /** Their names. `tableIds` are the tables to which the policy applies; it binds their clones too. */
  async of(policy: Policy, tableIds: readonly string[]): Promise<string[]> {
    const ids = [...new Set([...tableIds, ...(await this.tables.cloneIdsOf(tableIds))])];
    const restricted: string[] = [];
    const settled = new Set<string>();
    for (let start = 0; start < ids.length; start += BATCH_SIZE) {
      const tables = await this.tables.byIds(ids.slice(start, start + BATCH_SIZE));
      const grantsOn = await this.grantsOn(tables);
      for (const writer of await this.candidates(tables, [...grantsOn.values()].flat(), settled)) {
        if (isExcepted(writer, policy)) settled.add(writer.id);
        for (const table of tables) {
          if (settled.has(writer.id)) break;
          const grants = pathOf(table.securable).flatMap(({ id }) => grantsOn.get(id) ?? []);
          if (!new Access(writer, table.securable, grants).can('MODIFY')) continue;
          const isRestricted = restricts(policy, writer, table);
          if (isRestricted) restricted.push(writer.name);
          // A condition that is TRUE for a principal reads no column, so it is TRUE on every table.
          if (isRestricted || (policy.kind === 'ROW FILTER' && !isAlternative(policy)))
            settled.add(writer.id);
        }
      }
    }
    return restricted.sort();
  }

  /** Those that bear on writing, by the id of the table or container. */
  private async grantsOn(tables: readonly RegisteredTable[]): Promise<Map<string, Grant[]>> {
    const rows = await this.database.query<{ id: string; grants: Grant[] }>(
      `SELECT securable_id AS id, json_agg(json_build_object(
         'securableId', securable_id, 'principalId', principal_id, 'privilege', privilege, 'effect', effect)) AS grants
       FROM grants WHERE securable_id = ANY($1::uuid[]) AND privilege = ANY($2) GROUP BY securable_id`,
      [
        tables.flatMap(({ securable }) => pathOf(securable).map(({ id }) => id)),
        ['USE CATALOG', 'USE SCHEMA', ...namesCovering('MODIFY')],
      ],
    );
    return new Map(rows.map(({ id, grants }) => [id, grants]));
  }

  private async candidates(
    tables: readonly RegisteredTable[],
    grants: readonly Grant[],
    settled: ReadonlySet<string>,
  ): Promise<Subject[]> {
    const grantees = grants
      .filter(({ effect, privilege }) => effect === 'ALLOW' && namesCovering('MODIFY').includes(privilege))
      .map(({ principalId }) => principalId);
    const owners = tables.map(({ securable }) => securable.ownerId);
    const people = await this.directory.membersOf(new Set([...owners, ...grantees]));
    return this.directory.subjects(people.filter((id) => !settled.has(id)));
  }
}

/** Where a policy does not bind, nothing can be read, which restricts too. */
function restricts(policy: Policy, writer: Subject, table: RegisteredTable): boolean {
  const decision = decideFromCatalog(writer, table);
  return !decision || restrictingPolicies(decision).some(({ id }) => id === policy.id);
}
