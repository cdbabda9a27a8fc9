import type { Cursor } from '../reading/cursor.js';
import { wholeNumber } from '../reading/terms.js';
import type {
  CommonTable,
  FlowExpression,
  FlowItem,
  FlowQuery,
  FlowSelect,
  FlowSource,
  TableReference,
} from './flow-syntax.js';
import { ExpressionReader } from './read-expression.js';
import {
  optionalAlias,
  qualifiedName,
  seesName,
  seesSubquery,
  skipAny,
  skipBrackets,
  word,
  wordList,
} from './words.js';

const JOIN_WORDS = ['NATURAL', 'INNER', 'CROSS', 'LEFT', 'RIGHT', 'FULL', 'OUTER', 'SEMI', 'ANTI'];

function selectAll(source: FlowSource): FlowSelect {
  const items = [{ kind: 'star', qualifier: [], except: [] }] as const;
  return { kind: 'select', items, from: [source], conditions: [], keys: [] };
}

export class QueryReader {
  readonly expressions: ExpressionReader;
  /** Every name after FROM or JOIN so far, those of common tables included. */
  readonly references: TableReference[] = [];

  constructor(private readonly cursor: Cursor) {
    this.expressions = new ExpressionReader(cursor, () => this.query());
  }

  query(): FlowQuery {
    return this.cursor.nested(() => {
      const tables = this.commonTables();
      const query = this.ordered(this.setOperation());
      return tables.length > 0 ? { kind: 'with', tables, query } : query;
    });
  }

  commonTables(): CommonTable[] {
    const { cursor } = this;
    if (!cursor.skip('WITH')) return [];
    const recursive = cursor.skip('RECURSIVE');
    return cursor.list(() => {
      const name = word(cursor);
      const columns = cursor.sees('(') ? wordList(cursor) : undefined;
      cursor.expect('AS');
      skipAny(cursor, 'MATERIALIZED', 'NOT MATERIALIZED');
      return { name, columns, recursive, query: cursor.parenthesized(() => this.query()) };
    });
  }

  /** What follows FROM. The conditions of its joins are added to `conditions`. */
  sources(conditions: FlowExpression[]): FlowSource[] {
    const { cursor } = this;
    const sources = this.source(conditions);
    for (;;) {
      if (cursor.skip('LATERAL VIEW')) sources.push(this.lateralView());
      else if (cursor.skip(',')) sources.push(...this.source(conditions));
      else if (cursor.sees('JOIN') || JOIN_WORDS.includes(cursor.peek().key))
        sources.push(...this.join(conditions));
      else return sources;
    }
  }

  source(conditions: FlowExpression[]): FlowSource[] {
    const { cursor } = this;
    cursor.skip('LATERAL');
    if (seesSubquery(cursor))
      return [{ kind: 'query', query: cursor.parenthesized(() => this.query()), ...this.naming() }];
    if (cursor.sees('(')) return cursor.nested(() => cursor.parenthesized(() => this.sources(conditions)));
    if (cursor.sees('VALUES')) return [{ kind: 'query', query: this.term(), ...this.naming() }];
    if (cursor.sees('DELTA_SCAN (') && cursor.peek(2).kind === 'string') {
      cursor.next();
      const table = { name: ['delta', cursor.peek(1).value] };
      skipBrackets(cursor);
      this.references.push(table);
      return [{ kind: 'table', table, ...this.naming() }];
    }
    if (cursor.isName() && cursor.peek(1).key === '(') {
      const value = this.expressions.read();
      cursor.skip('WITH ORDINALITY');
      return [{ kind: 'function', value, ...this.naming() }];
    }
    const table = this.table();
    if (cursor.skip('TABLESAMPLE')) skipBrackets(cursor);
    return [{ kind: 'table', table, ...this.naming() }];
  }

  table(): TableReference {
    const { cursor } = this;
    const name = qualifiedName(cursor);
    let version: number | undefined;
    if (skipAny(cursor, 'VERSION AS OF', 'FOR VERSION AS OF', 'FOR SYSTEM_VERSION AS OF'))
      version = wholeNumber(cursor);
    else if (skipAny(cursor, 'TIMESTAMP AS OF', 'FOR TIMESTAMP AS OF', 'FOR SYSTEM_TIME AS OF'))
      this.expressions.read();
    else if (cursor.skip('@')) {
      const digits = /^v(\d{1,15})$/i.exec(cursor.next().value)?.[1];
      version = digits === undefined ? undefined : Number(digits);
    }
    this.references.push({ name, version });
    return this.references.at(-1)!;
  }

  private setOperation(): FlowQuery {
    const { cursor } = this;
    const first = this.term();
    const rest: { query: FlowQuery; subtracts: boolean }[] = [];
    for (;;) {
      const subtracts = skipAny(cursor, 'EXCEPT', 'MINUS');
      if (!subtracts && !skipAny(cursor, 'UNION', 'INTERSECT')) break;
      skipAny(cursor, 'ALL', 'DISTINCT');
      rest.push({ query: this.term(), subtracts });
    }
    return rest.length > 0 ? { kind: 'set', first, rest } : first;
  }

