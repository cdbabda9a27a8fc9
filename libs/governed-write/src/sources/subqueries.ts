import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import {
  type Expr,
  type Lookup,
  rewrite,
  type Scalar,
  simplifyPredicate,
  subqueriesOf,
  type Syntax,
  walk,
} from '#lib/expr';
import type { GovernedRead } from '#lib/governed-read';
import { lookupAnswer, lookupQuery } from '#lib/policy';
import { formatName, USAGES } from '#lib/sql';
import { inputOf, originsOf, storedOrigins } from './origins.js';
import type { ColumnOrigin, TableInput } from './provenance.js';
import { Sources } from './sources.js';
import { qualifiersOf, type WriteExpressions } from '../write-expressions.js';
import { fullNameIn, type WriteRequest } from '../write-request.js';

const MAX_SUBQUERY_ROWS = 1_000_000;

export interface AnsweredCondition {
  readonly where: Expr;
  readonly tables: readonly TableInput[];
  readonly choosing: readonly ColumnOrigin[];
}

/** Answers `IN (SELECT …)` and `EXISTS (…)` in a WHERE, from the rows that the writer may read. */
@Injectable()
export class Subqueries {
  constructor(private readonly sources: Sources) {}

  async answer(
    request: WriteRequest,
    syntax: Syntax,
    expressions: WriteExpressions,
  ): Promise<AnsweredCondition> {
    const idOf = (table: readonly string[]): string => formatName(fullNameIn(request, table)).toLowerCase();
    const reads = new Map<string, GovernedRead>();
    for (const { table } of subqueriesOf(syntax)) {
      if (reads.has(idOf(table))) continue;
      reads.set(idOf(table), await this.sources.openTable(request.caller, fullNameIn(request, table)));
    }
    const open = expressions.condition(syntax, {
      ...expressions.scope,
      mappingTable(table) {
        const fields = reads.get(idOf(table))?.scan.decision.view.map(({ field }) => field) ?? [];
        return { id: idOf(table), scope: { fields, qualifiers: qualifiersOf(fullNameIn(request, table)) } };
      },
    });

    const lookups: Lookup[] = [];
    walk(open, (node) => void (node.kind === 'lookup' && lookups.push(node.lookup)));
    const answers = new Map<Lookup, Expr>();
    const choosing: ColumnOrigin[] = [];
    for (const lookup of lookups) {
      const read = reads.get(lookup.tableId)!;
      const { where, select } = lookupQuery(lookup);
      answers.set(lookup, lookupAnswer(lookup, await this.distinctRows(read, where, select)));
      choosing.push(
        ...[where, ...select].flatMap((expr) => originsOf(expr, storedOrigins(read.scan), USAGES.choosing)),
      );
    }
    return {
      where: simplifyPredicate(
        rewrite(open, (node) => (node.kind === 'lookup' ? answers.get(node.lookup) : undefined)),
      ),
      tables: [...reads.values()].map(({ scan }) => inputOf(scan)),
      choosing,
    };
  }

  private async distinctRows(read: GovernedRead, where: Expr, values: readonly Expr[]): Promise<Scalar[][]> {
    const query = { where, select: values.map((expr, index) => ({ name: `c${index}`, expr })) };
    const rows: Scalar[][] = [];
    for await (const batch of read.rows({ ...query, distinct: true }).values()) {
      if (rows.push(...(batch as Scalar[][])) <= MAX_SUBQUERY_ROWS) continue;
      const limit = MAX_SUBQUERY_ROWS.toLocaleString('en-US');
      throw new WeirError('LIMIT_EXCEEDED', `A subquery may give at most ${limit} distinct rows`, {
        suggestion: 'Use MERGE.',
      });
    }
    return rows;
  }
}
