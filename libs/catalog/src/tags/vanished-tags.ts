import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Gatekeeper } from '#lib/identity';
import {
  rebindStatement,
  vanishedColumns,
  type Securable,
  type Subject,
  type TagCondition,
} from '#lib/policy';
import { formatName, type Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { tableNamed } from '../namespace/target.js';
import { FindingSources, type Finding } from '../policies/finding-sources.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';

/** A tag on a column that the table no longer has. */
export interface TagOnLostColumn extends TagCondition {
  readonly column: string;
}

/** Tags stay with a column that an engine drops or renames. This shows them to the table's stewards. */
@Injectable()
export class VanishedTags {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    findings: FindingSources,
  ) {
    findings.registered.push({
      tablesToRefresh: (subject, scope) => this.taggedTables(subject, scope, false),
      find: (subject, scope) => this.findingsIn(subject, scope),
    });
  }

  list(caller: Caller, table: Name): Promise<TagOnLostColumn[]> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const { manages, securable } = await this.authorizer.see(subject, tableNamed(table));
      const columns = manages ? (await this.tables.get(securable)).columns : [];
      return columns
        .filter(({ dropped }) => dropped)
        .flatMap(({ path, tags }) =>
          [...tags].map(([key, value]) => ({ column: formatName(path), key, value })),
        );
    });
  }

  /** Those of `list` that are findings. */
  unresolved(caller: Caller, table: Name): Promise<TagOnLostColumn[]> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const { manages, securable } = await this.authorizer.see(subject, tableNamed(table));
      return (manages ? vanishedIn(await this.tables.get(securable)) : []).map(({ key, lost }) => ({
        column: formatName(lost.path),
        key,
        value: lost.tags.get(key) ?? null,
      }));
    });
  }

  private async findingsIn(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    return (await this.taggedTables(subject, scope, true)).flatMap((table) =>
      vanishedIn(table).map(({ key, lost }): Finding => {
        const { kind, fullName } = table.securable;
        const column = formatName(lost.path);
        const problem = `${fullName} has lost the column ${column}, which has the tag ${key}.`;
        return {
          kind: 'TAGGED_COLUMN_VANISHED',
          object: { kind, fullName },
          policies: [],
          column,
          problem,
          message: `${problem} Unset the tag if its values are gone. If an engine renamed it, run: ${rebindStatement(table, lost)}`,
        };
      }),
    );
  }

  /** Those that the subject manages. */
  private async taggedTables(
    subject: Subject,
    scope: Securable | undefined,
    onLostColumn: boolean,
  ): Promise<RegisteredTable[]> {
    const rows = await this.database.query<{ id: string }>(
      `SELECT DISTINCT c.table_id AS id FROM tag_assignments a
       JOIN table_columns c ON c.table_id = a.securable_id AND c.column_id = a.column_id
       JOIN securables t ON t.id = c.table_id JOIN securables s ON s.id = t.parent_id
       WHERE (c.dropped OR NOT $2) AND ($1::uuid IS NULL OR $1 IN (t.id, s.id, s.parent_id))`,
      [scope?.id, onLostColumn],
    );
    const tables: RegisteredTable[] = [];
    for await (const table of this.tables.inBatches(rows.map(({ id }) => id))) tables.push(table);
    const accesses = await this.authorizer.accessToEach(
      subject,
      tables.map(({ securable }) => securable),
    );
    return tables.filter((_, index) => accesses[index]?.manages);
  }
}

function vanishedIn({
  columns,
  shape,
}: RegisteredTable): { key: string; lost: RegisteredTable['columns'][number] }[] {
  return [...new Set(columns.flatMap(({ tags }) => [...tags.keys()]))].flatMap((key) => {
    const marked = columns.filter(({ tags }) => tags.has(key));
    return vanishedColumns(marked, columns, shape).map((lost) => ({ key, lost }));
  });
}
