import { WeirError } from '#lib/errors';
import {
  at,
  conjunctsOf,
  digest,
  simplify,
  simplifyPredicate,
  termsOf,
  type Expr,
  type OrderSyntax,
  type QuerySyntax,
  type SelectSyntax,
  type Syntax,
} from '#lib/expr';
import { fieldOf, idsIn, passed } from '../tree/expressions.js';
import type { Projected, Relation, SortKey } from '../tree/relation.js';
import { filtered, outputOf } from '../tree/traversal.js';
import { Calls } from './calls.js';
import { Clause, type ClauseOptions } from './clause.js';
import { requireComparable } from './comparable.js';
import { namesOf, valueOf, type Checked, type Context, type Input } from './context.js';
import { Grouping } from './grouping.js';
import { contentsOf } from './item-contents.js';
import { replacing } from './matching.js';
import { ambiguous, sameName, visible, type Names } from './names.js';
import { expandStars, ItemChecker, type Selected, type WrittenItem } from './select-list.js';
import { idsOfStep, idsReadBy, withExplodes, withSteps, type Step } from './steps.js';
import { sortKeysOf } from './windows.js';

export type Paging = Pick<QuerySyntax, 'orderBy' | 'limit' | 'offset'>;

const where = (relation: Relation, condition: Expr | undefined): Relation =>
  condition ? filtered(relation, conjunctsOf(simplifyPredicate(condition))) : relation;

/** One SELECT over what its FROM gives, with the ORDER BY and LIMIT that follow it. */
export function checkSelect(select: SelectSyntax, paging: Paging, input: Input, context: Context): Checked {
  context.compilation.count('selects');
  const names = namesOf(input.columns, context);
  // A condition takes NULL for a value that cannot be computed, also in a write.
  const reading = { ...context, isWritten: false };
  const whereClause = new Clause('WHERE', names, reading);
  const condition = select.where && whereClause.condition(select.where);
  const rows = where(withSteps(input.relation, whereClause.steps, reading), condition);
  return new SelectChecker(select, rows, names, context).check(paging);
}

/** Each clause is checked over the columns of FROM, and rewritten over the groups once it is known that there are any. */
class SelectChecker {
  private readonly grouping: Grouping;
  private readonly steps: Step[] = [];
  private readonly options: ClauseOptions;
  private readonly selected: Selected[] = [];
  private readonly byName = new Map<string, Selected[]>();

  constructor(
    private readonly select: SelectSyntax,
    rows: Relation,
    private readonly names: Names,
    private readonly context: Context,
  ) {
    const { steps } = this;
    this.grouping = new Grouping(rows, names, context);
    const calls = new Calls(context, (call) => steps.push({ kind: 'window', call }));
    this.options = {
      steps,
      aggregate: (syntax) => this.grouping.aggregate(syntax),
      windows: { named: select.windows ?? [], calls },
    };
  }

  check({ orderBy, ...range }: Paging): Checked {
    const { select, names, context, grouping, selected } = this;
    const explodes = this.checkList();
    if (select.groupBy === 'all') grouping.groupByAll(selected.map(({ expr }) => visible(expr)));

    // A key of GROUP BY wins over an alias, and an alias over any other column.
    const lookUp: ClauseOptions['lookUp'] = (parts) => {
      const alias = this.selectedAs(parts);
      const own = alias && !names.isUnique(parts) ? undefined : names.findOwn(parts)?.expr;
      return own && (grouping.isKey(own) || !this.isGrouped) ? own : (alias ?? own);
    };
    const havingClause = new Clause('HAVING', names, context, { lookUp, aggregate: this.options.aggregate });
    const having = select.having && havingClause.condition(select.having);
    const qualify = select.qualify && this.clause('QUALIFY', lookUp).condition(select.qualify);
    const keys = this.sortKeys(orderBy);

    // An aggregate of a hidden column is absent from a view, but still makes one row of all.
    const aggregates = select.items.some(
      (item) => item.kind === 'expression' && contentsOf(item.expression.syntax).aggregate,
    );
    const grouped = grouping.finish(
      aggregates || select.having !== undefined || Array.isArray(select.groupBy),
    );
    // An alias can bring into a clause what is computed only after it.
    const later = new Set([...this.steps, ...explodes].flatMap(idsOfStep));
    const extended = (input: Relation, steps: readonly Step[], condition?: Expr): Relation => {
      for (const step of steps) {
        requireComputed(idsReadBy(step), later);
        for (const id of idsOfStep(step)) later.delete(id);
      }
      requireComputed(condition ? idsIn(condition) : [], later);
      return where(grouped.withSteps(input, steps), condition && grouped.rewritten(condition));
    };
    const kept = extended(grouped.relation, havingClause.steps, having);
    const relation = extended(kept, withExplodes(this.steps, explodes), qualify);
    return this.projected(
      relation,
      selected.map((item) => ({ ...item, expr: item.expr && grouped.rewritten(item.expr) })),
      keys.map((key) => ({ ...key, expr: grouped.rewritten(key.expr) })),
      range,
    );
  }

