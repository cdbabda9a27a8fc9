import { WeirError } from '#lib/errors';
import {
  expressionsIn,
  formatName,
  type CommonTable,
  type FromSyntax,
  type JoinSyntax,
  type QueryBody,
  type QuerySyntax,
  type SelectItem,
  type SelectSyntax,
  type Syntax,
  type TableSyntax,
} from '#lib/expr';
import { selectAll } from '../queries/select-all.js';
import type { Name } from '../statement.js';
import { readingsOf, type Reading } from './readings.js';
import {
  distinct,
  findColumn,
  isKnown,
  nestedIn,
  placed,
  renamed,
  sameName,
  weakened,
  without,
  type Origin,
  type Output,
  type Relation,
  type TableReference,
} from './relation.js';
import { USAGES } from './uses.js';

const MOST_STEPS = 1_000_000;
const CHANGE_COLUMNS = ['_change_type', '_commit_version', '_commit_timestamp'];

/** The names that an expression can use. */
export interface Scope {
  readonly commonTables: ReadonlyMap<string, Relation>;
  /** By qualifier. */
  readonly sources: readonly { readonly name: Name; readonly columns: Relation['columns'] }[];
  /** What `*` gives. */
  readonly columns: Relation['columns'];
  /** Selected columns, which count where no source has the name. */
  readonly aliases: readonly Output[];
  readonly outer?: Scope | undefined;
}

export const EMPTY_SCOPE: Scope = { commonTables: new Map(), sources: [], columns: [], aliases: [] };

const endsWith = (name: Name, end: Name): boolean =>
  end.length <= name.length && end.every((part, at) => sameName(part, name.at(at - end.length)!));

/** Follows values through queries. A name that could belong to several tables is given to none, with a note. */
export class QueryTracer {
  readonly tables = new Map<TableSyntax, TableReference>();
  readonly notes = new Set<string>();
  private steps = 0;

  constructor(private readonly columnsOf: (table: TableReference) => readonly string[] | undefined) {}

  query(query: QueryBody, scope: Scope): Relation {
    switch (query.kind) {
      case 'select':
        return this.select(query, [], scope);
      case 'query':
        return this.ordered(query, this.withTables(query.with, scope));
      case 'values': {
        const columns = query.rows[0]!.map((_, at) => ({
          name: `col${at + 1}`,
          origins: query.rows.flatMap((row) => this.value(row[at]!, scope)),
        }));
        return { columns, rows: [] };
      }
      case 'set': {
        let left = this.query(query.operands[0]!, scope);
        for (const right of query.operands.slice(1))
          left = this.combine(left, this.query(right, scope), query.operator === 'except');
        return left;
      }
    }
  }

  withTables(tables: readonly CommonTable[], outer: Scope): Scope {
    if (tables.length === 0) return outer;
    const commonTables = new Map(outer.commonTables);
    const scope = { ...outer, commonTables };
    for (const { name, columns, query, recursive } of tables) {
      const bind = (body: QueryBody): number => {
        const relation = renamed(this.query(body, scope), columns);
        commonTables.set(name.toLowerCase(), relation);
        return placed(relation).reduce((sum, { origins }) => sum + origins.length, relation.rows.length);
      };
      if (!recursive) bind(query);
      else for (let size = bind(anchorOf(query)); size < (size = bind(query)););
    }
    return scope;
  }

  /** The scope of a FROM clause, and what its joins and subqueries chose rows by. */
  from(from: FromSyntax | undefined, outer: Scope): { scope: Scope; rows: readonly Origin[] } {
    const empty: Scope = { ...EMPTY_SCOPE, commonTables: outer.commonTables, outer };
    if (!from) return { scope: empty, rows: [] };
    if (from.kind !== 'join') {
      const { columns, rows } = this.source(from, outer);
      const name = from.alias === undefined ? ('name' in from ? from.name : []) : [from.alias];
      return { scope: { ...empty, columns, sources: [{ name, columns }] }, rows };
    }
    const left = this.from(from.left, outer);
    const right = this.from(from.right, left.scope);
    const [ours, theirs] = [left.scope.columns, right.scope.columns];
    const both = { ...empty, sources: [...left.scope.sources, ...right.scope.sources] };
    const { columns, keys } = this.join(ours, theirs, from);
    const seen = from.type === 'semi' || from.type === 'anti' ? [...ours, ...theirs] : columns;
    const tested = this.conditions([from.on], { ...both, columns: seen });
    const rows = this.counted([...left.rows, ...right.rows, ...weakened(keys, USAGES.choosing), ...tested]);
    return { scope: { ...both, columns }, rows };
  }

  value(syntax: Syntax, scope: Scope): Origin[] {
    return this.counted(
      readingsOf(syntax).flatMap((reading) => weakened(this.read(reading.syntax, scope), reading.usage)),
    );
  }

