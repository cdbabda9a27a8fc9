import type {
  CommonTable,
  QueryBody,
  QuerySyntax,
  SelectItem,
  SelectSyntax,
  SetOperator,
  Syntax,
} from '#lib/expr';
import { computedFrom } from '../expressions/foreign-forms.js';
import { written, type Operands } from '../expressions/operands.js';
import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, identifier, wholeNumber } from '../reading/terms.js';
import { fromClause } from './from.js';
import { groupBy } from './group-by.js';
import { alias, nameList, seesAll, starQualifier, tableAlias, UNBUILT_CLAUSES } from './lookahead.js';
import { queryOfBody, selectAll } from './select-all.js';
import { tableSource } from './table-source.js';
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
    if (cursor.foreign)
      return { kind: 'query', with: common, body, orderBy: [...orderBy, ...foreignPaging(cursor, operands)] };
    const unbuilt = UNBUILT_CLAUSES.find((phrase) => cursor.sees(phrase));
    if (unbuilt) throw cursor.error('NOT_SUPPORTED', `${unbuilt.replace(' (', '')} is not supported`);
    const paging = clauses(cursor, {
      limit: { LIMIT: () => (cursor.skip('ALL') ? undefined : wholeNumber(cursor)) },
      offset: { OFFSET: wholeNumber },
    });
    return { kind: 'query', with: common, body, orderBy, ...paging };
  });
}

/** Gives the keys that arrange the rows. How many rows are kept does not bear on lineage. */
function foreignPaging(cursor: Cursor, operands: Operands): QuerySyntax['orderBy'] {
  const keys: QuerySyntax['orderBy'][] = [];
  while (cursor.skipForeign('ORDER BY', 'SORT BY', 'CLUSTER BY', 'DISTRIBUTE BY'))
    keys.push(orderings(cursor, operands));
  while (cursor.skipForeign('LIMIT', 'OFFSET', 'FETCH FIRST', 'FETCH NEXT')) {
    if (!cursor.sees('ROW ONLY')) operands.expression();
    cursor.skipForeign('ROWS ONLY', 'ROW ONLY', 'ROWS', 'ROW');
  }
  return keys.flat();
}

/** What follows WITH. */
export function commonTables(cursor: Cursor, operands: Operands): CommonTable[] {
  const recursive = !cursor.sees('RECURSIVE AS') && cursor.acceptBeforeName('RECURSIVE');
  return cursor.list(() => {
    const { position } = cursor;
    const name = identifier(cursor);
    const columns = cursor.sees('(') ? nameList(cursor) : undefined;
    cursor.expect('AS');
    cursor.skipForeign('MATERIALIZED', 'NOT MATERIALIZED');
    return { name, columns, query: cursor.parenthesized(() => operands.query()), recursive, position };
  });
}

function setChain(cursor: Cursor, operators: Choices<SetOperator>, operand: () => QueryBody): QueryBody {
  let left = operand();
  let chain: QueryBody[] = [];
  for (;;) {
    const { position } = cursor;
    const operator = operators[cursor.peek().key];
    if (!operator) return left;
    cursor.next();
    const all = cursor.choose({ ALL: true, DISTINCT: false }) ?? false;
    if (left.kind !== 'set' || left.operator !== operator || left.all !== all) {
      cursor.countJoin();
      chain = [left];
    }
    chain.push(operand());
    left = { kind: 'set', operator, all, operands: chain, position };
  }
}

function queryTerm(cursor: Cursor, operands: Operands): QueryBody {
  cursor.countRelation();
  if (cursor.sees('(')) return cursor.parenthesized(() => operands.query());
  if (cursor.accept('SELECT')) return select(cursor, operands);
  if (cursor.skipForeign('TABLE')) return selectAll(tableSource(cursor, operands));
  cursor.expect('VALUES');
  const values = valuesBody(cursor, operands);
  const names = tableAlias(cursor);
  if (names.alias === undefined) return values;
  return selectAll({ kind: 'subquery', query: queryOfBody(values), ...names });
}

function select(cursor: Cursor, operands: Operands): SelectSyntax {
  const expression = (): Syntax => operands.expression();
  const distinctOn = cursor.skipForeign('DISTINCT ON') && cursor.parenthesized(() => cursor.list(expression));
  const distinct = cursor.skip('DISTINCT');
  if (!distinct && seesAll(cursor)) cursor.next();
  const items = cursor.list(() => selectItem(cursor, operands));
  const from = cursor.accept('FROM') ? fromClause(cursor, operands) : undefined;
  if (!from && !cursor.foreign && items.some(({ kind }) => kind === 'star')) cursor.fail();
  const grouping = (): SelectSyntax['groupBy'] => groupBy(cursor, operands);
  const namedWindow = (): NonNullable<SelectSyntax['windows']>[number] => {
    const name = identifier(cursor);
    cursor.expect('AS');
    return { name, window: windowOf(cursor, operands) };
  };
  const late = {
    having: { HAVING: expression },
    windows: { WINDOW: () => cursor.list(namedWindow) },
    qualify: { QUALIFY: expression },
  };
  const rest = cursor.foreign
    ? clauses(cursor, { where: { WHERE: expression }, groupBy: { 'GROUP BY': grouping }, ...late })
    : {
        where: cursor.accept('WHERE') ? expression() : undefined,
        groupBy: cursor.accept('GROUP BY') ? grouping() : undefined,
        ...clauses(cursor, late),
      };
  // DISTINCT ON keeps one row of each partition, as QUALIFY can.
  if (distinctOn) rest.qualify = computedFrom(...distinctOn, ...(rest.qualify ? [rest.qualify] : []));
  return { kind: 'select', distinct, items, from, ...rest };
}

function selectItem(cursor: Cursor, operands: Operands): SelectItem {
  const { position } = cursor;
  const star = starQualifier(cursor);
  if (star) {
    const except =
      (cursor.skip('EXCEPT') || cursor.skipForeign('EXCLUDE')) &&
      cursor.parenthesized(() => cursor.list(() => dottedName(cursor)));
    return { kind: 'star', ...star, ...(except && { except }), position };
  }
  const expression = written(cursor, () => operands.expression());
  if (cursor.sees('AS (') && cursor.next())
    return { kind: 'expression', expression, columns: nameList(cursor) };
  return { kind: 'expression', expression, ...alias(cursor) };
}
