import {
  assignTo,
  cast,
  isNumeric,
  literal,
  Types,
  unify,
  type Arguments,
  type DataType,
  type Expr,
} from '#lib/expr';
import type { CallName } from '../tree/relation.js';
import type { RowsFunction } from './aggregate-functions.js';

const MOST = 2 ** 31 - 1;

const count = (args: Arguments, index: number, least: number): Expr =>
  literal(Types.long, BigInt(args.constantInteger(index, least, MOST)));

const ranking = (name: CallName, type: DataType): RowsFunction => ({
  arity: [0, 0],
  build: (_, compute) => compute(name, type, []),
});

function neighbour(name: 'lag' | 'lead'): RowsFunction {
  return {
    arity: [1, 3],
    skipsNulls: true,
    build(args, compute) {
      const offset = args.has(1) ? count(args, 1, -MOST) : literal(Types.long, 1n);
      const value = args.any(0);
      if (!args.has(2)) return compute(name, value.type, [value, offset]);
      const areNumbers = isNumeric(value.type) && isNumeric(args.any(2).type);
      const fitted = areNumbers ? cast(args.any(2), value.type) : assignTo(args.any(2), value.type);
      const [own, otherwise] = fitted ? [value, fitted] : unify([value, args.any(2)], args.name);
      return compute(name, own!.type, [own!, offset, otherwise!]);
    },
  };
}

/** They need OVER with an ORDER BY. Every aggregate can be a window function too. */
export const WINDOW_FUNCTIONS: ReadonlyMap<string, RowsFunction> = new Map(
  Object.entries<RowsFunction>({
    row_number: ranking('row_number', Types.integer),
    rank: ranking('rank', Types.integer),
    dense_rank: ranking('dense_rank', Types.integer),
    percent_rank: ranking('percent_rank', Types.double),
    cume_dist: ranking('cume_dist', Types.double),
    ntile: { arity: [1, 1], build: (args, compute) => compute('ntile', Types.integer, [count(args, 0, 1)]) },
    lag: neighbour('lag'),
    lead: neighbour('lead'),
    nth_value: {
      arity: [2, 2],
      skipsNulls: true,
      build: (args, compute) => compute('nth_value', args.any(0).type, [args.any(0), count(args, 1, 1)]),
    },
  }),
);
