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
  type ResolvedMask,
  type Securable,
} from '#lib/policy';
import {
  extentOf,
  HIDDEN,
  LEVELS,
  sourceKey,
  WITHHELD,
  type GivenTable,
  type ReadPath,
  type ReadPaths,
  type World,
} from '#lib/policy-files';
import type { Knowledge } from './access-knowledge.js';
import { CONDITIONAL, explainMask, maskKindOf, type MaskExplanation } from './mask-explanation.js';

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

/** Says so where a path may give less than is told. */
export function doubtAbout({ reading }: ReadPath): string | null {
  return reading.form === 'unknown'
    ? 'A view reads changes or an earlier version, so what it leaves out cannot be told. It counts as giving all that its reader may see.'
    : null;
}

/** The paths to one table or view, described without naming anything that the asker may not see. */
export class AccessPaths {
  /** Undefined for a view. */
  readonly tree: ColumnTree | undefined;
  #all: readonly ReadPath[] | undefined;

  constructor(
    private readonly world: World,
    readonly asked: Securable,
    private readonly paths: ReadPaths,
    private readonly knows: Knowledge,
  ) {
    this.tree = asked.kind === 'TABLE' ? new ColumnTree(world.table(asked.id).shape.fields) : undefined;
  }

  get all(): readonly ReadPath[] {
    return (this.#all ??= [...this.paths.to(this.asked.id)]);
  }

  wayOf({ object, share, reading, tables }: ReadPath): Omit<PathInfo, 'via'> {
    const way = share ?? object;
    const rows = extentOf(this.asked.kind === 'TABLE' ? tables[0]! : reading);
    if (way.id === this.asked.id) return { through: null, rows };
    return { through: this.knows.sees(way.id) ? way.fullName : WITHHELD, rows };
  }

  infoOf(path: ReadPath): PathInfo {
    const { world, knows } = this;
    const [way, info] = [path.share ?? path.object, this.wayOf(path)];
    if (info.through === WITHHELD)
      return { ...info, via: [`SELECT on a ${way.kind.toLowerCase()} that you may not see`] };
    const grounds =
      info.through === null || knows.oversees(way.id)
        ? explainPrivilege(world.access(path.subject, way), 'SELECT').at(-1)?.grounds.map(describeGround)
        : [`SELECT on ${labelOf(way)}`];
    return { ...info, via: [...new Set(grounds)] };
  }

  get warnings(): string[] {
    return [...new Set(this.all.flatMap((path) => doubtAbout(path) ?? []))];
  }

  /** Given a column, only the paths that expose it. */
  readers(only?: Column): ReaderInfo[] {
    return this.all
      .filter((path) => !only || this.gives(path, only))
      .map((path) => this.readerOf(path, only));
  }

  readerOf(path: ReadPath, only?: Column): ReaderInfo {
    return {
      principal: path.subject.name,
      kind: path.subject.kind,
      ...this.infoOf(path),
      predicate: this.predicateOf(path),
      masks: this.tree ? this.tableMasksOf(path, this.tree, only) : this.viewMasksOf(path),
    };
  }

  /** The kind of mask on a table's column: null where it is clear, and undefined where the path does not give it. */
  maskOn(path: ReadPath, target: Column): string | null | undefined {
    if (!this.gives(path, target)) return undefined;
    const mask = this.knownDecisionOf(path, path.tables[0]!)?.masks.find((each) => {
      const masked = this.tree?.byId(each.column.id)?.path;
      return masked && masked.length <= target.path.length && pathsOverlap(masked, target.path);
    });
    return mask ? maskKindOf(mask) : null;
  }

  /** The same for a view's column, which is clear unless all that it is made from is masked. */
  viewMaskOn({ subject }: ReadPath, name: string): string | null | undefined {
    const reading = this.paths.readings.of(this.asked.id, subject);
    const treatment = reading?.columns.get(name);
    if (treatment === HIDDEN) return undefined;
    if (!reading || !treatment || !this.overseesTables) return null;
    if (treatment.label === 'NULL') return treatment.label;
    const masks = new Map(
      reading.tables.flatMap(({ decision }, place) =>
        decision.masks.map((mask) => [sourceKey(place, formatName(mask.column.path)), mask]),
      ),
    );
    const found = (treatment.sources ?? []).map((source) => masks.get(source));
    if (found.length === 0 || !found.every((mask) => mask !== undefined)) return null;
    const kinds = [...new Set(found.map(maskKindOf))].sort();
    return kinds.includes(CONDITIONAL) ? CONDITIONAL : kinds.join(', ');
  }

  get overseesTables(): boolean {
    return this.world.tablesBehind(this.asked.id).every((id) => this.knows.oversees(id));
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
    const known = (this.readsPoliciesOf(table) && this.knownDecisionOf(path, table)?.predicate) || TRUE;
    const isAll = pickedBy === undefined && digest(known) === digest(predicate);
    return describe(isAll ? known : simplifyPredicate(and(known, SECRET_CONDITION)));
  }

  /** Whether the expressions of `knownDecisionOf` may be shown. They can quote values, so not to an auditor. */
  private readsPoliciesOf({ id }: GivenTable): boolean {
    return this.knows.manages(this.knows.oversees(id) ? id : this.asked.id);
  }

  /** For a clone that the asker does not oversee, only the effect of its source's policies is shown. */
  private knownDecisionOf({ subject }: ReadPath, { id, decision }: GivenTable): Decision | undefined {
    if (this.knows.oversees(id)) return decision;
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
    const table = path.tables[0]!;
    const explain = (mask: ResolvedMask): MaskExplanation =>
      this.readsPoliciesOf(table)
        ? explainMask(mask)
        : { ...explainMask(mask), result: maskKindOf(mask), problem: null };
    const masks = (this.knownDecisionOf(path, table)?.masks ?? []).flatMap((mask) => {
      const own = tree.byId(mask.column.id);
      const matters = own && (mask.outcome === 'hidden' || this.gives(path, own));
      return matters ? { path: own.path, told: { ...explain(mask), column: formatName(own.path) } } : [];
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
  private viewMasksOf(path: ReadPath): MaskExplanation[] {
    const columns = [...(this.paths.readings.of(this.asked.id, path.subject)?.columns ?? [])];
    const altered = columns.filter(([, { level }]) => level < LEVELS.stored);
    if (this.world.tablesBehind(this.asked.id).every((id) => this.knows.manages(id)))
      return altered.map(([name, { label }]) => outcome(name, label));
    if (this.overseesTables)
      return altered.map(([name, each]) =>
        outcome(name, each === HIDDEN ? each.label : (this.viewMaskOn(path, name) ?? 'COMPUTED')),
      );
    return altered.length > 0 ? [outcome(WITHHELD, WITHHELD)] : [];
  }
}
