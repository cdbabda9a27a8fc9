import { WeirError } from '#lib/errors';
import { type DataType, type Field, typeName } from '#lib/expr';
import { allFields } from './nesting.js';
import { parseType } from './schema-json.js';

const INTEGERS = ['byte', 'short', 'integer', 'long'];
/** The digits that the protocol asks of a decimal that replaces each integer type. */
const PROTOCOL_DIGITS = [10, 10, 10, 20];
/** Writers of the preview asked only for as many as the values need. */
const NEEDED_DIGITS = [3, 5, 10, 19];

/** The changes that the protocol allows. */
export function isWidening(from: DataType, to: DataType): boolean {
  return widens(from, to, PROTOCOL_DIGITS);
}

/** The changes whose old files Weir can read without losing a value. */
export function isReadableChange(from: DataType, to: DataType): boolean {
  return widens(from, to, NEEDED_DIGITS);
}

function widens(from: DataType, to: DataType, digits: readonly number[]): boolean {
  const rank = INTEGERS.indexOf(from.kind);
  if (from.kind === 'void') return true;
  if (to.kind === 'decimal') {
    const wholeDigits = to.precision - to.scale;
    if (from.kind === 'decimal') return to.scale >= from.scale && wholeDigits >= from.precision - from.scale;
    return rank >= 0 && wholeDigits >= digits[rank]!;
  }
  if (to.kind === 'double') return from.kind === 'float' || (rank >= 0 && from.kind !== 'long');
  if (to.kind === 'timestamp_ntz') return from.kind === 'date';
  return rank >= 0 && INTEGERS.indexOf(to.kind) >= rank;
}

export function assertKnownTypeChanges(fields: readonly Field[]): void {
  for (const field of allFields(fields)) {
    const changes = field.metadata?.['delta.typeChanges'];
    if (!Array.isArray(changes)) continue;
    for (const change of changes as ({ fromType?: unknown; toType?: unknown } | null)[]) {
      const [from, to] = [parseType(change?.fromType ?? {}), parseType(change?.toType ?? {})];
      if (isReadableChange(from, to) || typeName(from) === typeName(to)) continue;
      const changed = `The column ${field.name} was changed from ${typeName(from)} to ${typeName(to)}`;
      throw new WeirError('UNSUPPORTED_FEATURE', `${changed}, which typeWidening does not allow`);
    }
  }
}
