import {
  parseNumber,
  parseScalar,
  typeName,
  Types,
  type DataType,
  type Scalar,
  type Syntax,
} from '#lib/expr';
import type { Choices, Cursor } from '../reading/cursor.js';

const WORDS: Choices<readonly [DataType, Scalar]> = {
  TRUE: [Types.boolean, true],
  FALSE: [Types.boolean, false],
  NULL: [Types.void, null],
};

const PREFIXES: Choices<DataType> = {
  DATE: Types.date,
  TIMESTAMP: Types.timestamp,
  TIMESTAMP_LTZ: Types.timestamp,
  TIMESTAMP_NTZ: Types.timestampNtz,
  X: Types.binary,
};

const SUFFIXES: Choices<DataType> = {
  Y: Types.byte,
  S: Types.short,
  L: Types.long,
  F: Types.float,
  D: Types.double,
};

/** A minus sign directly before a number is part of it, so that the least integer can be written. */
export function literal(cursor: Cursor): Syntax | undefined {
  const { position } = cursor;
  const { kind, key } = cursor.peek();
  const of = (type: DataType, value: Scalar): Syntax => ({ kind: 'literal', type, value, position });
  if (kind === 'string') return of(Types.string, cursor.next().value);
  if (kind === 'number' || (key === '-' && cursor.peek(1).kind === 'number')) {
    const number = numberOf((cursor.skip('-') ? '-' : '') + cursor.next().value);
    if (!number)
      throw cursor.error(
        'INVALID_ARGUMENT',
        'This number does not fit its type',
        'A DECIMAL has at most 38 digits.',
        position,
      );
    return of(number.type, number.value);
  }
  if (WORDS[key]) return of(...WORDS[cursor.next().key]!);

  const type = PREFIXES[key];
  if (!type || cursor.peek(1).kind !== 'string') return undefined;
  cursor.next();
  const text = cursor.next().value;
  const value = type.kind === 'binary' ? bytesOf(text) : parseScalar(type, text);
  if (value !== undefined) return of(type, value);
  const example =
    { binary: "X'1F2E'", date: "DATE '2024-01-31'" }[type.kind as string] ?? `${key} '2024-01-31 12:00:00'`;
  throw cursor.error(
    'SYNTAX_ERROR',
    `This is not a valid ${typeName(type)}`,
    `Write it as ${example}.`,
    position,
  );
}

function numberOf(text: string): { type: DataType; value: Scalar } | undefined {
  const suffix = /(?:bd|[lsydf])?$/i.exec(text.slice(-2))![0].toUpperCase();
  const digits = text.slice(0, text.length - suffix.length);
  if (suffix === 'BD')
    return /e/i.test(digits) ? undefined : parseNumber(digits.includes('.') ? digits : `${digits}.`);
  const type = SUFFIXES[suffix];
  if (!type) return parseNumber(digits);
  const value = parseScalar(type, digits);
  return value === undefined || value === Infinity || value === -Infinity ? undefined : { type, value };
}

function bytesOf(hex: string): Uint8Array | undefined {
  if (!/^[\da-f]*$/i.test(hex)) return undefined;
  return new Uint8Array(Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, 'hex'));
}