  conditions(conditions: readonly (Syntax | undefined)[], scope: Scope): Origin[] {
    return conditions.flatMap((each) => (each ? weakened(this.value(each, scope), USAGES.choosing) : []));
  }

  private ordered({ body, orderBy }: QuerySyntax, scope: Scope): Relation {
    if (orderBy.length === 0) return this.query(body, scope);
    if (body.kind === 'query' && body.with.length === 0)
      return this.ordered({ ...body, orderBy: [...body.orderBy, ...orderBy] }, scope);
    const keys = orderBy.map(({ expression }) => expression);
    if (body.kind === 'select') return this.select(body, keys, scope);
    const query: QuerySyntax = { kind: 'query', with: [], body, orderBy: [] };
    return this.ordered({ ...selectAll({ kind: 'subquery', query }), orderBy }, scope);
  }

  private select(select: SelectSyntax, order: readonly Syntax[], outer: Scope): Relation {
    const { items, where, groupBy, having, windows, qualify } = select;
    const opened = this.from(select.from, outer);
    const aliases: Output[] = [];
    const scope = { ...opened.scope, aliases };
    const columns = items.flatMap((item): Relation['columns'] => {
      if (item.kind === 'star') return this.star(item.qualifier ?? [], item.except ?? [], scope);
      const origins = this.value(item.expression.syntax, scope);
      const outputs = namesOfItem(item).map((name) => ({ name, origins }));
      aliases.push(...outputs);
      return outputs;
    });
    const keys = [...expressionsIn({ kind: 'select', items: [], groupBy }), ...order];
    const ordered = keys.flatMap((key) => {
      if (key.kind !== 'literal') return this.value(key, scope);
      return placed({ columns, rows: [] })[Number(key.value) - 1]?.origins ?? [];
    });
    const arranging = expressionsIn({ kind: 'select', items: [], windows });
    const tested = this.conditions([where, having, qualify, ...arranging], scope);
    return {
      columns,
      rows: this.counted([...opened.rows, ...tested, ...weakened(ordered, USAGES.choosing)]),
    };
  }

  private source(source: Exclude<FromSyntax, JoinSyntax>, scope: Scope): Relation {
    if (source.kind === 'subquery') return renamed(this.query(source.query, scope), source.columns);
    if (source.kind === 'function') {
      const origins = this.value(source.call, scope);
      const columns = source.columns?.map((name) => ({ name, origins })) ?? [{ originsOf: () => origins }];
      return { columns, rows: [] };
    }
    const common = source.name.length === 1 && scope.commonTables.get(source.name[0]!.toLowerCase());
    if (common) return renamed(common, source.columns);
    const point = source.kind === 'table' ? source.asOf : undefined;
    const table = this.tables.get(source) ?? {
      name: source.name,
      version: point && 'version' in point ? point.version : undefined,
    };
    this.tables.set(source, table);
    const originsOf = (name: string): Origin[] => [{ table, path: [name], use: 'COPY' }];
    const own = this.columnsOf(table)?.map((name) => ({ name, origins: originsOf(name) })) ?? [{ originsOf }];
    const added = source.kind === 'changes' ? CHANGE_COLUMNS.map((name) => ({ name, origins: [] })) : [];
    return renamed({ columns: [...own, ...added], rows: [] }, source.columns);
  }

  private join(
    left: Relation['columns'],
    right: Relation['columns'],
    { using = [], type }: JoinSyntax,
  ): { columns: Relation['columns']; keys: Origin[] } {
    this.spend(left.length + right.length);
    const namesOf = (columns: Relation['columns']): string[] =>
      columns.filter(isKnown).map(({ name }) => name);
    const shared =
      using === 'natural' ? namesOf(left).filter((a) => namesOf(right).some((b) => sameName(a, b))) : using;
    const pairs = shared.map((name) => ({
      name,
      ours: this.named(left, name),
      theirs: this.named(right, name),
    }));
    const keys = pairs.flatMap(({ ours, theirs }) => [...ours, ...theirs]);
    const merged = pairs.map(({ name, ours, theirs }) => ({
      name,
      origins: type === 'right' ? theirs : type === 'full' ? [...ours, ...theirs] : ours,
    }));
    const kept = type === 'semi' || type === 'anti' ? left : [...left, ...right];
    return { columns: [...merged, ...without(kept, shared)], keys };
  }

