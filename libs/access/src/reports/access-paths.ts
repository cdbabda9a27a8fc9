import {
  and,
  column,
  describe,
  digest,
  formatName,
  isFalse,
  simplifyPredicate,
  TRUE,
  Types,
} from '#lib/expr';
import {
  ColumnTree,
  describeGround,
  explainPrivilege,
  labelOf,
  pathsOverlap,
  type Column,
  type Decision,
  type PrincipalKind,
  type Securable,
} from '#lib/policy';
import {
  extentOf,
  HIDDEN,
  LEVELS,
  ReadPaths,
  WITHHELD,
  type GivenTable,
  type PrincipalRow,
  type ReadPath,
  type World,
} from '#lib/policy-files';
import type { Knowledge } from './access-knowledge.js';
import { explainMask, type MaskExplanation } from './mask-explanation.js';

/** One way in which a principal reads a table or a view. */
export interface PathInfo {
  /** The view, shallow clone or share, or "(hidden)". Null where the object itself is read. */
  readonly through: string | null;
  /** FILTERED may still be all or none, depending on the data and on mapping tables. */
  readonly rows: 'ALL' | 'FILTERED' | 'NONE';
  /** The grants or the ownership from which SELECT comes, as far as the asker may know them. */
  readonly via: readonly string[];
}

/** A path with its principal, and how much it gives. */
export interface ReaderInfo extends PathInfo {
  readonly principal: string;
  readonly kind: PrincipalKind;
  readonly predicate: string;
  /** Where a column was asked about, only those that touch it. */
  readonly masks: readonly MaskExplanation[];
}

const SECRET_CONDITION = column(['a condition that you may not see'], Types.boolean);
const PICKED_BY_QUERY = column(["picked by the view's query"], Types.boolean);
const WITHIN_LIMIT = column(["within the view's limit"], Types.boolean);

const outcome = (name: string, result: string): MaskExplanation => ({
  column: name,
  result,
  policies: [],
  problem: null,
});

/** The paths to one table or view, described without naming anything that the asker may not see. */
export class AccessPaths {
  private readonly paths: ReadPaths;
  readonly all: readonly ReadPath[];

  constructor(
    private readonly world: World,
    private readonly asked: Securable,
    people: readonly PrincipalRow[],
    private readonly knows: Knowledge,
    now: Date,
  ) {
    this.paths = new ReadPaths(world, people, now);
    this.all = [...this.paths.to(asked.id)];
  }

  infoOf({ subject, object, share, reading, tables }: ReadPath): PathInfo {
    const { world, knows } = this;
    const way = share ?? object;
    const rows = extentOf(this.asked.kind === 'TABLE' ? tables[0]! : reading);
    const isDirect = way.id === this.asked.id;
    if (!isDirect && !knows.sees(way.id))
      return { through: WITHHELD, rows, via: [`SELECT on a ${way.kind.toLowerCase()} that you may not see`] };
    const grounds =
      isDirect || knows.manages(way.id)
        ? explainPrivilege(world.access(subject, way), 'SELECT').at(-1)?.grounds.map(describeGround)
        : [`SELECT on ${labelOf(way)}`];
    return { through: isDirect ? null : way.fullName, rows, via: [...new Set(grounds)] };
  }

  /** Says where a path may give less than is told. */
  get warnings(): string[] {
    return this.all.some(({ reading }) => reading.form === 'unknown')
      ? [
          'A view reads changes or an earlier version, so what it leaves out cannot be told. It counts as giving all that its reader may see.',
        ]
      : [];
  }

  /** Given a column, only the paths that expose it. */
  readers(only?: Column): ReaderInfo[] {
    const { asked } = this;
    const tree = asked.kind === 'TABLE' ? new ColumnTree(this.world.table(asked.id).shape.fields) : undefined;
    return this.all
      .filter((path) => !only || this.gives(path, only))
      .map((path) => ({
        principal: path.subject.name,
        kind: path.subject.kind,
        ...this.infoOf(path),
        predicate: this.predicateOf(path),
        masks: tree ? this.tableMasksOf(path, tree, only) : this.viewMasksOf(path),
      }));
  }

