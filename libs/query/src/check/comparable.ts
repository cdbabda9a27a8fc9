import { WeirError } from '#lib/errors';
import { typeName, type DataType } from '#lib/expr';

function isComparable(type: DataType): boolean {
  if (type.kind === 'array') return isComparable(type.element);
  if (type.kind === 'struct') return type.fields.every((field) => isComparable(field.type));
  return type.kind !== 'map' && type.kind !== 'variant';
}

/** Maps and variants that mean the same can be stored differently, so Spark neither groups nor orders them. */
export function requireComparable<T extends { readonly type: DataType }>(value: T, where: string): T {
  if (isComparable(value.type)) return value;
  throw new WeirError('TYPE_MISMATCH', `${where} cannot compare values of type ${typeName(value.type)}`);
}
