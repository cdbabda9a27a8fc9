import type { VersionFragment } from '../api/generated';

export type Fate = 'gone' | 'due' | 'kept' | 'latest';

/** Consecutive versions with the same fate. */
export interface Span {
  readonly fate: Fate;
  readonly first: VersionFragment;
  last: VersionFragment;
  count: number;
}

/** From versions newest first, to spans oldest first. Under a hold nothing is due. */
export function spansOf(versions: readonly VersionFragment[], now: Date, isHeld: boolean): Span[] {
  const fateOf = ({ readable, keptUntil }: VersionFragment): Fate => {
    if (!readable) return 'gone';
    if (keptUntil === null) return 'latest';
    return !isHeld && new Date(keptUntil) <= now ? 'due' : 'kept';
  };
  const spans: Span[] = [];
  for (const version of versions.toReversed()) {
    const [fate, span] = [fateOf(version), spans.at(-1)];
    if (span?.fate === fate) Object.assign(span, { last: version, count: span.count + 1 });
    else spans.push({ fate, first: version, last: version, count: 1 });
  }
  return spans;
}
