import { type DataType, parseScalar, Types } from '#lib/expr';
import type { Definition } from '../definition/definition.js';
import { hasBounds } from '../files/bounds.js';
import { indexedLeavesOf } from '../files/statistics.js';
import { physicalStruct, structOf } from './checkpoint-schema.js';

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

export function parsedStatsType(table: Definition): DataType {
  const indexed = new Set(indexedLeavesOf(table).map(({ path }) => JSON.stringify(path)));
  const of = (typeOf: (leaf: DataType) => DataType | undefined): DataType | undefined =>
    physicalStruct(table.fields, (leaf, path) =>
      indexed.has(JSON.stringify(path)) ? typeOf(leaf) : undefined,
    );
  const bounds = of((leaf) => (hasBounds(leaf) ? leaf : undefined));
  return structOf({
    numRecords: Types.long,
    minValues: bounds,
    maxValues: bounds,
    nullCount: of(() => Types.long),
    tightBounds: Types.boolean,
  });
}

/** Statistics as values of `type`, with every digit. What cannot be read is left out, which is always safe. */
export function parseStats(type: DataType, json: string | undefined): unknown {
  try {
    const quoted = json?.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`));
    return typed(type, JSON.parse(quoted ?? 'null'));
  } catch {
    return undefined;
  }
}

function typed(type: DataType, value: unknown): unknown {
  if (value === null || value === undefined) return undefined;
  if (type.kind !== 'struct') return typeof value === 'object' ? undefined : parseScalar(type, String(value));
  if (typeof value !== 'object') return undefined;
  const members = new Map(Object.entries(value));
  return Object.fromEntries(
    type.fields.map((field) => [field.name, typed(field.type, members.get(field.name))]),
  );
}
