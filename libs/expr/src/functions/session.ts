import type { DataType } from '../data-type.js';
import { Types } from '../type-rules.js';
import { textOf } from './arguments.js';
import type { FunctionTable, SqlFunction } from './sql-function.js';

const giving = (type: DataType): SqlFunction => ({ arity: [0, 0], check: () => [type] });

/** Functions of the principal and the clock. They have no value and no SQL: `bind` replaces them. */
export const SESSION_FUNCTIONS: FunctionTable = {
  current_user: giving(Types.string),
  current_date: giving(Types.date),
  current_timestamp: giving(Types.timestamp),
  current_user_attribute: { arity: [1, 1], check: (args) => [Types.string, textOf(args.constantText(0))] },
  is_member: { arity: [1, 1], check: (args) => [Types.boolean, args.text(0)] },
};

export const isSessionFunction = (name: string): boolean => Object.hasOwn(SESSION_FUNCTIONS, name);
