import { Injectable } from '@nestjs/common';
import type { WriteResult } from '#lib/core';
import { WeirError } from '#lib/errors';
import { and, fieldAt, formatName, type Expr, type Field } from '#lib/expr';
import type { RowSource, StatementFields } from '#lib/sql';
import { sourceRowsOf } from '../sources/source-read.js';
import { provenanceOf, Sources, type Fit } from '../sources/sources.js';
import type { WriteTarget } from '../write-admission.js';
import { unknownColumn, WriteExpressions } from '../write-expressions.js';
import { WritePath } from '../write-path.js';
import type { WriteRequest } from '../write-request.js';

type Insert = StatementFields['insert'];

@Injectable()
export class Inserts {
  constructor(
    private readonly path: WritePath,
    private readonly sources: Sources,
  ) {}

  insert(request: WriteRequest, insert: Insert): Promise<WriteResult> {
    const { table, overwrite, evolve: evolveSchema } = insert;
    const action = overwrite ? 'INSERT OVERWRITE' : evolveSchema ? 'INSERT WITH SCHEMA EVOLUTION' : 'INSERT';
    const needs = action === 'INSERT' ? 'MODIFY alone' : undefined;
    return this.path.write(request, { action, table, needs }, async (target) => {
      const partition = partitionFields(insert, target);
      const replaceWhere = await this.sources.withFunctions(request, insert.replaceWhere);
      const where = overwrite ? replacedRows({ ...insert, replaceWhere }, target) : undefined;
      const source = await this.sources.open(
        request,
        withPartitionValues(insert),
        fitOf(insert, target.fields, partition),
      );
      const delta = target.snapshot.table;
      return {
        provenance: provenanceOf(source),
        run: (options) =>
          source.rows.use(
            (rows) =>
              overwrite
                ? delta.overwrite(rows, { ...options, evolveSchema, where })
                : delta.append(rows, { ...options, evolveSchema }),
            sourceRowsOf,
          ),
      };
    });
  }
}

function partitionFields({ partition = [] }: Insert, { fields, snapshot }: WriteTarget): Field[] {
  return partition.map(({ column }) => {
    const field = fieldAt(fields, column);
    if (!field) throw unknownColumn(fields, column);
    if (column.length === 1 && snapshot.partitionColumns.includes(field.name)) return field;
    throw new WeirError('INVALID_ARGUMENT', `${formatName(column)} is not a partition column`);
  });
}

function replacedRows({ replaceWhere, partition }: Insert, target: WriteTarget): Expr | undefined {
  const expressions = new WriteExpressions(target);
  const equalities = partition?.map(({ column: parts, value: right }) =>
    expressions.condition({ kind: 'compare', operator: '<=>', left: { kind: 'name', parts }, right }),
  );
  return equalities ? and(...equalities) : replaceWhere && expressions.condition(replaceWhere.syntax);
}

/** The values of PARTITION become the source's last columns. */
function withPartitionValues({ source, partition = [] }: Insert): RowSource {
  if (source.kind === 'values')
    return { ...source, rows: source.rows.map((row) => [...row, ...partition.map(({ value }) => value)]) };
  const constants = partition.map(({ value: syntax }, index) => ({
    kind: 'expression' as const,
    expression: { syntax, text: `partition value ${index + 1}` },
  }));
  if (constants.length === 0) return source;
  const from = { kind: 'subquery', query: source.query } as const;
  const body = { kind: 'select', items: [{ kind: 'star' } as const, ...constants], from } as const;
  return { ...source, query: { kind: 'query', with: [], body, orderBy: [] } };
}

function fitOf(insert: Insert, fields: readonly Field[], partition: readonly Field[]): Fit {
  const { columns, byName, evolve, source } = insert;
  return (all) => {
    const own = all.slice(0, all.length - partition.length);
    const wanted = byName
      ? own
      : (columns ?? fields.filter((field) => !partition.includes(field)).map(({ name }) => name));
    const addsColumns = evolve && !columns && source.kind === 'select';
    if (own.length < wanted.length || (own.length > wanted.length && !addsColumns))
      throw wrongWidth(own.length, wanted);
    const names = [...wanted, ...own.slice(wanted.length), ...partition.map(({ name }) => name)];
    return names.map((name) => {
      const field = fieldAt(fields, [name]);
      if (!field && !evolve) throw unknownColumn(fields, [name]);
      return field ?? { name };
    });
  };
}

export function wrongWidth(given: number, wanted: readonly string[]): WeirError {
  const missing = wanted[given];
  return missing === undefined
    ? new WeirError('INVALID_ARGUMENT', `There are ${given} values for ${wanted.length} columns`, {
        suggestion: 'To add columns, name them and write WITH SCHEMA EVOLUTION.',
      })
    : new WeirError('INVALID_ARGUMENT', `There is no value for the column ${formatName([missing])}`, {
        suggestion: 'To leave columns NULL, list those that you fill.',
      });
}
