const UNIT_MILLIS: Readonly<Record<string, number>> = {
  week: 604_800_000,
  day: 86_400_000,
  hour: 3_600_000,
  minute: 60_000,
  second: 1000,
  millisecond: 1,
  microsecond: 0.001,
};
const TERM = String.raw`(\d+)\s+(${Object.keys(UNIT_MILLIS).join('|')})s?`;

export const INTERVAL_PATTERN = new RegExp(String.raw`^\s*(interval\s+)?(${TERM}\s*)+$`, 'i');

/** An interval as Delta's own properties spell it. Undefined for any other text. */
export function intervalMillis(text: string): number | undefined {
  if (!INTERVAL_PATTERN.test(text)) return undefined;
  const terms = [...text.matchAll(new RegExp(TERM, 'gi'))];
  return terms.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_MILLIS[unit!.toLowerCase()]!, 0);
}
