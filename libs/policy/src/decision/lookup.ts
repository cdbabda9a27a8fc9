import {
  and,
  compare,
  FALSE,
  inSet,
  isNull,
  not,
  nullOf,
  or,
  simplifyPredicate,
  TRUE,
  Types,
  type Expr,
  type Lookup,
  type Scalar,
} from '#lib/expr';

type Row = readonly Scalar[];

/** The distinct rows of a mapping table that answer a lookup: its keys, then the value that IN selects. */
export interface LookupQuery {
  readonly where: Expr;
  readonly select: readonly Expr[];
}

export function lookupQuery({ where, keys, member }: Lookup): LookupQuery {
  const conditions = keys.map(({ inner }) => not(isNull(inner)));
  // A principal's name is usually the operand, which cuts a big mapping table down to that principal's rows.
  if (member?.outer.kind === 'literal' && member.outer.value !== null) {
    conditions.push(or(compare('=', member.inner, member.outer), isNull(member.inner)));
  }
  const select = [...keys, ...(member ? [member] : [])].map(({ inner }) => inner);
  return { where: simplifyPredicate(and(where, ...conditions)), select: select.length > 0 ? select : [TRUE] };
}

function among(operands: readonly Expr[], rows: readonly Row[]): Expr {
  if (rows.length === 0) return FALSE;
  if (operands.length === 0) return TRUE;
  const exact = rows[0]?.length === operands.length;
  return inSet(operands, exact ? rows : rows.map((row) => row.slice(0, operands.length)));
}

/** The lookup as a plain predicate with SQL's own meaning, NULLs included. */
export function lookupAnswer({ keys, member }: Lookup, rows: readonly Row[]): Expr {
  const keyOperands = keys.map(({ outer }) => outer);
  if (!member) return among(keyOperands, rows);

  const { outer } = member;
  const unknown = (condition: Expr): Expr => and(nullOf(Types.boolean), condition);
  if (outer.kind === 'literal' && outer.value === null) return unknown(among(keyOperands, rows));

  const withValue = rows.filter((row) => row.at(-1) !== null);
  const withNull = rows.filter((row) => row.at(-1) === null);
  if (outer.kind === 'literal')
    return or(among(keyOperands, withValue), unknown(among(keyOperands, withNull)));
  return or(
    among([...keyOperands, outer], withValue),
    unknown(or(among(keyOperands, withNull), and(isNull(outer), among(keyOperands, rows)))),
  );
}