  private ordered(query: FlowQuery): FlowQuery {
    const { cursor, expressions } = this;
    const keys: FlowExpression[] = [];
    while (skipAny(cursor, 'ORDER BY', 'SORT BY', 'CLUSTER BY', 'DISTRIBUTE BY'))
      keys.push(...cursor.list(() => expressions.sortKey()));
    while (skipAny(cursor, 'LIMIT', 'OFFSET', 'FETCH FIRST', 'FETCH NEXT')) {
      expressions.read();
      skipAny(cursor, 'ROWS ONLY', 'ROW ONLY', 'ROWS', 'ROW');
    }
    if (keys.length === 0) return query;
    const select = query.kind === 'select' ? query : selectAll({ kind: 'query', query });
    return { ...select, keys: [...select.keys, ...keys] };
  }

  private term(): FlowQuery {
    const { cursor, expressions } = this;
    if (cursor.sees('(')) return cursor.parenthesized(() => this.query());
    if (cursor.skip('TABLE')) return selectAll({ kind: 'table', table: this.table() });
    if (!cursor.accept('VALUES')) return this.select();
    const row = (): FlowExpression[] =>
      cursor.sees('(')
        ? cursor.parenthesized(() => cursor.list(() => expressions.read()))
        : [expressions.read()];
    return { kind: 'values', rows: cursor.list(row) };
  }

  private select(): FlowSelect {
    const { cursor, expressions } = this;
    cursor.expect('SELECT');
    const keys = cursor.skip('DISTINCT ON') ? [expressions.read()] : [];
    skipAny(cursor, 'DISTINCT', 'ALL');
    const items = cursor.list(() => this.item());
    const conditions: FlowExpression[] = [];
    const from = cursor.accept('FROM') ? this.sources(conditions) : [];
    for (;;) {
      if (skipAny(cursor, 'WHERE', 'HAVING', 'QUALIFY')) conditions.push(expressions.read());
      else if (cursor.skip('GROUP BY')) keys.push(...this.grouping());
      else if (cursor.skip('WINDOW')) conditions.push(...cursor.list(() => this.namedWindow()));
      else return { kind: 'select', items, from, conditions, keys };
    }
  }

  private grouping(): FlowExpression[] {
    const { cursor } = this;
    if (cursor.skip('ALL')) return [];
    const keys = cursor.list(() => {
      cursor.skip('GROUPING SETS');
      return this.expressions.read();
    });
    skipAny(cursor, 'WITH ROLLUP', 'WITH CUBE');
    return keys;
  }

  private namedWindow(): FlowExpression {
    word(this.cursor);
    this.cursor.expect('AS');
    return { readings: this.expressions.window() };
  }

  private item(): FlowItem {
    const { cursor } = this;
    let ahead = 0;
    while (seesName(cursor, ahead) && cursor.peek(ahead + 1).key === '.') ahead += 2;
    if (cursor.peek(ahead).key === '*') {
      const qualifier = ahead > 0 ? qualifiedName(cursor) : [];
      cursor.expect(ahead > 0 ? '. *' : '*');
      const leavesOut =
        (cursor.sees('EXCEPT (') && cursor.peek(2).key !== 'SELECT') || cursor.sees('EXCLUDE (');
      return { kind: 'star', qualifier, except: leavesOut && cursor.next() ? wordList(cursor) : [] };
    }
    const value = this.expressions.read();
    if (cursor.sees('AS (') && cursor.next()) return { kind: 'value', value, names: wordList(cursor) };
    return { kind: 'value', value, names: [optionalAlias(cursor) ?? value.column?.at(-1) ?? ''] };
  }

  private join(conditions: FlowExpression[]): FlowSource[] {
    const { cursor } = this;
    const words = new Set<string>();
    while (JOIN_WORDS.includes(cursor.peek().key)) words.add(cursor.next().key);
    cursor.expect('JOIN');
    const joined = this.source(conditions);
    if (cursor.accept('ON')) conditions.push(this.expressions.read());
    const using = cursor.accept('USING') ? wordList(cursor) : words.has('NATURAL') ? 'natural' : undefined;
    const outer = words.has('RIGHT') ? 'right' : words.has('FULL') ? 'full' : undefined;
    const side = words.has('SEMI') || words.has('ANTI') ? 'filter' : outer;
    return joined.map((source, index) => (index === 0 ? { ...source, using, side } : source));
  }

  private lateralView(): FlowSource {
    const { cursor } = this;
    cursor.skip('OUTER');
    const value = this.expressions.read();
    const alias = cursor.sees('AS') ? undefined : optionalAlias(cursor);
    const columns = cursor.skip('AS') ? cursor.list(() => word(cursor)) : undefined;
    return { kind: 'function', value, alias, columns };
  }

  private naming(): Pick<FlowSource, 'alias' | 'columns'> {
    const alias = optionalAlias(this.cursor);
    return {
      alias,
      columns: alias !== undefined && this.cursor.sees('(') ? wordList(this.cursor) : undefined,
    };
  }
}
