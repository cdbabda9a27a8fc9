import { mismatch, unify } from '../check/coercion.js';
import type { Scalar, Value } from '../data-type.js';
import { isFloating, isScalar, typeName } from '../type-rules.js';
import { compareScalars } from '../values/order.js';
import type { Arguments } from './arguments.js';
import type { FunctionTable, Signature, SqlFunction } from './sql-function.js';

function alternatives(args: Arguments): Signature {
  const unified = unify(args.all, args.name);
  return [unified[0]!.type, ...unified];
}

function extreme(direction: 1 | -1): SqlFunction {
  return {
    arity: [2, 100],
    acceptsNull: true,
    check(args) {
      const signature = alternatives(args);
      if (!isScalar(signature[0]))
        throw mismatch(`${args.name} cannot order values of type ${typeName(signature[0])}`);
      return signature;
    },
    evaluate: (values: Scalar[], { type }) =>
      values.reduce((best, value) =>
        value !== null && (best === null || compareScalars(type, value, best) === direction) ? value : best,
      ),
    // Which of 0.0 and -0.0 wins is up to the engine.
    isCertain: ({ type }) => !isFloating(type),
    sql: {
      // Trino's own are NULL if any argument is. Its sort puts NaN last, as Spark does.
      trino: (values) =>
        `element_at(array_sort(filter(ARRAY[${values.join(', ')}], v -> v IS NOT NULL)), ${-direction})`,
    },
  };
}

export const CHOICE_FUNCTIONS: FunctionTable = {
  coalesce: {
    arity: [1, 100],
    acceptsNull: true,
    check: alternatives,
    evaluate: (values: Value[]) => values.find((value) => value !== null) ?? null,
    sql: { portable: (values) => (values.length === 1 ? values[0] : `coalesce(${values.join(', ')})`) },
  },
  greatest: extreme(1),
  least: extreme(-1),
};
