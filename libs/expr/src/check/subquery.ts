import { WeirError } from '#lib/errors';
import type { Expr, Lookup } from '../expr.js';
import type { SubquerySyntax, Syntax } from '../syntax.js';
import { COLUMN_FINDERS } from '../tag-predicate.js';
import { junction, node } from '../tree/builders.js';
import { walkOperands } from '../tree/syntax-traversal.js';
import { Types } from '../type-rules.js';
import { unifyCompared } from './coercion.js';
import { subqueriesOf } from './lookup-syntax.js';
import { findColumn, unknownColumn, type Scope } from './scope.js';
import { at } from './positions.js';

interface SideChecker {
  check(syntax: Syntax): Expr;
  condition(syntax: Syntax, where: string): Expr;
}

type Side = 'inner' | 'outer' | 'both' | 'neither';

const unsupported = (problem: string, { position }: Syntax, suggestion: string): WeirError =>
  new WeirError('NOT_SUPPORTED', problem, { position, suggestion });

const conjunctsOf = (syntax: Syntax): readonly Syntax[] =>
  syntax.kind === 'and' ? syntax.operands.flatMap(conjunctsOf) : [syntax];

/** Splits subqueries into what reads the mapping table and what reads the governed table. */
export class Subqueries {
  private tableId: string | undefined;

  constructor(
    private readonly outer: Scope,
    private readonly checkerFor: (scope: Scope) => SideChecker,
  ) {}

  check(subquery: SubquerySyntax, operand: Expr | undefined): Expr {
    const { id, scope } = this.open(subquery);
    const checkers = { inner: this.checkerFor(scope), outer: this.checkerFor(this.outer) };
    const filters: Expr[] = [];
    const keys: Lookup['keys'][number][] = [];

    for (const conjunct of subquery.where ? conjunctsOf(subquery.where) : []) {
      const side = this.sideOf(conjunct, scope);
      if (side === 'inner' || side === 'neither') {
        filters.push(checkers.inner.condition(conjunct, 'WHERE'));
        continue;
      }
      const [outer, inner] = this.correlation(conjunct, scope);
      keys.push(
        at(conjunct, () => pair(checkers.outer.check(outer), checkers.inner.check(inner), 'The operator =')),
      );
    }

    const { select } = subquery;
    if (select && ['outer', 'both'].includes(this.sideOf(select, scope))) {
      throw unsupported(
        'A subquery can select only columns of its mapping table',
        select,
        'Check the name of the column.',
      );
    }
    const member = operand && select && pair(operand, checkers.inner.check(select), 'IN');
    const lookup = {
      tableId: id,
      tableName: subquery.table,
      where: junction('and', filters),
      keys,
      ...(member && { member }),
    };
    return node({ kind: 'lookup', type: Types.boolean, lookup });
  }

  private open({ table, alias }: SubquerySyntax): { id: string; scope: Scope } {
    if (!this.outer.mappingTable) throw new WeirError('NOT_SUPPORTED', 'A subquery is not allowed here');
    const { id, scope } = this.outer.mappingTable(table);
    if ((this.tableId ??= id) !== id)
      throw new WeirError('NOT_SUPPORTED', 'An expression can read only one mapping table');
    const qualifiers =
      alias === undefined ? [...(scope.qualifiers ?? []), ...table.map((_, i) => table.slice(i))] : [[alias]];
    return {
      id,
      scope: { fields: scope.fields, qualifiers, resolveColumn: (parts) => scope.resolveColumn?.(parts) },
    };
  }

  private sideOf(syntax: Syntax, inner: Scope): Side {
    const sides = new Set<Side>();
    walkOperands(syntax, (part) => {
      if ('query' in part || (part.kind === 'call' && part.definition && subqueriesOf(part).length > 0)) {
        throw unsupported(
          'A subquery cannot hold another',
          part,
          'Join the two tables into one mapping table.',
        );
      }
      if (part.kind === 'call' && COLUMN_FINDERS.includes(part.name.toLowerCase())) sides.add('outer');
      if (part.kind !== 'name') return;
      at(part, () => {
        if (findColumn(inner, part.parts)) sides.add('inner');
        else if (findColumn(this.outer, part.parts)) sides.add('outer');
        else throw unknownColumn([inner, this.outer], part.parts);
      });
    });
    return sides.size > 1 ? 'both' : ([...sides][0] ?? 'neither');
  }

  private correlation(conjunct: Syntax, inner: Scope): [outer: Syntax, inner: Syntax] {
    if (conjunct.kind === 'compare' && conjunct.operator === '=') {
      const { left, right } = conjunct;
      const sides = `${this.sideOf(left, inner)} ${this.sideOf(right, inner)}`;
      if (sides === 'outer inner') return [left, right];
      if (sides === 'inner outer') return [right, left];
    }
    throw unsupported(
      'A subquery can read the governed table only in an equality with its mapping table',
      conjunct,
      'Join such equalities with AND, and move other conditions on the governed table out of the subquery.',
    );
  }
}

function pair(outer: Expr, inner: Expr, where: string): { outer: Expr; inner: Expr } {
  const unified = unifyCompared([outer, inner], where);
  return { outer: unified[0]!, inner: unified[1]! };
}
