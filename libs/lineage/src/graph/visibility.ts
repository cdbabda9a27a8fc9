import { Injectable } from '@nestjs/common';
import { decideFromCatalog, mayKnowStorage, type StoredAccess } from '#lib/catalog';
import { Authorizer, fieldsKnownTo, SecurableStore, TableStore, ViewStore } from '#lib/catalog/internal';
import { ColumnTree, isAdmin, type Subject } from '#lib/policy';
import { formatName, parseName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import type { DatasetKind } from '../datasets/dataset.js';
import { ViewVisibility } from '../views/view-visibility.js';

export type NodeKind = DatasetKind | 'DROPPED' | 'HIDDEN';

/** A node as one caller may know it. */
export interface LineageNode {
  readonly id: string;
  readonly kind: NodeKind;
  readonly name: string | null;
  readonly owner: string | null;
}

interface NodeRow {
  readonly id: string;
  readonly kind: DatasetKind;
  readonly name: string;
  readonly tableName: string | null;
  readonly alias: string;
}

const UNKNOWN: LineageNode = { id: 'unknown', kind: 'HIDDEN', name: null, owner: null };

/** What one subject may know of some nodes. */
export class VisibleNodes {
  constructor(
    private readonly ids: readonly string[],
    /** Those that are not in `accesses`. */
    private readonly others: ReadonlyMap<string, LineageNode>,
    /** To the tables and views that are visible. */
    readonly accesses: ReadonlyMap<string, StoredAccess>,
    private readonly columns: ReadonlyMap<string, ColumnTree> = new Map(),
  ) {}

  node(id: string): LineageNode {
    const securable = this.accesses.get(id)?.securable;
    if (!securable) return this.others.get(id) ?? UNKNOWN;
    const kind = securable.kind === 'VIEW' ? 'VIEW' : 'TABLE';
    return { id, kind, name: securable.fullName, owner: securable.ownerName };
  }

  /** In the order in which they were first asked for. */
  all(): LineageNode[] {
    const nodes = this.ids.map((id) => this.node(id));
    const firstUnknown = nodes.indexOf(UNKNOWN);
    return nodes.filter((node, index) => node !== UNKNOWN || index === firstUnknown);
  }

  sees(id: string): boolean {
    return this.node(id).kind !== 'HIDDEN';
  }

  /** Null for a column that is hidden or gone. */
  column(nodeId: string, columnId: string): string | null {
    const { kind } = this.node(nodeId);
    if (kind === 'HIDDEN' || kind === 'DROPPED') return null;
    const tree = this.columns.get(nodeId);
    const path = tree || kind === 'TABLE' ? tree?.byId(columnId)?.path : (JSON.parse(columnId) as string[]);
    return path ? formatName(path) : null;
  }

  withColumns(columns: ReadonlyMap<string, ColumnTree>): VisibleNodes {
    return new VisibleNodes(this.ids, this.others, this.accesses, columns);
  }
}

/** Decides which nodes a subject may know of. It runs inside the Gatekeeper's read. */
@Injectable()
export class LineageVisibility {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly views: ViewStore,
    private readonly visibility: ViewVisibility,
  ) {}

  async of(subject: Subject, ids: Iterable<string>): Promise<VisibleNodes> {
    const wanted = [...new Set(ids)];
    const accesses = await this.visible(subject, wanted);
    const nodes = new Map<string, LineageNode>();
    if (accesses.size === wanted.length) return new VisibleNodes(wanted, nodes, accesses);
    const rows = await this.rowsOf(wanted.filter((id) => !accesses.has(id)));
    const outside = rows.filter(({ kind }) => kind !== 'TABLE' && kind !== 'VIEW');
    // Admins see every table, so for them a node without one is a dropped table.
    const shown = new Set(isAdmin(subject) ? rows : await this.reachable(subject, outside));
    for (const row of rows) {
      const kind = row.kind === 'TABLE' || row.kind === 'VIEW' ? 'DROPPED' : row.kind;
      const known = shown.has(row) ? { kind, name: row.name } : { kind: 'HIDDEN' as const, name: null };
      nodes.set(row.id, { id: row.alias, ...known, owner: null } as LineageNode);
    }
    return new VisibleNodes(wanted, nodes, accesses);
  }

  async withColumns(subject: Subject, ids: Iterable<string>): Promise<VisibleNodes> {
    const visible = await this.of(subject, ids);
    return visible.withColumns(await this.columnsKnown([...visible.accesses.values()]));
  }

  async columnsKnown(accesses: readonly StoredAccess[]): Promise<Map<string, ColumnTree>> {
    const byId = new Map(accesses.map((access) => [access.securable.id, access]));
    const of = (kind: string): StoredAccess['securable'][] =>
      accesses.map(({ securable }) => securable).filter((securable) => securable.kind === kind);
    const columns = new Map<string, ColumnTree>();
    for (const table of await this.tables.getEach(of('TABLE'))) {
      const access = byId.get(table.securable.id)!;
      const fields = fieldsKnownTo(access, table, decideFromCatalog(access.subject, table));
      columns.set(table.securable.id, new ColumnTree(fields));
    }
    for (const view of await this.views.byIds(of('VIEW').map(({ id }) => id))) {
      if (view.fields.length === 0) continue;
      const { fields } = await this.visibility.of(byId.get(view.id)!.subject, view);
      columns.set(view.id, new ColumnTree(fields));
    }
    return columns;
  }

  visible(subject: Subject, ids: readonly string[]): Promise<ReadonlyMap<string, StoredAccess>> {
    return this.database.cachedEach(`visible:${subject.id}`, ids, async (missing) => {
      const accesses = await this.authorizer.accessToEach(subject, await this.securables.byIds(missing));
      return new Map(
        accesses.filter(({ visible }) => visible).map((access) => [access.securable.id, access]),
      );
    });
  }

  private async rowsOf(ids: readonly string[]): Promise<NodeRow[]> {
    if (ids.length === 0) return [];
    return this.database.query(
      'SELECT id, kind, name, table_name AS "tableName", alias FROM lineage_nodes WHERE id = ANY($1::uuid[])',
      [ids],
    );
  }

  /** Those next to a table that the subject sees. For a path, it must be one whose location the subject may know. */
  private async reachable(subject: Subject, outside: readonly NodeRow[]): Promise<NodeRow[]> {
    if (outside.length === 0) return [];
    const pairs = await this.database.query<{ id: string; neighbour: string }>(
      `SELECT source_id AS id, target_id AS neighbour FROM lineage_edges WHERE source_id = ANY($1::uuid[])
       UNION SELECT target_id, source_id FROM lineage_edges WHERE target_id = ANY($1::uuid[])`,
      [outside.map(({ id }) => id)],
    );
    const seen = await this.visible(subject, [...new Set(pairs.map(({ neighbour }) => neighbour))]);
    const tables = await this.tables.getEach(
      [...seen.values()].map(({ securable }) => securable).filter(({ kind }) => kind === 'TABLE'),
    );
    const open = new Set(
      tables.flatMap((table) =>
        mayKnowStorage(seen.get(table.securable.id)!, table) ? table.securable.id : [],
      ),
    );
    const beside = (neighbours: { has(id: string): boolean }): Set<string> =>
      new Set(pairs.flatMap(({ id, neighbour }) => (neighbours.has(neighbour) ? id : [])));
    const [besideOpen, besideSeen] = [beside(open), beside(seen)];
    const shown: NodeRow[] = [];
    for (const row of outside) {
      if (
        (row.kind === 'PATH' ? besideOpen : besideSeen).has(row.id) &&
        (await this.mayKnowFree(subject, row))
      )
        shown.push(row);
    }
    return shown;
  }

  /** Showing an unused name, where a hidden table would be a placeholder, would tell which tables exist. */
  private async mayKnowFree(subject: Subject, { tableName }: NodeRow): Promise<boolean> {
    if (tableName === null) return true;
    const name = parseName(tableName);
    const container =
      (await this.securables.byName({ kind: 'SCHEMA', name: name.slice(0, 2) })) ??
      (await this.securables.byName({ kind: 'CATALOG', name: name.slice(0, 1) }));
    if (!container) return true;
    const access = await this.authorizer.accessTo(subject, container);
    return access.manages || access.holds('BROWSE') || access.can('SELECT');
  }
}
