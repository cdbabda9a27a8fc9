import { formatName, type Field } from '#lib/expr';
import {
  Access,
  containersOf,
  expressionOf,
  pathOf,
  principalIdsOf,
  type GovernedTable,
  type Policy,
  type Securable,
  type SecurableKind,
  type Subject,
  type TagSet,
} from '#lib/policy';
import { QUERY_LIMITS } from '#lib/query';
import { grouped, remembered } from './grouped.js';
import { policyOf } from './policy-row.js';
import { Roster } from './roster.js';
import type {
  AssignmentRow,
  ColumnRow,
  FunctionRow,
  GrantRow,
  ObjectRow,
  PolicyRow,
  SharedTableRow,
  State,
  TableRow,
  ViewRow,
} from './state.js';

const NO_TAGS: TagSet = new Map();
/** Up to this many grants on one object are searched without an index. */
const FEW_GRANTS = 32;

function tagSetOf(rows: readonly AssignmentRow[] | undefined): TagSet {
  return rows?.length ? new Map(rows.map(({ key, value }) => [key, value])) : NO_TAGS;
}

/** A state with its indexes, in the terms that the policy library decides with. */
export class World {
  readonly roster: Roster;
  private readonly objects: ReadonlyMap<string, ObjectRow>;
  private readonly children: ReadonlyMap<string | null, ObjectRow[]>;
  private readonly tables: ReadonlyMap<string, TableRow>;
  private readonly grants: ReadonlyMap<string, GrantRow[]>;
  private readonly assignments: ReadonlyMap<string, AssignmentRow[]>;
  private readonly policyRows: ReadonlyMap<string, PolicyRow[]>;
  private readonly sharings: ReadonlyMap<string, SharedTableRow[]>;
  private readonly views: ReadonlyMap<string, ViewRow>;
  private readonly grantsByPrincipal = new Map<string, Map<string, GrantRow[]>>();
  private readonly functions: ReadonlyMap<string, FunctionRow>;
  private readonly claimed: ReadonlySet<string>;
  private readonly viewsOn = new Map<string, string[]>();
  private readonly clones = new Map<string, string[]>();
  private readonly childNames = new Map<string, Map<string, ObjectRow>>();
  private readonly securables = new Map<string, Securable>();
  private readonly policies = new Map<string, Policy[]>();
  private readonly governed = new Map<string, GovernedTable>();

  constructor(readonly state: State) {
    const byObject = <Row extends { securableId: string }>(rows: readonly Row[]): Map<string, Row[]> =>
      grouped(rows, ({ securableId }) => securableId);
    this.roster = new Roster(state);
    this.objects = new Map(state.objects.map((row) => [row.id, row]));
    this.children = grouped(state.objects, (row) => (containersOf(row.kind).length > 0 ? row.parentId : ''));
    this.tables = new Map(state.tables.map((row) => [row.id, row]));
    this.views = new Map(state.views.map((row) => [row.id, row]));
    for (const { id } of state.views)
      for (const base of this.basesOf(id)) remembered(this.viewsOn, base, () => []).push(id);
    for (const { id, sourceIds } of state.tables)
      for (const source of sourceIds) remembered(this.clones, source, () => []).push(id);
    this.functions = new Map(state.functions.map((row) => [row.definition.id, row]));
    this.claimed = new Set(state.folders.flatMap(({ claims }) => claims));
    this.grants = byObject(state.grants);
    this.assignments = byObject(state.assignments);
    this.policyRows = byObject([...state.filters, ...state.masks]);
    this.sharings = grouped(state.sharedTables, ({ tableId }) => tableId);
  }

  has(id: string): boolean {
    return this.objects.has(id);
  }

  object(id: string): Securable {
    return remembered(this.securables, id, () => {
      const row = this.objects.get(id);
      if (!row) throw new Error(`No object has the id ${id}`);
      const { kind, name, ownerId, parentId } = row;
      const parent = parentId && containersOf(kind).length > 0 ? this.object(parentId) : undefined;
      const fullName = `${parent ? `${parent.fullName}.` : ''}${formatName([name])}`;
      const tags = tagSetOf(this.assignments.get(id)?.filter(({ columnId }) => columnId === ''));
      return { id, kind, name, fullName, ownerId, tags, parent };
    });
  }

  named(kind: SecurableKind, name: readonly string[]): Securable | undefined {
    const levels = [...containersOf(kind), kind];
    if (levels.length !== name.length) return undefined;
    let id = '';
    for (const [index, level] of levels.entries()) {
      const byName = remembered(
        this.childNames,
        id,
        () => new Map(this.children.get(id)?.map((row) => [`${row.kind} ${row.name}`, row])),
      );
      const found = byName.get(`${level} ${name[index]?.toLowerCase()}`);
      if (!found) return undefined;
      id = found.id;
    }
    return this.object(id);
  }

  /** The id, and the ids of all that the object holds. */
  idsUnder(id: string): string[] {
    return [id, ...(this.children.get(id) ?? []).flatMap((child) => this.idsUnder(child.id))];
  }

