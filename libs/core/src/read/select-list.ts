import { type Expr, FALSE, isFalse, notComputable } from '#lib/expr';
import type { Layer } from '../engine/layer.js';
import type { Session } from '../engine/session.js';
import { columnAt, sqlCast } from '../engine/sql-text.js';

/** `value`, or a refusal on a row where `failure` is TRUE. It is printed at once, so the layer knows what it reads. */
export function refusingSql(
  layer: Layer,
  value: string,
  failure: Expr,
  path: readonly string[],
): (session: Session) => string {
  if (isFalse(failure)) return () => value;
  const fails = layer.sql(failure);
  return (session) => `CASE WHEN ${fails} THEN ${session.raise(notComputable(path))} ELSE ${value} END`;
}

/** Columns c0, c1, … of exactly the expressions' types. */
export function selectListOf(
  layer: Layer,
  outputs: readonly { name?: string; expr: Expr; failure?: Expr | undefined }[],
): (session: Session) => string[] {
  const values = outputs.map(({ name = '', expr, failure = FALSE }) =>
    refusingSql(layer, sqlCast(layer.sql(expr), expr.type), failure, [name]),
  );
  return (session) => values.map((valueIn, index) => `${valueIn(session)} AS ${columnAt(index)}`);
}
