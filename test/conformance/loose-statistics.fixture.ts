import { compareScalars, type DataType, formatScalar, type Scalar } from '#lib/expr';

/** Picks one of the choices, the same ones for the same seed. */
export type Pick = <T>(choices: readonly T[]) => T;

export interface StoredColumn {
  readonly name: string;
  /** The type when the file was written, which may since have been widened. */
  readonly type: DataType;
  /** With those of the rows that a deletion vector hides. */
  readonly values: readonly Scalar[];
}

function cutString(text: string, isMaximum: boolean, length: number, pick: Pick) {
  const characters = [...text];
  if (characters.length <= length) return text;
  const prefix = characters.slice(0, length).join('');
  return isMaximum ? prefix + pick(['', '\x7f', '\uFFFD', '\u{10FFFF}']) : prefix;
}

function cutTime(micros: bigint, kind: DataType['kind'], pick: Pick) {
  const floored = (micros - (((micros % 1000n) + 1000n) % 1000n)) / 1000n;
  const millis = Number(pick([floored, floored, micros / 1000n]));
  if (kind === 'timestamp_ntz') return new Date(millis).toISOString().replace('Z', pick(['', 'Z']));
  const [hours, zone] = pick([[0, 'Z'] as const, [-8, '-08:00'] as const, [5.5, '+05:30'] as const]);
  return new Date(millis + hours * 3_600_000).toISOString().replace('Z', zone);
}

function boundJson(type: DataType, value: Scalar, isMaximum: boolean, prefixLength: number, pick: Pick) {
  const text = formatScalar(type, value!);
  switch (type.kind) {
    case 'string':
      return JSON.stringify(cutString(text, isMaximum, prefixLength, pick));
    case 'date':
      return `"${text}"`;
    case 'timestamp':
    case 'timestamp_ntz':
      return `"${cutTime(value as bigint, type.kind, pick)}"`;
    case 'float':
    case 'double':
      return Number.isFinite(value) ? pick([text, String(value)]) : pick([`"${value}"`, 'null']);
    case 'long':
    case 'decimal':
      return pick([text, String(Number(text))]);
    default:
      return text;
  }
}

/** A file's statistics, as loose as writers make them in any of the ways that they do. */
export function looseStatistics(
  columns: readonly StoredColumn[],
  { prefixLength, isTight }: { prefixLength: number; isTight: boolean },
  pick: Pick,
): string | undefined {
  const mostly = () => pick([true, true, true, true, true, true, true, false]);
  const groups = { minValues: [] as string[], maxValues: [] as string[], nullCount: [] as string[] };
  for (const { name, type, values } of mostly() ? columns : columns.slice(0, pick([0, 3, 9]))) {
    const keepsNaN = pick([true, false]);
    const known = values.filter((value) => value !== null);
    if (mostly()) groups.nullCount.push(`"${name}":${values.length - known.length}`);
    if (type.kind === 'binary') continue;
    const sorted = known
      .filter((value) => keepsNaN || !Number.isNaN(value))
      .sort((a, b) => compareScalars(type, a, b));
    for (const [group, value] of [
      [groups.minValues, sorted[0]],
      [groups.maxValues, sorted.at(-1)],
    ] as const) {
      const isMaximum = group === groups.maxValues;
      const json = value === undefined ? 'null' : boundJson(type, value, isMaximum, prefixLength, pick);
      if (mostly()) group.push(`"${name}":${json}`);
    }
  }
  const members = [
    ...(mostly() || !isTight ? [`"numRecords":${columns[0]!.values.length}`] : []),
    ...Object.entries(groups).map(([key, entries]) => `"${key}":{${entries.join(pick([',', ', ']))}}`),
    ...(isTight ? [] : ['"tightBounds":false']),
  ];
  return mostly() || !isTight ? `{${members.join(',')}}` : undefined;
}
