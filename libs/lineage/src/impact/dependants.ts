import { Injectable } from '@nestjs/common';
import { isRestricted, type RegisteredTable } from '#lib/catalog';
import { Authorizer, Lake, SecurableStore, TableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import {
  ColumnTree,
  columnsReadBy,
  maskedColumns,
  policyApplies,
  type NameBindings,
  type Policy,
  type Securable,
  type Subject,
} from '#lib/policy';
import { Database } from '#lib/store/internal';
import { columnsOverlap } from '../datasets/dataset.js';
import { LineageVisibility, type VisibleNodes } from '../graph/visibility.js';
import { clusteringOf } from './clustering.js';
import { definitionsOf, type Definition } from './definitions.js';

export interface AffectedPolicy {
  readonly kind: Policy['kind'];
  readonly name: string;
  readonly on: Pick<Securable, 'kind' | 'fullName'>;
  /** The table whose reads it governs. */
  readonly table: string;
}

export interface AffectedDefinition extends Pick<Definition, 'kind'> {
  /** Of the constraint or the column. Null for a restricted reader who does not manage the table. */
  readonly name: string | null;
  readonly table: string;
  /** False where its expression or the table's log could not be read. */
  readonly certain: boolean;
}

export interface AffectedFunction {
  readonly name: string;
  readonly owner: string;
  /** Its mapping table. */
  readonly table: string;
}

export interface AffectedShare {
  readonly name: string;
  readonly owner: string;
  readonly table: string;
}

/** By node. Undefined stands for all of its columns. */
type ChangedColumns = ReadonlyMap<string, readonly string[] | undefined>;

/** A table that the subject sees, with the columns of it that change. */
interface ChangedTable {
  readonly table: RegisteredTable;
  readonly columns: readonly string[];
  readonly mayKnow: boolean;
}

const LOGS_AT_ONCE = 8;

const touches = (changed: readonly string[] | undefined, used: readonly string[]): boolean =>
  !changed || used.some((id) => changed.some((other) => columnsOverlap(id, other)));

/** The policies, definitions and shares that rest on affected tables. It runs inside the Gatekeeper's read. */
@Injectable()
export class Dependants {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly visibility: LineageVisibility,
    private readonly lake: Lake,
  ) {}

  /** Only those that the subject manages. */
  async policies(
    subject: Subject,
    changed: ChangedColumns,
    visible: VisibleNodes,
  ): Promise<AffectedPolicy[]> {
    const found: (AffectedPolicy & { on: Securable })[] = [];
    for await (const table of this.tables.inBatches([...visible.accesses.keys()])) {
      for (const policy of table.policies) {
        if (
          policyApplies(policy, table) &&
          touches(changed.get(table.securable.id), columnsUsedBy(policy, table))
        )
          found.push({
            kind: policy.kind,
            name: policy.name,
            on: policy.on,
            table: table.securable.fullName,
          });
      }
    }
    const mapping = await this.database.query<
      Pick<Policy, 'id' | 'kind' | 'name'> & Required<NameBindings> & { onId: string }
    >(
      `SELECT id, kind, name, securable_id AS "onId", names -> 'mapping' AS mapping FROM policies
       WHERE names -> 'mapping' ->> 'tableId' = ANY($1) ORDER BY name`,
      [[...visible.accesses.keys()]],
    );
    for (const { id, kind, name, onId, mapping: used } of mapping) {
      const on = await this.securables.byId(onId);
      if (
        !on ||
        !touches(
          changed.get(used.tableId),
          used.columns.map(([, column]) => column),
        )
      )
        continue;
      const governed: string[] = [];
      for await (const table of this.tables.inBatches(await this.tables.idsUnder(on))) {
        if (table.policies.some((policy) => policy.id === id && policyApplies(policy, table)))
          governed.push(table.securable.fullName);
      }
      // One that governs no table yet would break as soon as it does.
      for (const table of governed.length > 0 ? governed : [on.fullName]) {
        if (
          !found.some(
            (other) =>
              other.on.id === on.id && other.kind === kind && other.name === name && other.table === table,
          )
        )
          found.push({ kind, name, on, table });
      }
    }
    const accesses = await this.authorizer.accessToEach(
      subject,
      found.map(({ on }) => on),
    );
    return found.filter((_, index) => accesses[index]?.manages);
  }

  /** Those that read an affected mapping table, also through another function, and that the subject may see. */
  async functions(
    subject: Subject,
    changed: ChangedColumns,
    visible: VisibleNodes,
  ): Promise<AffectedFunction[]> {
    const rows = await this.database.query<{ id: string } & Pick<Required<NameBindings>, 'mapping'>>(
      "SELECT id, mapping FROM functions WHERE mapping ->> 'tableId' = ANY($1) ORDER BY name, id",
      [[...visible.accesses.keys()]],
    );
    const found: AffectedFunction[] = [];
    for (const { id, mapping } of rows) {
      if (
        !touches(
          changed.get(mapping.tableId),
          mapping.columns.map(([, column]) => column),
        )
      )
        continue;
      const access = await this.authorizer.accessTo(subject, (await this.securables.byId(id))!);
      const { fullName: name, ownerName: owner } = access.securable;
      if (access.visible) found.push({ name, owner, table: visible.node(mapping.tableId).name ?? '' });
    }
    return found;
  }

  async changedTables(
    subject: Subject,
    changed: ChangedColumns,
    visible: VisibleNodes,
  ): Promise<ChangedTable[]> {
    const found: ChangedTable[] = [];
    for await (const table of this.tables.inBatches([...visible.accesses.keys()])) {
      const { id } = table.securable;
      const columns = changed.get(id);
      if (!columns?.length) continue;
      const mayKnow = visible.accesses.get(id)?.manages || !isRestricted(subject, table);
      found.push({ table, columns, mayKnow });
    }
    return found;
  }

  /** The parts of the tables' own definitions that need those columns. It reads their logs, so it runs after the read. */
  async definitions(changed: readonly ChangedTable[]): Promise<AffectedDefinition[]> {
    const of = async ({ table, columns, mayKnow }: ChangedTable): Promise<AffectedDefinition[]> =>
      [...(await definitionsOf(table)), ...(await clusteringOf(table, this.lake))]
        .filter(({ needs }) => !needs || touches(columns, needs))
        .map(({ kind, name, needs }) => ({
          kind,
          name: mayKnow ? name : null,
          table: table.securable.fullName,
          certain: needs !== undefined,
        }));
    const found: AffectedDefinition[][] = [];
    for (let start = 0; start < changed.length; start += LOGS_AT_ONCE)
      found.push(...(await Promise.all(changed.slice(start, start + LOGS_AT_ONCE).map(of))));
    return found.flat();
  }

  /** The ids of the table's columns that are generated from one of its others. */
  async generatedFrom(tableId: string, column: string): Promise<string[]> {
    const [table] = await this.tables.byIds([tableId]);
    const definitions = table ? await definitionsOf(table) : [];
    return definitions.flatMap(({ needs, generates }) =>
      generates && needs && touches([column], needs) ? generates : [],
    );
  }

  async shares(subject: Subject, visible: VisibleNodes): Promise<AffectedShare[]> {
    const rows = await this.database.query<{ shareId: string; tableId: string }>(
      'SELECT share_id AS "shareId", table_id AS "tableId" FROM shared_tables WHERE table_id = ANY($1::uuid[]) ORDER BY added_at',
      [[...visible.accesses.keys()]],
    );
    const shares = await this.visibility.visible(subject, [...new Set(rows.map(({ shareId }) => shareId))]);
    return rows.flatMap(({ shareId, tableId }) => {
      const share = shares.get(shareId)?.securable;
      return share
        ? { name: share.fullName, owner: share.ownerName, table: visible.node(tableId).name ?? '' }
        : [];
    });
  }
}

function columnsUsedBy(policy: Policy, table: RegisteredTable): string[] {
  const masked = policy.kind === 'COLUMN MASK' ? maskedColumns(policy, table).map(({ id }) => id) : [];
  const tree = new ColumnTree(table.shape.fields);
  try {
    return [
      ...masked,
      ...columnsReadBy(policy, { table, shape: table.shape, tree }).flatMap(
        (path) => tree.byPath(path)?.id ?? [],
      ),
    ];
  } catch (error) {
    // A policy that does not bind is broken already.
    if (error instanceof WeirError) return masked;
    throw error;
  }
}