  predicateOf(path: ReadPath): string {
    const { tables, reading } = path;
    if (tables.length === 0 || isFalse(reading.predicate))
      return describe(extentOf(reading) === 'FILTERED' ? PICKED_BY_QUERY : reading.predicate);
    return this.byTable(tables, (table) => this.conditionOn(path, table));
  }

  /** One text for each table, under its name where there are several. */
  byTable<Table extends { readonly id: string }>(
    tables: readonly Table[],
    textOf: (table: Table) => string,
  ): string {
    if (tables.length === 1) return textOf(tables[0]!);
    const nameOf = (id: string): string => (this.knows.sees(id) ? this.world.object(id).fullName : WITHHELD);
    return [...new Set(tables.map((table) => `${nameOf(table.id)}: ${textOf(table)}`))].sort().join('; ');
  }

  private conditionOn(path: ReadPath, table: GivenTable): string {
    const { world, knows } = this;
    const { predicate, pickedBy } = table;
    const views = world.withBases(path.object.id).filter((id) => !world.tableRow(id));
    const isKnown = knows.manages(table.id) && views.every((id) => knows.readsText(id));
    if (isKnown || extentOf(table) !== 'FILTERED') {
      const picking = path.reading.form === 'scan' ? WITHIN_LIMIT : PICKED_BY_QUERY;
      return describe(pickedBy === undefined ? predicate : simplifyPredicate(and(predicate, picking)));
    }
    const known = this.knownDecisionOf(path, table)?.predicate ?? TRUE;
    const isAll = pickedBy === undefined && digest(known) === digest(predicate);
    return describe(isAll ? known : simplifyPredicate(and(known, SECRET_CONDITION)));
  }

  /** For a clone that the asker does not manage, only the effect of its source's policies is shown. */
  private knownDecisionOf({ subject }: ReadPath, { id, decision }: GivenTable): Decision | undefined {
    if (this.knows.manages(id)) return decision;
    return this.asked.kind === 'TABLE'
      ? this.paths.readings.of(this.asked.id, subject)?.tables[0]?.decision
      : undefined;
  }

  /** By id, since a clone may have renamed the column. */
  private gives({ tables }: ReadPath, { id }: Column): boolean {
    return tables.some(
      (table) => (table.columns.get(this.world.columnName(table.id, id)) ?? HIDDEN) !== HIDDEN,
    );
  }

  /** A column that the path does not expose is HIDDEN. */
  private tableMasksOf(path: ReadPath, tree: ColumnTree, only: Column | undefined): MaskExplanation[] {
    const masks = (this.knownDecisionOf(path, path.tables[0]!)?.masks ?? []).flatMap((mask) => {
      const own = tree.byId(mask.column.id);
      const matters = own && (mask.outcome === 'hidden' || this.gives(path, own));
      return matters ? { path: own.path, told: { ...explainMask(mask), column: formatName(own.path) } } : [];
    });
    const absentAmong = (columns: readonly Column[]): Column[] =>
      columns.flatMap((each) => (this.gives(path, each) ? absentAmong(each.children) : each));
    const absent = (path.object.id === this.asked.id ? [] : absentAmong(tree.roots))
      .map((each) => ({ path: each.path, told: outcome(formatName(each.path), HIDDEN.label) }))
      .filter(({ told }) => !masks.some((mask) => mask.told.column === told.column));
    return [...masks, ...absent]
      .filter((each) => !only || pathsOverlap(each.path, only.path))
      .map(({ told }) => told);
  }

  /** The view's columns that are not as they are stored. A view on it gives no more than that. */
  private viewMasksOf({ subject }: ReadPath): MaskExplanation[] {
    const columns = [...(this.paths.readings.of(this.asked.id, subject)?.columns ?? [])];
    const altered = columns.filter(([, { level }]) => level < LEVELS.stored);
    if (this.world.tablesBehind(this.asked.id).every((id) => this.knows.manages(id)))
      return altered.map(([name, { label }]) => outcome(name, label));
    return altered.length > 0 ? [outcome(WITHHELD, WITHHELD)] : [];
  }
}
