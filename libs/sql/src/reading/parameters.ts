import type { Syntax } from '#lib/expr';
import type { Cursor } from './cursor.js';

/** The values of a script's markers: `:name`, or `?` in the order in which they are written. */
export interface Parameters {
  readonly named: ReadonlyMap<string, Syntax>;
  readonly positional: readonly Syntax[];
}

/** Consumes a marker, and gives its value. */
export function parameter(cursor: Cursor): Syntax | undefined {
  const { parameters, position } = cursor;
  const isNamed = cursor.sees(':') && cursor.isName(1);
  if (!parameters || !(isNamed || cursor.sees('?'))) return undefined;
  const name = cursor.peek(1).value;
  const value = isNamed ? parameters.named.get(name) : parameters.positional[cursor.markerOrdinal()];
  if (!value) {
    const marker = isNamed ? `:${name}` : `number ${cursor.markerOrdinal() + 1}`;
    throw cursor.error('INVALID_ARGUMENT', `No value was given for parameter ${marker}`);
  }
  cursor.index += isNamed ? 2 : 1;
  cursor.parameterAt = position;
  return { ...value, position };
}

/** For text that is not parsed, where a colon may mean something else. */
export function seesGivenParameter(cursor: Cursor): boolean {
  const { named, positional = [] } = cursor.parameters ?? {};
  if (cursor.sees('?')) return positional.length > 0;
  return cursor.sees(':') && cursor.isName(1) && named?.has(cursor.peek(1).value) === true;
}
