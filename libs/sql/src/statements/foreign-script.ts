import type { CommonTable, QuerySyntax } from '#lib/expr';
import { operandsAt, query } from '../expressions/operators.js';
import { commonTables } from '../queries/query.js';
import { Cursor } from '../reading/cursor.js';
import { dottedName, identifier } from '../reading/terms.js';
import type { Name } from '../statement.js';
import type { Parsed } from './grammar.js';
import { INSERTS } from './inserts.js';
import { ROW_CHANGES } from './row-changes.js';

export type ForeignWrite =
  | (Parsed & { readonly kind: 'insert' | 'update' | 'delete' | 'merge' })
  /** A bare query, or one that makes a table or a view. */
  | { readonly kind: 'query'; readonly query: QuerySyntax; readonly columns?: string[] | undefined };

export interface ForeignStatement {
  /** Absent for a bare query. */
  readonly target?: Name | undefined;
  /** The script's temporary views so far, and the statement's own WITH. */
  readonly commonTables: readonly CommonTable[];
  readonly write: ForeignWrite;
}

export interface ForeignScript {
  readonly statements: readonly ForeignStatement[];
  /** Every name that may be a source table's. Tracing finds out which are. */
  readonly tableNames: readonly Name[];
}

const WRITES = { INSERT: INSERTS.statements['INSERT']!, ...ROW_CHANGES.statements };

/** The queries and writes of another engine's script, to be traced and never run. Throws SYNTAX_ERROR. */
export function parseDataFlow(text: string): ForeignScript {
  const cursor = new Cursor(text, undefined, true);
  const statements: ForeignStatement[] = [];
  let views: readonly CommonTable[] = [];
  while (cursor.peek().kind !== 'end') {
    if (cursor.skip(';')) continue;
    cursor.relations = 0;
    const own = cursor.accept('WITH') ? commonTables(cursor, operandsAt(cursor)) : [];
    const found = statement(cursor);
    if (!cursor.atEnd) cursor.fail('the end of the statement');
    if (found && 'write' in found) statements.push({ ...found, commonTables: [...views, ...own] });
    else if (found) views = [...views, found];
  }
  return { statements, tableNames: cursor.tableNames };
}

/** A temporary view is given as a common table, and a statement that moves no rows as nothing. */
type Found = Omit<ForeignStatement, 'commonTables'> | CommonTable | undefined;

function statement(cursor: Cursor): Found {
  const write = cursor.choose(WRITES)?.(cursor) as (ForeignWrite & { table: Name }) | undefined;
  if (write) return { target: write.table, write };
  if (cursor.skipForeign('CREATE OR REPLACE', 'CREATE', 'REPLACE')) return create(cursor);
  if (cursor.skipForeign('SET', 'USE', 'DROP')) return void cursor.skipUntil(';');
  return { write: { kind: 'query', query: query(cursor) } };
}

/** Each engine has options and types of its own, so all but the names and the query is passed over. */
function create(cursor: Cursor): Found {
  const temporary = cursor.skipForeign('TEMPORARY', 'TEMP');
  cursor.skipForeign('EXTERNAL', 'MATERIALIZED', 'STREAMING');
  if (!cursor.accept('VIEW')) cursor.expect('TABLE');
  cursor.skip('IF NOT EXISTS');
  const target = dottedName(cursor);
  const column = (): string => {
    const name = identifier(cursor);
    cursor.skipUntil(',');
    return name;
  };
  const columns = cursor.sees('(') ? cursor.parenthesized(() => cursor.list(column)) : undefined;
  cursor.skipUntil('AS');
  if (!cursor.accept('AS')) return undefined;
  const made = { columns, query: query(cursor) };
  return temporary
    ? { ...made, name: target.at(-1)!, recursive: false }
    : { target, write: { ...made, kind: 'query' } };
}