  grantsOn(id: string): readonly GrantRow[] {
    return this.grants.get(id) ?? [];
  }

  access(subject: Subject, securable: Securable): Access {
    const grants = pathOf(securable).flatMap(({ id }) => {
      const all = this.grantsOn(id);
      if (all.length <= FEW_GRANTS) return all;
      const byPrincipal = remembered(this.grantsByPrincipal, id, () =>
        grouped(all, (row) => row.principalId),
      );
      return [...new Set(principalIdsOf(subject))].sort().flatMap((each) => byPrincipal.get(each) ?? []);
    });
    return new Access(subject, securable, grants);
  }

  sharingsOf(tableId: string): readonly SharedTableRow[] {
    return this.sharings.get(tableId) ?? [];
  }

  /** The dotted name of a column, which may have been dropped. */
  columnName(tableId: string, columnId: string): string {
    return formatName(this.columnRow(tableId, columnId)?.[1] ?? [columnId]);
  }

  columnRow(tableId: string, columnId: string): ColumnRow | undefined {
    return this.tables.get(tableId)?.columns.find(([id]) => id === columnId);
  }

  assignmentsOn(id: string): readonly AssignmentRow[] {
    return this.assignments.get(id) ?? [];
  }

  policyRowsOn(id: string): readonly PolicyRow[] {
    return this.policyRows.get(id) ?? [];
  }

  policiesOn(id: string): readonly Policy[] {
    return remembered(this.policies, id, () =>
      this.policyRowsOn(id).map((row) => policyOf(row, this.object(id))),
    );
  }

  isUnderPolicies(id: string): boolean {
    return pathOf(this.object(id)).some((on) => this.policyRows.has(on.id));
  }

  /** The tables and views that a view names, which may have been dropped. */
  basesOf(id: string): string[] {
    return this.views.get(id)?.sources?.map((source) => source.id) ?? [];
  }

  /** The object, and for a view all that it rests on, as far as that exists. */
  withBases(id: string): string[] {
    const found = new Set([id]);
    for (const each of found) for (const base of this.basesOf(each)) if (this.has(base)) found.add(base);
    return [...found];
  }

  /** The object, its shallow clones, and the views that rest on any of those. */
  withDependents(id: string): string[] {
    const found = new Set([id, ...(this.clones.get(id) ?? [])]);
    for (const each of found) for (const view of this.viewsOn.get(each) ?? []) found.add(view);
    return [...found];
  }

  /** True of a table, and of a view that Weir can run: it is not for engines, and all that it rests on exists. */
  givesRows(id: string): boolean {
    let level = [id];
    for (let depth = 0; depth <= QUERY_LIMITS.views; depth++) {
      const views = level.filter((each) => !this.tables.has(each));
      if (views.length === 0) return true;
      if (depth === QUERY_LIMITS.views || views.some((each) => !this.views.get(each)?.sources)) break;
      level = [...new Set(views.flatMap((each) => this.basesOf(each)))];
    }
    return false;
  }

  /** The tables whose data a table or a view gives. */
  tablesBehind(id: string): string[] {
    return this.givesRows(id) ? this.withBases(id).filter((each) => this.tables.has(each)) : [];
  }

  /** Of the view and of all views under it. The snapshots of release 0.1.0 hold none. */
  hasTextOf(id: string): boolean {
    return this.withBases(id).every((each) => this.tables.has(each) || this.views.get(each)?.query);
  }

  /** Whether a folder's files named it when they were last applied. */
  isClaimed(id: string): boolean {
    return this.claimed.has(id);
  }

  functionRow(id: string): FunctionRow | undefined {
    return this.functions.get(id);
  }

  viewRow(id: string): ViewRow | undefined {
    return this.views.get(id);
  }

  tableRow(id: string): TableRow | undefined {
    return this.tables.get(id);
  }

  table(id: string): GovernedTable {
    return remembered(this.governed, id, () => {
      const shape = this.tables.get(id);
      if (!shape) throw new Error(`${id} is not a table`);
      const securable = this.object(id);
      const path = pathOf(securable);
      const policies = path.flatMap((on) => this.policiesOn(on.id));
      const tags = grouped(this.assignments.get(id) ?? [], ({ columnId }) => columnId);
      const columns = shape.columns.map(([columnId, columnPath, dropped, deltaId, version, successorId]) => ({
        id: columnId,
        path: columnPath,
        dropped,
        firstSeen: { deltaId, version },
        successorId,
        tags: tagSetOf(tags.get(columnId)),
      }));
      const mappingFields = new Map<string, readonly Field[]>();
      for (const policy of policies) {
        const mapping = this.tables.get(expressionOf(policy)?.names.mapping?.tableId ?? '');
        if (mapping) mappingFields.set(mapping.id, mapping.fields);
      }
      return { securable, shape, columns, policies, mappingFields, hashKeyId: path[0]?.id ?? id };
    });
  }

  /** The object, and for a shallow clone its sources, whose privileges and policies hold too. */
  withSources(id: string): string[] {
    return [id, ...(this.tables.get(id)?.sourceIds.filter((source) => this.tables.has(source)) ?? [])];
  }
}