  private get isGrouped(): boolean {
    return (
      this.select.groupBy !== undefined || this.select.having !== undefined || this.grouping.hasAggregates
    );
  }

  private clause(place: string, lookUp: ClauseOptions['lookUp']): Clause {
    return new Clause(place, this.names, this.context, { ...this.options, lookUp });
  }

  /** Checks GROUP BY and the select list, and gives the steps that explode. */
  private checkList(): Step[] {
    const { select, names, context } = this;
    const items = expandStars(select.items, names, context);
    const clause = this.clause(
      'the select list',
      (parts) => names.findOwn(parts)?.expr ?? this.selectedAs(parts),
    );
    const checker = new ItemChecker(clause, names, context);
    if (typeof select.groupBy === 'object')
      this.grouping.groupBy(select.groupBy, (syntax) => this.groupKey(syntax, items, checker.keys));
    if (select.groupBy === 'all') this.groupBySubqueries(items, checker.keys);
    for (const item of items) {
      for (const checked of 'expression' in item ? checker.check(item) : [item]) {
        const each = { ...checked, expr: checked.expr && this.grouping.orKey(checked.expr) };
        this.selected.push(each);
        const key = each.name.toLowerCase();
        if (!this.byName.get(key)?.push(each)) this.byName.set(key, [each]);
      }
    }
    return checker.explodes;
  }

  /** A subquery that is part of a key of GROUP BY ALL is computed before the grouping. */
  private groupBySubqueries(items: readonly (WrittenItem | Selected)[], known: Map<WrittenItem, Expr>): void {
    for (const item of items.filter((each) => 'expression' in each)) {
      const { syntax } = item.expression;
      const { subquery, aggregate, windowOrExplode } = contentsOf(syntax);
      if (!subquery || aggregate || windowOrExplode) continue;
      known.set(item, this.grouping.keyClause.value(syntax));
      this.grouping.addKey(known.get(item)!);
    }
  }

  /** GROUP BY may give a selected value by its number, or by an alias that no column of FROM has. */
  private groupKey(
    syntax: Syntax,
    items: readonly (WrittenItem | Selected)[],
    known: Map<WrittenItem, Expr>,
  ): Expr {
    const { keyClause } = this.grouping;
    const isBare =
      syntax.kind === 'name' &&
      syntax.parts.length === 1 &&
      !at(syntax, () => this.names.findOwn(syntax.parts));
    if (isBare) this.names.searched(items.length);
    const item = isBare
      ? items.find((each) => 'expression' in each && sameName(each.alias ?? '', syntax.parts[0]!))
      : numbered(syntax, items, 'GROUP BY');
    if (!item) return keyClause.value(syntax);
    if (!('expression' in item)) return visible(item.expr);
    if (!known.has(item)) known.set(item, keyClause.value(item.expression.syntax));
    return known.get(item)!;
  }

