import { distance } from 'fastest-levenshtein';

/** A suggestion that names the candidate nearest to a mistyped word, if one is near enough. */
export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let nearest: string | undefined;
  let limit = Math.max(2, Math.floor(typed.length / 3));
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) > limit) continue;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits <= limit && edits < typed.length) {
      nearest = candidate;
      limit = edits - 1;
    }
  }
  return nearest === undefined ? undefined : `Did you mean ${nearest}?`;
}
