import { Cursor } from '../reading/cursor.js';
import type {
  Assignment,
  CommonTable,
  FlowExpression,
  FlowSource,
  FlowStatement,
  FlowWrite,
  TableReference,
} from './flow-syntax.js';
import { QueryReader } from './read-query.js';
import { optionalAlias, qualifiedName, seesSubquery, skipAny, skipUntil, word, wordList } from './words.js';

export interface FlowScript {
  readonly statements: readonly FlowStatement[];
  /** Every name that may be a table's. Tracing finds out which are. */
  readonly references: readonly TableReference[];
}

type Body = Pick<FlowStatement, 'target' | 'write'>;
type Change = FlowWrite & { kind: 'change' };

const NO_CHANGE = {
  kind: 'change',
  updates: [],
  inserts: [],
  insertConditions: [],
  leftovers: [],
  leftoverConditions: [],
  copiesAll: false,
} as const;

/** Reads the queries and writes of another engine's script. Throws SYNTAX_ERROR on what it cannot follow. */
export function parseDataFlow(text: string): FlowScript {
  return new ScriptReader(new Cursor(text)).script();
}

class ScriptReader {
  private readonly queries: QueryReader;
  private temporaryViews: readonly CommonTable[] = [];

  constructor(private readonly cursor: Cursor) {
    this.queries = new QueryReader(cursor);
  }

  script(): FlowScript {
    const { cursor, queries } = this;
    const statements: FlowStatement[] = [];
    while (cursor.peek().kind !== 'end') {
      if (cursor.skip(';')) continue;
      const commonTables = [...this.temporaryViews, ...queries.commonTables()];
      const body = this.statement();
      if (!cursor.atEnd) cursor.fail('the end of the statement');
      if (body) statements.push({ ...body, commonTables });
    }
    return { statements, references: queries.references };
  }

  private statement(): Body | undefined {
    const { cursor } = this;
    if (cursor.accept('INSERT')) return this.insert();
    if (cursor.accept('MERGE')) return this.merge();
    if (cursor.accept('UPDATE')) return this.update();
    if (cursor.accept('DELETE FROM')) return this.update();
    if (skipAny(cursor, 'CREATE OR REPLACE', 'CREATE', 'REPLACE')) return this.create();
    if (skipAny(cursor, 'SET', 'USE', 'DROP')) return void skipUntil(cursor);
    return { write: { kind: 'rows', query: this.queries.query(), into: 'byName', fixed: [] } };
  }

  private create(): Body | undefined {
    const { cursor } = this;
    const temporary = skipAny(cursor, 'TEMPORARY', 'TEMP');
    skipAny(cursor, 'EXTERNAL', 'MATERIALIZED', 'STREAMING');
    if (!cursor.accept('VIEW')) cursor.expect('TABLE');
    cursor.skip('IF NOT EXISTS');
    const target = qualifiedName(cursor);
    const columns = cursor.sees('(') ? this.firstWords() : undefined;
    skipUntil(cursor, () => cursor.sees('AS'));
    if (!cursor.accept('AS')) return undefined;
    const query = this.queries.query();
    if (!temporary) return { target, write: { kind: 'rows', query, into: columns ?? 'byName', fixed: [] } };
    this.temporaryViews = [
      ...this.temporaryViews,
      { name: target.at(-1)!, columns, query, recursive: false },
    ];
    return undefined;
  }

  /** The names in `(a INT, b STRING)`. With `onlyIf`, those that it follows. */
  private firstWords(onlyIf?: string): string[] {
    const { cursor } = this;
    const item = (): string[] => {
      const name = word(cursor);
      const wanted = onlyIf === undefined || cursor.sees(onlyIf);
      skipUntil(cursor, () => cursor.sees(','));
      return wanted ? [name] : [];
    };
    return cursor.parenthesized(() => cursor.list(item)).flat();
  }

