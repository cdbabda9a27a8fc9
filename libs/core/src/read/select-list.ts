import { WeirError } from '#lib/errors';
import { type Expr, FALSE, formatName, isFalse } from '#lib/expr';
import type { Layer } from '../engine/layer.js';
import type { Session } from '../engine/session.js';
import { columnAt, sqlCast } from '../engine/sql-text.js';

/** It quotes no value, as the writer may not know them all. */
export function notComputable(path: readonly string[]): WeirError {
  return new WeirError(
    'INVALID_ARGUMENT',
    `A value for the column ${formatName(path)} overflows, divides by zero or fails a cast`,
    { suggestion: 'Compute in a wider type. To store NULL instead, use TRY_CAST or nullif.' },
  );
}

/** Columns c0, c1, … of exactly the expressions' types. They are printed at once, so the layer knows what they read. */
export function selectListOf(
  layer: Layer,
  outputs: readonly { name?: string; expr: Expr; failure?: Expr | undefined }[],
): (session: Session) => string[] {
  const printed = outputs.map(({ name = '', expr, failure = FALSE }) => ({
    name,
    value: sqlCast(layer.sql(expr), expr.type),
    fails: isFalse(failure) ? undefined : layer.sql(failure),
  }));
  return (session) =>
    printed.map(({ name, value, fails }, index) => {
      const checked =
        fails && `CASE WHEN ${fails} THEN ${session.raise(notComputable([name]))} ELSE ${value} END`;
      return `${checked ?? value} AS ${columnAt(index)}`;
    });
}
