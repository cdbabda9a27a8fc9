import { Injectable } from '@nestjs/common';
import { Authorizer, SecurableStore, TableStore, type RegisteredTable } from '#lib/catalog';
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
import { Database } from '#lib/store';
import { columnsOverlap } from '../datasets/dataset.js';
import { Sights, type Sight } from '../graph/sight.js';

export interface AffectedPolicy {
  readonly kind: Policy['kind'];
  readonly name: string;
  readonly on: Pick<Securable, 'kind' | 'fullName'>;
  /** The affected table that it governs, or uses as its mapping table. */
  readonly table: string;
}

export interface AffectedShare {
  readonly name: string;
  readonly owner: string;
  readonly table: string;
}

/** By node. Undefined stands for all of its columns. */
type ChangedColumns = ReadonlyMap<string, readonly string[] | undefined>;

const touches = (changed: readonly string[] | undefined, used: readonly string[]): boolean =>
  !changed || used.some((id) => changed.some((other) => columnsOverlap(id, other)));

/** The policies and shares that rest on affected tables. It runs inside the Gatekeeper's read. */
@Injectable()
export class Dependants {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly sights: Sights,
  ) {}

  /** Only those that the subject manages. */
  async policies(subject: Subject, changed: ChangedColumns, sight: Sight): Promise<AffectedPolicy[]> {
    const found: (AffectedPolicy & { on: Securable })[] = [];
    for await (const table of this.tables.inBatches([...sight.accesses.keys()])) {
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
      Pick<Policy, 'kind' | 'name'> & Required<NameBindings> & { onId: string }
    >(
      `SELECT kind, name, securable_id AS "onId", names -> 'mapping' AS mapping FROM policies
       WHERE names -> 'mapping' ->> 'tableId' = ANY($1) ORDER BY name`,
      [[...sight.accesses.keys()]],
    );
    for (const {
      kind,
      name,
      onId,
      mapping: { tableId, columns },
    } of mapping) {
      const on = await this.securables.byId(onId);
      if (
        on &&
        touches(
          changed.get(tableId),
          columns.map(([, id]) => id),
        )
      )
        found.push({ kind, name, on, table: sight.node(tableId).name ?? '' });
    }
    const accesses = await this.authorizer.accessToEach(
      subject,
      found.map(({ on }) => on),
    );
    return found.filter((_, index) => accesses[index]?.manages);
  }

  async shares(subject: Subject, sight: Sight): Promise<AffectedShare[]> {
    const rows = await this.database.query<{ shareId: string; tableId: string }>(
      'SELECT share_id AS "shareId", table_id AS "tableId" FROM shared_tables WHERE table_id = ANY($1::uuid[]) ORDER BY added_at',
      [[...sight.accesses.keys()]],
    );
    const shares = await this.sights.visible(subject, [...new Set(rows.map(({ shareId }) => shareId))]);
    return rows.flatMap(({ shareId, tableId }) => {
      const share = shares.get(shareId)?.securable;
      return share
        ? { name: share.fullName, owner: share.ownerName, table: sight.node(tableId).name ?? '' }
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
