import { Injectable } from '@nestjs/common';
import { mergeScope, type Assignment, type MergeOptions, type WriteResult } from '#lib/core';
import { columnsOf, fieldAt, onlyTableOf, type Expr, type Scope, type Syntax } from '#lib/expr';
import { USAGES, type MergeClause, type StatementFields } from '#lib/sql';
import { wrongWidth } from './inserts.js';
import { distinctFlows, flowsInto, originsOf, storedOrigins, type Origins } from '../sources/origins.js';
import type { ColumnFlow } from '../sources/provenance.js';
import { sourceRowsOf } from '../sources/source-read.js';
import { Sources, type Fit, type Source } from '../sources/sources.js';
import type { WriteTarget } from '../write-admission.js';
import { qualifiersOf, WriteExpressions } from '../write-expressions.js';
import { WritePath } from '../write-path.js';
import { fullNameIn, type WriteRequest } from '../write-request.js';

type Merge = StatementFields['merge'];
type Clauses = Pick<MergeOptions, 'on' | 'matched' | 'notMatched' | 'notMatchedBySource'>;

@Injectable()
export class Merges {
  constructor(
    private readonly path: WritePath,
    private readonly sources: Sources,
  ) {}

  merge(request: WriteRequest, merge: Merge): Promise<WriteResult> {
    return this.path.write(request, { action: 'MERGE', table: merge.table }, async (target) => {
      const source = await this.sources.open(request, merge.source, fitOf(merge, target));
      const from = merge.source.kind === 'select' ? onlyTableOf(merge.source.query) : undefined;
      const qualifiers = qualifiersOf(from ? fullNameIn(request, from.name) : [], merge.sourceAlias);
      const called = await this.sources.withFunctions(request, { on: merge.on, clauses: merge.clauses });
      const compiler = new MergeCompiler({ ...merge, ...called }, target, source, qualifiers);
      const clauses = compiler.clauses();
      const columns = distinctFlows([...compiler.flows, ...flowsInto([], source.choosing)]);
      const tables = [...source.tables, ...columns.map((flow) => flow.source.input)];
      const distinct = new Map(
        tables.map((input) => [`${input.table.securable.id}@${input.version}`, input]),
      );
      return {
        provenance: { tables: [...distinct.values()], locations: [], columns },
        reads: compiler.used.flatMap(([side, ...path]) => (side === 'source' ? [] : [path])),
        run: (options) =>
          source.rows.use(
            (rows) =>
              target.snapshot.table.merge({
                ...options,
                ...clauses,
                source: rows,
                evolveSchema: merge.evolve,
              }),
            sourceRowsOf,
          ),
      };
    });
  }
}

/** A constant in a column that is named like one of the table's takes that column's type. */
function fitOf({ sourceColumns }: Merge, { fields }: WriteTarget): Fit {
  return (own) => {
    if (sourceColumns && sourceColumns.length !== own.length) throw wrongWidth(own.length, sourceColumns);
    return (sourceColumns ?? own).map((name) => ({ name, type: fieldAt(fields, [name])?.type }));
  };
}

/** Checks the clauses, and notes which column each of them fills from which. */
class MergeCompiler {
  readonly flows: ColumnFlow[] = [];
  /** The columns that the clauses read, each under its side. */
  readonly used: string[][] = [];
  private readonly expressions: WriteExpressions;
  private readonly scopes: Record<MergeClause['on'], Scope>;
  private readonly origins: Origins;

  constructor(
    private readonly merge: Merge,
    private readonly target: WriteTarget,
    private readonly source: Source,
    sourceQualifiers: readonly (readonly string[])[],
  ) {
    this.expressions = new WriteExpressions(target, merge.alias);
    const sides = {
      target: { columns: target.fields, qualifiers: this.expressions.qualifiers },
      source: { columns: source.rows.columns, qualifiers: sourceQualifiers },
    };
    this.scopes = {
      matched: mergeScope(sides),
      notMatched: mergeScope({ source: sides.source }),
      notMatchedBySource: mergeScope({ target: sides.target }),
    };
    const own = storedOrigins(target);
    this.origins = ([side, ...path]) => (side === 'source' ? source.origins(path) : own(path));
  }

  clauses(): Clauses {
    const on = this.condition(this.merge.on, 'matched');
    const matched: NonNullable<Clauses['matched']>[number][] = [];
    const notMatched: NonNullable<Clauses['notMatched']>[number][] = [];
    const notMatchedBySource: NonNullable<Clauses['notMatchedBySource']>[number][] = [];
    for (const clause of this.merge.clauses) {
      const when = clause.when && this.condition(clause.when, clause.on);
      const changes = clause.on === 'matched' ? matched : notMatchedBySource;
      if (clause.action === 'delete') changes.push({ when, action: 'delete' });
      else if (clause.action === 'insert') notMatched.push({ when, values: this.inserted(clause) });
      else if (clause.set === '*') matched.push({ when, action: 'update', set: this.all() });
      else changes.push({ when, action: 'update', set: this.assigned(clause.set, clause.on) });
    }
    return { on, matched, notMatched, notMatchedBySource };
  }

  private condition(syntax: Syntax, on: MergeClause['on']): Expr {
    const condition = this.expressions.condition(syntax, this.scopes[on]);
    const ofSource: Origins = (path) => (path[0] === 'source' ? this.origins(path) : []);
    this.flows.push(...flowsInto([], originsOf(condition, ofSource, USAGES.choosing)));
    this.used.push(...columnsOf(condition));
    return condition;
  }

  private inserted({ columns, values }: MergeClause & { action: 'insert' }): Assignment[] | '*' {
    if (values === '*') return this.all();
    const names = columns ?? this.target.fields.map(({ name }) => name);
    if (names.length !== values.length) throw wrongWidth(values.length, names);
    return this.assigned(
      names.map((name, index) => ({ column: [name], value: values[index]! })),
      'notMatched',
    );
  }

  private assigned(set: Parameters<WriteExpressions['assignments']>[0], on: MergeClause['on']): Assignment[] {
    const assignments = this.expressions.assignments(set, this.scopes[on], this.merge.evolve);
    for (const { column, value } of assignments)
      this.flows.push(...flowsInto(column, originsOf(value, this.origins)));
    this.used.push(...assignments.flatMap(({ value }) => columnsOf(value)));
    return assignments;
  }

  private all(): '*' {
    for (const { name } of this.source.rows.columns) {
      const filled = fieldAt(this.target.fields, [name])?.name ?? (this.merge.evolve ? name : undefined);
      if (filled !== undefined) this.flows.push(...flowsInto([filled], this.source.origins([name])));
    }
    return '*';
  }
}
