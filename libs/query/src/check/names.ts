import { didYouMean, WeirError } from '#lib/errors';
import { formatName, type Expr } from '#lib/expr';
import { fieldOf } from '../tree/expressions.js';

type Name = readonly string[];

/** A column that can be named. */
export interface Named {
  readonly name: string;
  /** Undefined in a view, for a column that is hidden from the reader or made from one that is. */
  readonly expr: Expr | undefined;
  /** The table's full name or its alias. Any end of it may stand before the name. */
  readonly table?: Name | undefined;
  /** One side's own column of USING, which the bare name and `*` pass over. */
  readonly needsQualifier?: boolean;
}

/**
 * A view's query touched a hidden column. Hidden columns keep their names and places there, or the query could
 * come to mean something else: a name could find another table's column, and a NATURAL JOIN could lose a key.
 */
export class HiddenColumnError extends Error {}

export function visible<T>(value: T | undefined): T {
  if (value === undefined) throw new HiddenColumnError();
  return value;
}

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export function byLowerName(columns: readonly Named[]): Map<string, Named[]> {
  const byName = new Map<string, Named[]>();
  for (const column of columns) {
    const key = column.name.toLowerCase();
    if (!byName.get(key)?.push(column)) byName.set(key, [column]);
  }
  return byName;
}

export function isQualifiedBy({ table = [], needsQualifier }: Named, qualifier: Name): boolean {
  if (qualifier.length === 0) return !needsQualifier;
  return (
    qualifier.length <= table.length &&
    qualifier.every((part, i) => sameName(part, table.at(i - qualifier.length)!))
  );
}

export function ambiguous(parts: Name): WeirError {
  return new WeirError('INVALID_ARGUMENT', `The name ${formatName(parts)} could mean more than one column`, {
    suggestion: 'Put the name or the alias of its table before it, or rename one with AS.',
  });
}

/** A column, and the fields under it that a name goes on to. */
export interface Found {
  readonly column: Named;
  readonly fields: Name;
  readonly expr: Expr;
}

/** The columns that one query's expressions can name, and behind them those of the queries around it. */
export class Names {
  private readonly byName: ReadonlyMap<string, Named[]>;

  constructor(
    readonly columns: readonly Named[],
    /** In a view over tables with hidden fields, a field that is missing is taken for a hidden one. */
    private readonly mayHideFields: boolean,
    /** Told how many columns each search goes through. */
    readonly searched: (count: number) => void,
    readonly outer?: Names,
  ) {
    this.byName = byLowerName(columns);
  }

  private namesakes(name: string): readonly Named[] {
    const found = this.byName.get(name.toLowerCase()) ?? [];
    this.searched(found.length);
    return found;
  }

  /** Among this query's own columns. A struct column wins over a table of the same name. */
  findOwn(parts: Name): Found | undefined {
    let lacksField = false;
    for (const [place, name] of parts.entries()) {
      const [column, second] = this.namesakes(name).filter((each) =>
        isQualifiedBy(each, parts.slice(0, place)),
      );
      if (!column) continue;
      const fields = parts.slice(place + 1);
      const expr = fields.reduce(fieldOf, column.expr);
      if (expr && second) throw ambiguous(parts);
      if (expr) return { column, fields, expr };
      lacksField ||= this.mayHideFields && (!column.expr || column.expr.type.kind === 'struct');
    }
    if (lacksField) throw new HiddenColumnError();
    return undefined;
  }

  /** Whether a name without a qualifier finds at most one column. */
  isUnique([name = '']: Name): boolean {
    return this.namesakes(name).filter((each) => !each.needsQualifier).length <= 1;
  }

  narrowedTo(columns: readonly Named[]): Names {
    return new Names(columns, this.mayHideFields, this.searched);
  }

  find(parts: Name): Found | undefined {
    return this.findOwn(parts) ?? this.outer?.find(parts);
  }

  unknown(parts: Name): WeirError {
    return new WeirError('UNKNOWN_COLUMN', `There is no column ${formatName(parts)}`, {
      suggestion: this.suggest(parts),
    });
  }

  private suggest(parts: Name): string | undefined {
    const [name, before] = [parts.at(-1)!, parts.slice(0, -1)];
    const parent = before.length > 0 ? this.findOwn(before)?.expr.type : undefined;
    if (parent)
      return didYouMean(name, parent.kind === 'struct' ? parent.fields.map((field) => field.name) : []);
    const siblings = this.columns.filter((column) => isQualifiedBy(column, before));
    const namesake = this.byName.get(name.toLowerCase())?.[0];
    if (namesake && siblings.length === 0) {
      const qualified = namesake.table ? ` or ${formatName([...namesake.table, name])}` : '';
      return `Did you mean ${formatName([name])}${qualified}?`;
    }
    const candidates = (siblings.length > 0 ? siblings : this.columns).map((column) => column.name);
    return didYouMean(name, candidates) ?? this.outer?.suggest(parts);
  }
}
