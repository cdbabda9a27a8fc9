import { WeirError } from '#lib/errors';

const ANY_TEXT = Symbol('any text');
const ANY_CHARACTER = Symbol('any character');
const MAX_LENGTH = 2000;

type Part = string | typeof ANY_TEXT | typeof ANY_CHARACTER;

/** Matches names in any case. */
export class NamePattern {
  static readonly ALL = new NamePattern([[ANY_TEXT]], undefined);

  private constructor(
    private readonly alternatives: readonly (readonly Part[])[],
    /** The name that the pattern spells, if it has no wildcard for text. */
    private readonly spelled: string | undefined,
  ) {}

  static exactly(name: string | undefined): NamePattern {
    return name === undefined ? NamePattern.ALL : new NamePattern([[...name.toLowerCase()]], undefined);
  }

  /** In the metadata calls: `%` and `_`. Hive's clients also send `*`. */
  static jdbc(pattern: string | undefined): NamePattern {
    return pattern ? NamePattern.parse([pattern], '%*', '_') : NamePattern.ALL;
  }

  /** After SHOW … LIKE: `*` and `.`, with `|` between alternatives. Weir's own SHOW also takes `%`. */
  static like(pattern: string | undefined): NamePattern {
    return pattern === undefined ? NamePattern.ALL : NamePattern.parse(pattern.split('|'), '%*', '.');
  }

  private static parse(patterns: readonly string[], anyText: string, anyCharacter: string): NamePattern {
    if (patterns.join('|').length > MAX_LENGTH)
      throw new WeirError('LIMIT_EXCEEDED', `A pattern has at most ${MAX_LENGTH} characters`);
    const alternatives = patterns.map((pattern) =>
      [...pattern.toLowerCase().matchAll(/\\(.)|./gsu)].map(([character, escaped]): Part => {
        if (escaped !== undefined) return escaped;
        return anyText.includes(character)
          ? ANY_TEXT
          : character === anyCharacter
            ? ANY_CHARACTER
            : character;
      }),
    );
    const spells = anyCharacter === '_' && !alternatives[0]!.includes(ANY_TEXT);
    const spelled = alternatives[0]!.map((part) => (typeof part === 'string' ? part : '_')).join('');
    return new NamePattern(alternatives, spells ? spelled : undefined);
  }

  /** For the catalog's own listing. It matches at least what this pattern does. */
  get like(): string {
    const widened = (part: Part): string => (typeof part === 'string' && /\w/.test(part) ? part : '%');
    return this.alternatives.map((parts) => parts.map(widened).join('').replaceAll(/%+/g, '%')).join('|');
  }

  /** Drivers do not escape the `_` of a name, so a name that the pattern spells is its only match. */
  filter<Item extends { readonly name: string }>(items: readonly Item[]): Item[] {
    const exact = items.filter(({ name }) => name.toLowerCase() === this.spelled);
    if (exact.length > 0) return exact;
    return items.filter(({ name }) =>
      this.alternatives.some((parts) => matches(parts, [...name.toLowerCase()])),
    );
  }
}

/** Goes back only to the latest wildcard, so that no pattern takes exponential time as a regular expression can. */
function matches(parts: readonly Part[], name: readonly string[]): boolean {
  let [part, at, wildcard, resume] = [0, 0, -1, 0];
  while (at < name.length) {
    if (parts[part] === ANY_TEXT) [wildcard, resume] = [part++, at];
    else if (parts[part] === ANY_CHARACTER || parts[part] === name[at]) [part, at] = [part + 1, at + 1];
    else if (wildcard < 0) return false;
    else [part, at] = [wildcard + 1, ++resume];
  }
  return parts.slice(part).every((rest) => rest === ANY_TEXT);
}
