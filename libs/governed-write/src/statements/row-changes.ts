import { Injectable } from '@nestjs/common';
import type { WriteOptions, WriteResult } from '#lib/core';
import { columnsOf, type Expr } from '#lib/expr';
import type { StatementFields, WrittenExpression } from '#lib/sql';
import { distinctFlows, flowsInto, inputOf, originsOf, storedOrigins } from '../sources/origins.js';
import type { ColumnFlow, Provenance } from '../sources/provenance.js';
import { Sources } from '../sources/sources.js';
import { Subqueries, type AnsweredCondition } from '../sources/subqueries.js';
import type { WriteTarget } from '../write-admission.js';
import { WriteExpressions } from '../write-expressions.js';
import { WritePath } from '../write-path.js';
import type { WriteRequest } from '../write-request.js';

/** UPDATE and DELETE. */
@Injectable()
export class RowChanges {
  constructor(
    private readonly path: WritePath,
    private readonly sources: Sources,
    private readonly subqueries: Subqueries,
  ) {}

  update(
    request: WriteRequest,
    { table, alias, ...written }: StatementFields['update'],
  ): Promise<WriteResult> {
    return this.path.write(request, { action: 'UPDATE', table }, async (target) => {
      const { where, ...update } = await this.sources.withFunctions(request, written);
      const expressions = new WriteExpressions(target, alias);
      const set = expressions.assignments(update.set);
      const chosen = where && (await this.subqueries.answer(request, where.syntax, expressions));
      const flows = set.flatMap(({ column, value }) =>
        flowsInto(column, originsOf(value, storedOrigins(target))),
      );
      return {
        provenance: provenanceOf(target, flows, chosen),
        reads: [...set.flatMap(({ value }) => columnsOf(value)), ...(chosen ? columnsOf(chosen.where) : [])],
        run: (options) => target.snapshot.table.update({ ...options, ...choiceOf(where, chosen), set }),
      };
    });
  }

  delete(
    request: WriteRequest,
    { table, alias, ...written }: StatementFields['delete'],
  ): Promise<WriteResult> {
    return this.path.write(request, { action: 'DELETE', table }, async (target) => {
      const { where } = await this.sources.withFunctions(request, written);
      const chosen =
        where && (await this.subqueries.answer(request, where.syntax, new WriteExpressions(target, alias)));
      return {
        provenance: provenanceOf(target, [], chosen),
        reads: chosen ? columnsOf(chosen.where) : [],
        run: (options) => target.snapshot.table.delete({ ...options, ...choiceOf(where, chosen) }),
      };
    });
  }
}

/** An answered subquery holds another table's values, which this table's log must not. */
function choiceOf(
  written: WrittenExpression | undefined,
  chosen: AnsweredCondition | undefined,
): Pick<WriteOptions, 'operationParameters'> & { where?: Expr } {
  if (!written || !chosen) return {};
  const parameters = { predicate: JSON.stringify([written.text]) };
  return { where: chosen.where, ...(chosen.tables.length > 0 && { operationParameters: parameters }) };
}

function provenanceOf(
  { table, snapshot }: WriteTarget,
  flows: ColumnFlow[],
  chosen?: AnsweredCondition,
): Provenance {
  return {
    tables: [...(flows.length > 0 ? [inputOf({ table, snapshot })] : []), ...(chosen?.tables ?? [])],
    locations: [],
    columns: distinctFlows([...flows, ...flowsInto([], chosen?.choosing ?? [])]),
  };
}
