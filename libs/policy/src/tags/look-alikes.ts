/** Why a key or a value would be taken for another. */
export interface Likeness {
  readonly problem: string;
  readonly suggestion: string;
}

/** Pairs of a Cyrillic, Greek or Armenian letter in lower case and the Latin one that it, or its capital, resembles. */
const LATIN = new Map(
  (
    'аa вb еe һh нh іi јj кk ӏl мm оo рp ԛq ѕs сc тt уy ԝw хx ԁd ' +
    'αa βb εe ζz ηh ιi κk μm νv οo ρp τt υy χx օo սu հh ոn ɑa ɡg'
  )
    .split(' ')
    .map((pair) => [pair.charAt(0), pair.charAt(1)]),
);
const FOREIGN = /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}]/u;
/** Small Greek letters are symbols in ordinary names, such as TNFα and μg. */
const SYMBOL = /[α-ξπ-ω]/u;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}\u2800]|[^\P{Z} \u3000]/gu;
/** Joiners and variation selectors that belong to the spelling of Persian, Indic scripts, Chinese or emoji. */
const SPELLING =
  /(?<=[^\P{L}\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]\p{M}*|\p{Extended_Pictographic}[\p{Emoji_Modifier}\uFE0F]?)[\u200C\u200D\p{Variation_Selector}]/gu;

const codeOf = (character: string): string =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** Quoted, with what cannot be seen spelled out. */
const shownTag = (text: string): string => `'${text.replaceAll(INVISIBLE, (found) => `<${codeOf(found)}>`)}'`;

const plain = (text: string): string =>
  text.normalize('NFKC').replaceAll(/\s+/g, ' ').replaceAll(INVISIBLE, '').trim();
const inLatin = (text: string): string =>
  [...text].map((letter) => LATIN.get(letter.toLowerCase()) ?? letter).join('');

/** Equal for texts that a reader would take for the same. */
export function tagSkeleton(text: string): string {
  return inLatin(plain(text).toLowerCase()).replaceAll(/[\s_\p{Pd}]+/gu, '_');
}

/** A word in two alphabets, where the letters of one all pass for those of the other. */
function isDisguised(word: string): boolean {
  const latin = word.match(/\p{sc=Latin}/gu) ?? [];
  const foreign = [...word].filter((letter) => FOREIGN.test(letter));
  if (latin.length === 0 || foreign.length === 0) return false;
  return (
    foreign.every((letter) => LATIN.has(letter.toLowerCase()) && !SYMBOL.test(letter)) ||
    (/\p{sc=Cyrillic}/u.test(word) && latin.every((letter) => 'aceiopxy'.includes(letter)))
  );
}

/** What is wrong with the text by itself, and what it is likely to mean. */
function flawOf(text: string): [cause: string, meant: string | undefined] | undefined {
  if (text !== text.trim()) return ['begins or ends with a space', plain(text)];
  const [invisible] = text.replaceAll(SPELLING, '').match(INVISIBLE) ?? [];
  if (invisible) return [`holds the invisible character ${codeOf(invisible)}`, plain(text)];
  if (text !== text.normalize('NFC')) return ['is not in the usual Unicode form, NFC', text.normalize('NFC')];
  const isAscii = (each: string): boolean => /^\p{ASCII}*$/u.test(each);
  if (isAscii(text.normalize('NFKC')) && /[^\P{LC}\p{ASCII}]/u.test(text))
    return ['is written in other Unicode forms of plain letters', plain(text)];
  const word = text.match(/[\p{L}\p{M}]+/gu)?.find(isDisguised);
  if (!word) return undefined;
  const latin = inLatin(text);
  return [`mixes alphabets in ${word}`, FOREIGN.test(latin) ? undefined : latin];
}

function likenessOf(what: string, text: string, others: readonly string[]): Likeness | undefined {
  const skeleton = tagSkeleton(text);
  const twin = others.find((other) => other !== text && tagSkeleton(other) === skeleton && !flawOf(other));
  const [cause, meant] = flawOf(text) ?? [];
  if (cause === undefined && twin === undefined) return undefined;
  const likely = twin ?? meant;
  return {
    problem: `The tag ${what} ${shownTag(text)} ${cause ?? `differs from ${shownTag(twin ?? '')} only in case, separators or look-alike letters`}`,
    suggestion: likely ? `Did you mean ${shownTag(likely)}?` : 'Type it again, in one alphabet.',
  };
}

/** `others` are the keys that exist. */
export function misleadingKey(key: string, others: readonly string[]): Likeness | undefined {
  const [name = '', ...value] = plain(key).split('=');
  if (value.length === 0) return likenessOf('key', key.toLowerCase(), others);
  return {
    problem: `The tag key ${shownTag(key)} holds an equals sign`,
    suggestion: `Did you mean the key ${shownTag(name.trim())} with the value ${shownTag(value.join('=').trim())}?`,
  };
}

/** The values that one key has. */
export interface ValuesInUse {
  /** In policies, retention floors and the list of allowed values. */
  readonly matched: readonly string[];
  readonly assigned: readonly string[];
}

/** Of two spellings in use, the one that policies match is the right one. */
export function misleadingValue(value: string, { matched, assigned }: ValuesInUse): Likeness | undefined {
  return likenessOf('value', value, matched.includes(value) ? [] : [...matched, ...assigned]);
}

/** Like `misleadingValue`, but a policy may match what is stored, and either of two stored spellings may be chosen. */
export function refusedValue(value: string, used: ValuesInUse, use: 'set' | 'match'): Likeness | undefined {
  const isAssigned = used.assigned.includes(value);
  if (use === 'match' && (isAssigned || used.matched.includes(value))) return undefined;
  return misleadingValue(value, isAssigned ? { ...used, assigned: [] } : used);
}
