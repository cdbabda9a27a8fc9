import { WeirError } from '#lib/errors';
import { type DataType, parseScalar, type Syntax, typeName, Types } from '#lib/expr';
import { Cursor } from '../reading/cursor.js';
import { dataType } from './data-types.js';

/** A value as drivers send it: the name of a type, with the value's text or an array's items. */
export interface ParameterText {
  readonly type?: string | undefined;
  readonly text?: string | undefined;
  readonly items?: readonly ParameterText[] | undefined;
}

const MAX_PRECISION = 38;

export function parameterValue({ type: name = 'STRING', text, items = [] }: ParameterText): Syntax {
  if (/^array\b/i.test(name)) return { kind: 'call', name: 'array', args: items.map(parameterValue) };
  if (/^(map|struct|interval|variant)\b/i.test(name))
    throw new WeirError('NOT_SUPPORTED', 'A parameter cannot be a MAP, STRUCT, INTERVAL or VARIANT');
  if (text === undefined || /^(void|null)$/i.test(name))
    return { kind: 'literal', type: Types.void, value: null };
  const type = /^decimal\b/i.test(name) ? decimalFor(text) : dataType(new Cursor(name));
  const value = parseScalar(type, text);
  if (value === undefined)
    throw new WeirError('INVALID_ARGUMENT', `A parameter's value is not a valid ${typeName(type)}`);
  return { kind: 'literal', type, value };
}

/** From the digits, because drivers declare no precision or a wrong one, and a parameter must not be rounded. */
function decimalFor(text: string): DataType {
  const [, whole = '', fraction = '', exponent = '0'] =
    /^[+-]?(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  const digits = (whole + fraction).replace(/^0+/, '').length;
  const shift = fraction.length - Number(exponent);
  const precision = Math.max(1, shift, digits - Math.min(shift, 0));
  if (precision > MAX_PRECISION)
    throw new WeirError('INVALID_ARGUMENT', `A DECIMAL parameter has at most ${MAX_PRECISION} digits`);
  return { kind: 'decimal', precision, scale: Math.max(shift, 0) };
}
