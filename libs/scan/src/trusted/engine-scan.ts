import { mayKnowStorage } from '#lib/catalog';
import { decodePath } from '#lib/core';
import { columnsOf, isTrue, print, quoteName, type DataType, type Dialect, type Expr } from '#lib/expr';
import type { GovernedScan } from '../deciding/decider.js';

/** A stored column, for an engine that can replace a column's values and not its type. */
export interface EngineColumn {
  readonly name: string;
  readonly type: DataType;
  readonly hidden: boolean;
  /** The filter or another column's mask reads it. */
  readonly readByPolicy: boolean;
  /** Over the raw columns. What is hidden is NULL. */
  readonly mask: string | undefined;
}

/** A decision as SQL that a trusted engine enforces. The SQL holds hash keys and mapping tables' values. */
export class EngineScan {
  // Truly private, so that the keys cannot be serialized or logged with the object.
  readonly #scan: GovernedScan;

  constructor(scan: GovernedScan) {
    this.#scan = scan;
  }

  get version(): number {
    return this.#scan.snapshot.version;
  }

  get revision(): number {
    return this.#scan.revision;
  }

  /** Also where a mask holds only for earlier versions. File names and former columns are then not to be shown. */
  get restricted(): boolean {
    const { decision, access, table } = this.#scan;
    return decision.restricted || !mayKnowStorage(access, table);
  }

  /** Names that the table's columns once had, as far as the catalog knows them. */
  get formerColumns(): string[] {
    const { snapshot, table } = this.#scan;
    const current = new Set(snapshot.fields.map(({ name }) => name.toLowerCase()));
    const known = table.columns.flatMap(({ path }) => path[0]?.toLowerCase() ?? []);
    return [...new Set(known)].filter((name) => !current.has(name));
  }

  filter(dialect: Dialect): string | undefined {
    const { predicate } = this.#scan.decision;
    return isTrue(predicate) ? undefined : this.print(predicate, dialect);
  }

  columns(dialect: Dialect): EngineColumn[] {
    const { decision, snapshot } = this.#scan;
    const served = new Set(decision.view.map(({ field }) => field.name));
    const read = new Set(
      [decision.predicate, ...decision.view.map(({ expr }) => expr)].flatMap(columnsOf).map(([name]) => name),
    );
    return decision.viewInPlace(snapshot.fields).map(({ field: { name, type }, expr, masked }) => ({
      name,
      type,
      hidden: !served.has(name),
      readByPolicy: read.has(name),
      mask: masked ? this.print(expr, dialect) : undefined,
    }));
  }

  /** Pinned to the version that was decided on, since a later one may have other columns. */
  sparkSelect(): string {
    const { decision, table } = this.#scan;
    const items = decision.view.map(({ field, expr, masked }) => {
      const name = quoteName(field.name, 'spark');
      return masked ? `${this.print(expr, 'spark')} AS ${name}` : name;
    });
    const source = `delta.${quoteName(decodePath(table.location), 'spark')} VERSION AS OF ${this.version}`;
    const filter = this.filter('spark');
    return `SELECT ${items.join(', ') || 'NULL'} FROM ${source}${filter ? ` WHERE ${filter}` : ''}`;
  }

  private print(expr: Expr, dialect: Dialect): string {
    return print(expr, dialect, { hashKey: this.#scan.enforcement.hashKey });
  }
}
