import type { DataType, Scalar } from '../data-type.js';
import { once } from '../print/idioms.js';
import type { Dialect } from '../print/quoting.js';
import type { ComparisonOperator } from '../syntax.js';
import { isFloating } from '../type-rules.js';
import { compareScalars } from '../values/order.js';

export function compareValues(
  operator: ComparisonOperator,
  type: DataType,
  a: Scalar,
  b: Scalar,
): boolean | null {
  if (a === null || b === null) return operator === '<=>' ? a === b : null;
  const order = compareScalars(type, a, b);
  switch (operator) {
    case '=':
    case '<=>':
      return order === 0;
    case '<>':
      return order !== 0;
    case '<':
      return order < 0;
    case '<=':
      return order <= 0;
    case '>':
      return order > 0;
    case '>=':
      return order >= 0;
  }
}

export function comparisonSql(
  operator: ComparisonOperator,
  type: DataType,
  a: string,
  b: string,
  dialect: Dialect,
): string {
  if (operator === '<=>' && dialect !== 'spark') return `(${a} IS NOT DISTINCT FROM ${b})`;
  if (dialect !== 'trino' || !isFloating(type)) return `(${a} ${operator} ${b})`;
  // In Trino NaN equals nothing and is in no order.
  return once(
    dialect,
    [a, b],
    (x, y) =>
      `CASE WHEN is_nan(${x}) OR is_nan(${y}) THEN is_nan(${x}) ${operator} is_nan(${y}) ELSE ${x} ${operator} ${y} END`,
  );
}