  private selectedAs([name = '', ...fields]: readonly string[]): Expr | undefined {
    const namesakes = this.byName.get(name.toLowerCase()) ?? [];
    // Several are digested to tell them apart.
    if (namesakes.length > 1)
      for (const { expr } of namesakes) this.context.compilation.count('terms', expr ? termsOf(expr) : 1);
    const found = namesakes.flatMap(({ expr }) => fields.reduce(fieldOf, visible(expr)) ?? []);
    if (found.length > 1 && new Set(found.map(digest)).size > 1) throw ambiguous([name, ...fields]);
    return found[0];
  }

  private sortKeys(orderBy: readonly OrderSyntax[]): SortKey[] {
    const { selected, names } = this;
    const [first] = orderBy;
    const parts = orderBy.length === 1 && first?.expression.kind === 'name' ? first.expression.parts : [];
    if (
      parts.length === 1 &&
      sameName(parts[0]!, 'all') &&
      !this.selectedAs(parts) &&
      !names.findOwn(parts)
    ) {
      const { descending, nullsFirst } = first!;
      return selected.map(({ expr }) => ({
        descending,
        nullsFirst,
        expr: requireComparable(visible(expr), 'ORDER BY'),
      }));
    }
    const clause = this.clause('ORDER BY', (name) => this.selectedAs(name) ?? names.findOwn(name)?.expr);
    return sortKeysOf(orderBy, (syntax) => {
      const item = numbered(syntax, selected, 'ORDER BY');
      return item ? visible(item.expr) : clause.value(syntax);
    });
  }

  private projected(
    input: Relation,
    selected: readonly Selected[],
    order: readonly SortKey[],
    range: Omit<Paging, 'orderBy'>,
  ): Checked {
    const { context, select } = this;
    const items = selected.map((item) => ({
      ...item,
      column: item.expr && context.compilation.newColumn(item.expr.type),
    }));
    const present = items.flatMap(({ name, expr, column }) => (expr && column ? { name, expr, column } : []));
    const values: Projected[] = present.map(({ name, expr, column }) => ({
      column,
      ...valueOf(expr, name, context),
    }));

    const overOutputs = order.length > 0 ? replacing(present) : (expr: Expr) => expr;
    const keys = order
      .map((key) => ({ ...key, expr: simplify(overOutputs(key.expr)) }))
      .filter(({ expr }) => idsIn(expr).length > 0);
    const sorted = new Set(keys.flatMap(({ expr }) => idsIn(expr)));
    const others = outputOf(input).filter(({ id }) => sorted.has(id));
    let relation: Relation = { kind: 'project', input, values: [...values, ...others.map(passed)] };
    if (select.distinct) {
      if (others.length > 0)
        throw new WeirError('INVALID_ARGUMENT', 'With DISTINCT, ORDER BY can use only what is selected');
      const columns = items.map(({ column }) => requireComparable(visible(column), 'DISTINCT'));
      relation = { kind: 'aggregate', input: relation, keys: columns, calls: [] };
    }
    if (keys.length > 0) relation = { kind: 'sort', input: relation, keys };
    const { limit, offset = 0 } = range;
    if (limit !== undefined || offset > 0) relation = { kind: 'limit', input: relation, limit, offset };
    return { relation, outputs: items.map(({ name, text, column }) => ({ name, text, column })) };
  }
}

function requireComputed(ids: readonly string[], later: ReadonlySet<string>): void {
  if (!ids.some((id) => later.has(id))) return;
  throw new WeirError('NOT_SUPPORTED', 'An alias stands here for a value that is computed only later', {
    suggestion: 'Select it in a subquery, and use it outside.',
  });
}

/** The item that a whole number stands for. */
function numbered<T>(syntax: Syntax, items: readonly T[], clause: string): T | undefined {
  if (syntax.kind !== 'literal' || syntax.type.kind !== 'integer') return undefined;
  const item = items[Number(syntax.value) - 1];
  if (item) return item;
  const problem = `${clause} ${String(syntax.value)} is not the number of a selected column`;
  throw new WeirError('INVALID_ARGUMENT', problem, { position: syntax.position });
}
