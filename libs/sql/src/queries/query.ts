import type { CommonTable, QueryBody, QuerySyntax, SelectItem, SelectSyntax, SetOperator } from '#lib/expr';
import { written, type Operands } from '../expressions/operands.js';
import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, identifier, wholeNumber } from '../reading/terms.js';
import { fromClause } from './from.js';
import { groupBy } from './group-by.js';
import { alias, nameList, seesAll, starQualifier, tableAlias, UNBUILT_CLAUSES } from './lookahead.js';
import { queryOfBody, selectAll } from './select-all.js';
import { valuesBody } from './values.js';
import { orderings, windowOf } from './windows.js';

export function queryOf(cursor: Cursor, operands: Operands): QuerySyntax {
  return cursor.nested(() => {
    const common = cursor.accept('WITH') ? commonTables(cursor, operands) : [];
    // INTERSECT binds more tightly than the others.
    const body = setChain(cursor, { UNION: 'union', EXCEPT: 'except', MINUS: 'except' }, () =>
      setChain(cursor, { INTERSECT: 'intersect' }, () => queryTerm(cursor, operands)),
    );
    const orderBy = cursor.accept('ORDER BY') ? orderings(cursor, operands) : [];
    const unbuilt = UNBUILT_CLAUSES.find((phrase) => cursor.sees(phrase));
    if (unbuilt) throw cursor.error('NOT_SUPPORTED', `${unbuilt.replace(' (', '')} is not supported`);
    const paging = clauses(cursor, {
      limit: { LIMIT: () => (cursor.skip('ALL') ? undefined : wholeNumber(cursor)) },
      offset: { OFFSET: wholeNumber },
    });
    return { kind: 'query', with: common, body, orderBy, ...paging };
  });
}

function commonTables(cursor: Cursor, operands: Operands): CommonTable[] {
  const recursive = !cursor.sees('RECURSIVE AS') && cursor.acceptBeforeName('RECURSIVE');
  return cursor.list(() => {
    const { position } = cursor;
    const name = identifier(cursor);
    const columns = cursor.sees('(') ? nameList(cursor) : undefined;
    cursor.expect('AS');
    return { name, columns, query: cursor.parenthesized(() => operands.query()), recursive, position };
  });
}

function setChain(cursor: Cursor, operators: Choices<SetOperator>, operand: () => QueryBody): QueryBody {
  let left = operand();
  for (;;) {
    const { position } = cursor;
    const operator = operators[cursor.peek().key];
    if (!operator) return left;
    cursor.next();
    const all = cursor.choose({ ALL: true, DISTINCT: false }) ?? false;
    const earlier: readonly QueryBody[] =
      left.kind === 'set' && left.operator === operator && left.all === all ? left.operands : [left];
    left = { kind: 'set', operator, all, operands: [...earlier, operand()], position };
  }
}

function queryTerm(cursor: Cursor, operands: Operands): QueryBody {
  cursor.countRelation();
  if (cursor.sees('(')) return cursor.parenthesized(() => operands.query());
  if (cursor.accept('SELECT')) return select(cursor, operands);
  cursor.expect('VALUES');
  const values = valuesBody(cursor, operands);
  const names = tableAlias(cursor);
  if (names.alias === undefined) return values;
  return selectAll({ kind: 'subquery', query: queryOfBody(values), ...names });
}

function select(cursor: Cursor, operands: Operands): SelectSyntax {
  const distinct = cursor.skip('DISTINCT');
  if (!distinct && seesAll(cursor)) cursor.next();
  const items = cursor.list(() => selectItem(cursor, operands));
  const from = cursor.accept('FROM') ? fromClause(cursor, operands) : undefined;
  if (!from && items.some(({ kind }) => kind === 'star')) cursor.fail();
  const where = cursor.accept('WHERE') ? operands.expression() : undefined;
  const grouping = cursor.accept('GROUP BY') ? groupBy(cursor, operands) : undefined;
  const rest = clauses(cursor, {
    having: { HAVING: () => operands.expression() },
    windows: {
      WINDOW: () =>
        cursor.list(() => {
          const name = identifier(cursor);
          cursor.expect('AS');
          return { name, window: windowOf(cursor, operands) };
        }),
    },
    qualify: { QUALIFY: () => operands.expression() },
  });
  return { kind: 'select', distinct, items, from, where, groupBy: grouping, ...rest };
}

function selectItem(cursor: Cursor, operands: Operands): SelectItem {
  const { position } = cursor;
  const star = starQualifier(cursor);
  if (star) {
    const except = cursor.skip('EXCEPT') && cursor.parenthesized(() => cursor.list(() => dottedName(cursor)));
    return { kind: 'star', ...star, ...(except && { except }), position };
  }
  const expression = written(cursor, () => operands.expression());
  if (cursor.sees('AS (') && cursor.next())
    return { kind: 'expression', expression, columns: nameList(cursor) };
  return { kind: 'expression', expression, ...alias(cursor) };
}
