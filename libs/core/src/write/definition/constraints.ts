import { WeirError } from '#lib/errors';
import { assignTo, type Expr, type Field, formatName, typeName } from '#lib/expr';
import { allFields } from '../../schema/nesting.js';
import type { TableSchema } from '../../schema/table-schema.js';
import { conditionOf, valueOf } from '../rows/expressions.js';

export const CONSTRAINT_PREFIX = 'delta.constraints.';

/** A CHECK constraint or a column's invariant. It must be TRUE for every row, so NULL breaks it. */
export interface Constraint {
  /** For messages, such as `CHECK constraint positive (id > 0)`. */
  readonly title: string;
  /** Of a CHECK constraint. */
  readonly name?: string;
  readonly condition: Expr;
}

export interface Generation {
  readonly field: Field;
  readonly value: Expr;
}

export function checkConstraint(fields: readonly Field[], name: string, text: string): Constraint {
  return { title: `CHECK constraint ${name} (${text})`, name, condition: conditionOf(text, { fields }) };
}

export function constraintsOf({ fields, properties }: TableSchema): Constraint[] {
  const checks = [...properties]
    .filter(([key]) => key.toLowerCase().startsWith(CONSTRAINT_PREFIX))
    .map(([key, text]) => {
      const name = key.slice(CONSTRAINT_PREFIX.length);
      return understood('checkConstraints', name, () => checkConstraint(fields, name, text));
    });
  const invariants = allFields(fields).flatMap(({ name, metadata }) => {
    const json = metadata?.['delta.invariants'];
    if (json === undefined) return [];
    return understood('invariants', formatName([name]), () => {
      const text: string = JSON.parse(String(json)).expression.expression;
      return {
        title: `invariant of ${formatName([name])} (${text})`,
        condition: conditionOf(text, { fields }),
      };
    });
  });
  return [...checks, ...invariants];
}

export const isGenerated = (field: Field): boolean =>
  field.metadata?.['delta.generationExpression'] !== undefined;

export function generationsOf({ fields }: TableSchema): Generation[] {
  return fields.filter(isGenerated).map((field) =>
    understood('generatedColumns', formatName([field.name]), () => {
      const given = valueOf(String(field.metadata?.['delta.generationExpression']), { fields });
      const value = assignTo(given, field.type);
      if (value) return { field, value };
      throw new WeirError('TYPE_MISMATCH', `It gives ${typeName(given.type)}, not ${typeName(field.type)}`);
    }),
  );
}

/** A rule that Weir cannot evaluate is a feature that it cannot honour. */
function understood<T>(feature: string, name: string, compile: () => T): T {
  try {
    return compile();
  } catch (cause) {
    const reason = cause instanceof WeirError ? cause.problem : 'Its definition is damaged';
    const problem = `Weir cannot honour the writer feature ${feature} for ${name}. ${reason}`;
    throw new WeirError('UNSUPPORTED_FEATURE', problem, { cause });
  }
}