  private insert(): Body {
    const { cursor } = this;
    cursor.skip('WITH SCHEMA EVOLUTION');
    if (!cursor.accept('OVERWRITE')) cursor.expect('INTO');
    cursor.skip('INTO');
    cursor.acceptBeforeName('TABLE');
    const target = qualifiedName(cursor);
    const fixed = cursor.skip('PARTITION') ? this.firstWords('=') : [];
    const columns = cursor.sees('(') && !seesSubquery(cursor) ? wordList(cursor) : undefined;
    const into = cursor.skip('BY NAME') ? 'byName' : (columns ?? 'byPosition');
    if (cursor.skip('REPLACE WHERE')) this.queries.expressions.read();
    return { target, write: { kind: 'rows', query: this.queries.query(), into, fixed } };
  }

  private changed(): FlowSource & { kind: 'table' } {
    return { kind: 'table', table: this.queries.table(), alias: optionalAlias(this.cursor) };
  }

  /** A DELETE is an UPDATE that sets nothing. */
  private update(): Body {
    const { cursor, queries } = this;
    const target = this.changed();
    const updates = cursor.accept('SET') ? this.assignments(target) : [];
    const conditions: FlowExpression[] = [];
    const others = skipAny(cursor, 'FROM', 'USING') ? queries.sources(conditions) : [];
    if (cursor.accept('WHERE')) conditions.push(queries.expressions.read());
    return {
      target: target.table.name,
      write: { ...NO_CHANGE, from: [target, ...others], conditions, updates },
    };
  }

  private merge(): Body {
    const { cursor, queries } = this;
    cursor.skip('WITH SCHEMA EVOLUTION');
    cursor.expect('INTO');
    const target = this.changed();
    cursor.expect('USING');
    const conditions: FlowExpression[] = [];
    const from = [target, ...queries.source(conditions)];
    cursor.expect('ON');
    conditions.push(queries.expressions.read());
    let write: Change = { ...NO_CHANGE, from, conditions };
    do write = this.mergeClause(write, target);
    while (cursor.sees('WHEN'));
    return { target: target.table.name, write };
  }

  private mergeClause(write: Change, target: FlowSource & { kind: 'table' }): Change {
    const { cursor } = this;
    const { expressions } = this.queries;
    cursor.expect('WHEN');
    const [assigned, tested] =
      cursor.choose({
        MATCHED: ['updates', 'conditions'],
        'NOT MATCHED': ['inserts', 'insertConditions'],
        'NOT MATCHED BY TARGET': ['inserts', 'insertConditions'],
        'NOT MATCHED BY SOURCE': ['leftovers', 'leftoverConditions'],
      } as const) ?? cursor.fail();
    const conditions = cursor.accept('AND') ? [expressions.read()] : [];
    cursor.expect('THEN');
    const next = { ...write, [tested]: [...write[tested], ...conditions] };
    if (skipAny(cursor, 'UPDATE SET *', 'INSERT *')) return { ...next, copiesAll: true };
    if (cursor.accept('DELETE')) return next;
    if (cursor.accept('UPDATE SET'))
      return { ...next, [assigned]: [...write[assigned], ...this.assignments(target)] };
    cursor.expect('INSERT');
    const columns = cursor.parenthesized(() => cursor.list(() => this.assigned(target)));
    cursor.expect('VALUES');
    const values = cursor.parenthesized(() => cursor.list(() => expressions.read()));
    if (values.length !== columns.length) cursor.fail('as many values as columns');
    const inserts = columns.map((column, index) => ({ column, value: values[index]! }));
    return { ...next, [assigned]: [...write[assigned], ...inserts] };
  }

  private assignments(target: FlowSource & { kind: 'table' }): Assignment[] {
    return this.cursor.list(() => {
      const column = this.assigned(target);
      this.cursor.expect('=');
      return { column, value: this.queries.expressions.read() };
    });
  }

  private assigned({ alias, table }: FlowSource & { kind: 'table' }): Assignment['column'] {
    const parts = qualifiedName(this.cursor);
    const qualified =
      parts.length > 1 && parts[0]!.toLowerCase() === (alias ?? table.name.at(-1)!).toLowerCase();
    return qualified ? parts.slice(1) : parts;
  }
}
