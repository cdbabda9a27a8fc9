import { WeirError } from '#lib/errors';
import { at, formatName, sameType, type Expr, type SelectItem, type Syntax } from '#lib/expr';
import { fieldOf, refTo } from '../tree/expressions.js';
import type { Clause } from './clause.js';
import { columnNameOf } from './column-name.js';
import type { Context } from './context.js';
import { checkExplode, isExplode, renamed } from './explode.js';
import { HiddenColumnError, isQualifiedBy, sameName, type Named, type Names } from './names.js';
import type { Step } from './steps.js';

type Path = readonly string[];
type Star = SelectItem & { kind: 'star' };
export type WrittenItem = SelectItem & { kind: 'expression' };

export interface Selected extends Named {
  readonly text?: string | undefined;
}

/** The select list, with each `*` replaced by its columns. */
export function expandStars(
  items: readonly SelectItem[],
  names: Names,
  context: Context,
): (WrittenItem | Selected)[] {
  return items.flatMap((item): readonly (WrittenItem | Selected)[] => {
    if (item.kind === 'expression') return [item];
    const columns = at(item, () => starColumns(item, names, context));
    context.compilation.count('terms', columns.length);
    return columns.map(({ name, expr }) => ({ name, expr }));
  });
}

function starColumns(
  { qualifier = [], except = [] }: Star,
  names: Names,
  context: Context,
): readonly Named[] {
  names.searched(names.columns.length * (1 + except.length));
  let columns: readonly Named[] = names.columns.filter((column) => isQualifiedBy(column, qualifier));
  let within = names;
  if (qualifier.length > 0 && columns.length === 0) {
    const struct = names.findOwn(qualifier)?.expr;
    if (struct?.type.kind !== 'struct')
      throw new WeirError(
        'UNKNOWN_COLUMN',
        'Only a struct, or the name or the alias of a table, can stand before .*',
      );
    // Fewer columns would change what a view means: a NATURAL JOIN could lose a key.
    const partial = context.isInView
      ? context.compilation.tables.flatMap((table) => table.partialStructs ?? [])
      : [];
    if (partial.some((type) => sameType(type, struct.type))) throw new HiddenColumnError();
    columns = struct.type.fields.map(({ name }) => ({ name, expr: fieldOf(struct, name) }));
  }
  if (qualifier.length > 0) within = names.narrowedTo(columns);
  const removed = new Map<Named, Path[]>();
  for (const parts of except) {
    // Leaving out a hidden column asks nothing about it.
    const hidden = columns.find(
      ({ name, expr }) => !expr && name.toLowerCase() === parts.at(-1)!.toLowerCase(),
    );
    const found = hidden && parts.length === 1 ? { column: hidden, fields: [] } : within.findOwn(parts);
    if (!found) throw within.unknown(parts);
    if (!removed.get(found.column)?.push(found.fields)) removed.set(found.column, [found.fields]);
  }
  const kept = columns.flatMap((column) => {
    const paths = removed.get(column);
    const expr = paths && column.expr && without(column.expr, paths);
    return paths ? (expr ? { name: column.name, expr } : []) : column;
  });
  if (kept.length === 0) throw new WeirError('INVALID_ARGUMENT', 'There are no columns for * to select');
  return kept;
}

/** The value less the fields at these paths. Undefined where nothing is left. As in Spark, NULL becomes a struct of NULLs. */
function without(value: Expr, paths: readonly Path[]): Expr | undefined {
  if (paths.length === 0) return value;
  if (value.type.kind !== 'struct' || paths.some((path) => path.length === 0)) return undefined;
  const parts = value.type.fields.flatMap(({ name }) => {
    const below = paths.filter(([first]) => sameName(first!, name)).map((path) => path.slice(1));
    const rest = without(fieldOf(value, name)!, below);
    return rest ? { field: { name, type: rest.type, nullable: true }, rest } : [];
  });
  if (parts.length === 0) return undefined;
  const type = { kind: 'struct', fields: parts.map(({ field }) => field) } as const;
  return { kind: 'struct', type, values: parts.map(({ rest }) => rest) };
}

/** Checks the written items of a select list. */
export class ItemChecker {
  /** They multiply the rows, which happens before windows and QUALIFY. */
  readonly explodes: Step[] = [];
  /** Items that GROUP BY names, and has checked already. */
  readonly keys = new Map<WrittenItem, Expr>();

  constructor(
    private readonly clause: Clause,
    private readonly names: Names,
    private readonly context: Context,
  ) {}

  check(item: WrittenItem): readonly Selected[] {
    const { expression, alias, columns } = item;
    const { syntax } = expression;
    if (syntax.kind === 'call' && isExplode(syntax)) {
      return at(syntax, () => {
        const { step, outputs } = checkExplode(syntax, (operand) => this.clause.value(operand), this.context);
        this.explodes.push(step);
        const named = renamed(outputs, alias === undefined ? columns : [alias]);
        return named.map(({ name, column }) => ({ name, expr: refTo(column) }));
      });
    }
    if (columns) {
      const problem = `Only explode and its kin can be named (${columns.map((name) => formatName([name])).join(', ')})`;
      throw new WeirError('INVALID_ARGUMENT', problem, { position: syntax.position });
    }
    const expr = this.keys.get(item) ?? this.unlessHidden(syntax);
    if (alias !== undefined) return [{ name: alias, expr }];
    return [{ name: (expr && this.spellingOf(syntax)) ?? columnNameOf(syntax), text: expression.text, expr }];
  }

  private unlessHidden(syntax: Syntax): Expr | undefined {
    try {
      return this.clause.value(syntax);
    } catch (error) {
      if (error instanceof HiddenColumnError) return undefined;
      throw error;
    }
  }

  /** A bare column is named as its table spells it. */
  private spellingOf(syntax: Syntax): string | undefined {
    const found = syntax.kind === 'name' ? this.names.findOwn(syntax.parts) : undefined;
    if (!found || found.fields.length === 0) return found?.column.name;
    return found.expr.kind === 'column' ? found.expr.path.at(-1) : undefined;
  }
}