  private combine(left: Relation, right: Relation, subtracts: boolean): Relation {
    const rows = [...left.rows, ...right.rows];
    const theirs = placed(right);
    if (subtracts) {
      const compared = weakened(
        theirs.flatMap(({ origins }) => origins),
        USAGES.choosing,
      );
      return { columns: left.columns, rows: this.counted([...rows, ...compared]) };
    }
    const ours = placed(left);
    if (ours.length < left.columns.length || theirs.length < right.columns.length)
      this.notes.add('A set operation has * of a table whose columns are not known');
    const columns = ours.map(({ name, origins }, at) => ({
      name,
      origins: this.counted([...origins, ...(theirs[at]?.origins ?? [])]),
    }));
    return { columns: [...columns, ...left.columns.slice(ours.length)], rows: this.counted(rows) };
  }

  private star(qualifier: Name, except: readonly Name[], scope: Scope): Relation['columns'] {
    const source = qualifier.length > 0 ? scope.sources.find(({ name }) => endsWith(name, qualifier)) : scope;
    this.spend(source?.columns.length ?? 0);
    // Leaving out a nested field does not leave out its column.
    const names = except.flatMap((parts) =>
      parts.length === 1 ||
      (parts.length === 2 && scope.sources.some(({ name }) => endsWith(name, parts.slice(0, 1))))
        ? parts.slice(-1)
        : [],
    );
    if (source) return without(source.columns, names);
    const struct = this.column(qualifier, scope);
    return [{ originsOf: (name) => nestedIn(struct, [name]) }];
  }

  private read(syntax: Reading['syntax'], scope: Scope): readonly Origin[] {
    if (syntax.kind === 'name')
      return syntax.mayBeText && !this.isColumn(syntax.parts[0]!, scope)
        ? []
        : this.column(syntax.parts, scope);
    const { columns, rows } =
      syntax.kind === 'star'
        ? { columns: this.star(syntax.qualifier ?? [], [], scope), rows: [] }
        : this.query(syntax.query, scope);
    // Whether there is a row says what a test of its conditions would.
    if (syntax.kind === 'exists') return rows.map((origin) => ({ ...origin, ...USAGES.tested }));
    return [...columns.filter(isKnown).flatMap(({ origins }) => origins), ...rows];
  }

  private isColumn(name: string, { columns, aliases, outer }: Scope): boolean {
    this.spend(1 + (columns.length + aliases.length) / 50);
    const isHere = [columns, aliases].some((all) =>
      all.some((each) => isKnown(each) && sameName(each.name, name)),
    );
    return isHere || (outer !== undefined && this.isColumn(name, outer));
  }

  private column(parts: Name, innermost: Scope): readonly Origin[] {
    let guess: readonly Origin[] | undefined;
    for (let scope: Scope | undefined = innermost; scope; scope = scope.outer) {
      this.spend(1 + (scope.columns.length + scope.sources.length + scope.aliases.length) / 50);
      for (let split = Math.min(parts.length - 1, 3); split > 0; split--) {
        const source = scope.sources.find(({ name }) => endsWith(name, parts.slice(0, split)));
        if (source) return nestedIn(this.named(source.columns, parts[split]!), parts.slice(split + 1));
      }
      const found = findColumn(scope.columns, parts[0]!);
      const alias = scope.aliases.findLast(({ name }) => sameName(name, parts[0]!));
      const certain = found !== 'unclear' && found?.certain ? found : alias;
      if (certain && !guess) return nestedIn(certain.origins, parts.slice(1));
      if (certain || found === 'unclear') return this.untraced(parts);
      guess ??= found && nestedIn(found.origins, parts.slice(1));
    }
    return guess ?? this.untraced(parts);
  }

  private named(columns: Relation['columns'], name: string): readonly Origin[] {
    const found = findColumn(columns, name);
    return found && found !== 'unclear' ? found.origins : this.untraced([name]);
  }

  private untraced(parts: Name): [] {
    this.notes.add(`The column ${formatName(parts)} cannot be traced to one table`);
    return [];
  }

  private counted(origins: readonly Origin[]): Origin[] {
    this.spend(origins.length + 1);
    return distinct(origins);
  }

  private spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MOST_STEPS) throw new WeirError('LIMIT_EXCEEDED', 'The SQL is too complex to trace');
  }
}

/** The part of a recursive query that does not read the query itself. */
function anchorOf(body: QueryBody): QueryBody {
  if (body.kind === 'set') return anchorOf(body.operands[0]!);
  return body.kind === 'query' ? { ...body, body: anchorOf(body.body), orderBy: [] } : body;
}

function namesOfItem({
  expression: { syntax },
  alias,
  columns,
}: SelectItem & { kind: 'expression' }): readonly string[] {
  if (columns || alias !== undefined) return columns ?? [alias!];
  if (syntax.kind === 'name') return syntax.parts.slice(-1);
  const explode = syntax.kind === 'call' ? /^(pos)?explode(_outer)?$/i.exec(syntax.name) : null;
  return explode ? [...(explode[1] ? ['pos'] : []), 'col'] : [''];
}
