import { didYouMean, WeirError } from '#lib/errors';

export type FileFormat = 'PARQUET' | 'CSV' | 'JSON';

/** What a statement says about its CSV or JSON files. */
export interface TextOptions {
  readonly encoding: string;
  readonly skipRows: number;
  readonly header: boolean | undefined;
  readonly separator: string | undefined;
  readonly quote: string;
  readonly escape: string;
  readonly nullValue: string | undefined;
  /** Undefined refuses a text with such spaces. */
  readonly trimsStart: boolean | undefined;
  readonly trimsEnd: boolean | undefined;
  /** Formats of `strptime`. */
  readonly dateFormat: string | undefined;
  readonly timestampFormat: string | undefined;
  readonly numbers: { readonly decimal: string; readonly group: string } | undefined;
}

/** These change nothing: types come from the table, and a value or a record may always span lines. */
const WITHOUT_EFFECT = ['mergeSchema', 'inferSchema', 'multiLine'];
const COMMON = [...WITHOUT_EFFECT, 'mode', 'encoding', 'charset', 'dateFormat', 'timestampFormat', 'locale'];
const KNOWN: Record<FileFormat, readonly string[]> = {
  PARQUET: ['mergeSchema'],
  JSON: COMMON,
  CSV: [
    ...COMMON,
    'header',
    'sep',
    'delimiter',
    'quote',
    'escape',
    'nullValue',
    'skipRows',
    'ignoreLeadingWhiteSpace',
    'ignoreTrailingWhiteSpace',
  ],
};

/** Spark's pattern letters. A year of two digits is left out, since it names no century. */
const DATE_PARTS = new Map(
  Object.entries({
    yyyy: '%Y',
    M: '%m',
    MM: '%m',
    MMM: '%b',
    MMMM: '%B',
    d: '%d',
    dd: '%d',
    H: '%H',
    HH: '%H',
    h: '%I',
    hh: '%I',
    a: '%p',
    mm: '%M',
    ss: '%S',
    SSS: '%g',
    SSSSSS: '%f',
    X: '%z',
    XX: '%z',
    XXX: '%z',
    Z: '%z',
  }),
);

const invalid = (problem: string, suggestion?: string): WeirError =>
  new WeirError('INVALID_ARGUMENT', problem, { suggestion });

/** Checks FORMAT_OPTIONS, which have Databricks' names in any case. */
export function textOptionsOf(format: FileFormat, given: ReadonlyMap<string, string>): TextOptions {
  const values = new Map<string, string>();
  for (const [key, value] of given) {
    const name = KNOWN[format].find((known) => known.toLowerCase() === key.toLowerCase());
    if (!name) {
      const all = `It has ${KNOWN[format].join(', ')}.`;
      throw invalid(`${format} has no format option ${key}`, didYouMean(key, KNOWN[format]) ?? all);
    }
    values.set(name, value);
  }
  const matching = (name: string, pattern: RegExp, what: string): string | undefined => {
    const value = values.get(name);
    if (value === undefined || pattern.test(value)) return value;
    throw invalid(`The option ${name} must be ${what}`);
  };
  const flag = (name: string): boolean | undefined => {
    const value = matching(name, /^(true|false)$/i, 'true or false');
    return value === undefined ? undefined : value.toLowerCase() === 'true';
  };
  const either = (name: string, synonym: string): string => {
    if (values.has(name) && values.has(synonym)) throw invalid(`Give ${name} or ${synonym}, not both`);
    return values.has(synonym) ? synonym : name;
  };

  WITHOUT_EFFECT.forEach(flag);
  matching('mode', /^FAILFAST$/i, 'FAILFAST: Weir loads all rows or none');
  const separator = matching(either('sep', 'delimiter'), /^[\t -~]{1,4}$/, 'one to four ASCII characters');
  const quote = matching('quote', /^[!-~]?$/, 'one ASCII character, or empty') ?? '"';
  const escape = matching('escape', /^[!-~]$/, 'one ASCII character') ?? quote;
  const sep = separator === '\\t' ? '\t' : separator;
  if ([quote, escape].some((mark) => mark !== '' && (sep ?? ',;|').includes(mark)))
    throw invalid('The options quote and escape must differ from the separator');
  return {
    encoding: encodingNamed(values.get(either('encoding', 'charset')) ?? 'UTF-8'),
    skipRows: Number(matching('skipRows', /^\d{1,9}$/, 'a whole number') ?? 0),
    header: flag('header'),
    separator: sep,
    quote,
    escape,
    nullValue: values.get('nullValue'),
    trimsStart: flag('ignoreLeadingWhiteSpace'),
    trimsEnd: flag('ignoreTrailingWhiteSpace'),
    dateFormat: strptimeFormat('dateFormat', values.get('dateFormat')),
    timestampFormat: strptimeFormat('timestampFormat', values.get('timestampFormat')),
    numbers: numberMarks(values.get('locale')),
  };
}

function encodingNamed(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw invalid('The option encoding must name one, such as UTF-8, UTF-16 or windows-1252');
  }
}

function strptimeFormat(option: string, pattern: string | undefined): string | undefined {
  if (pattern === undefined) return undefined;
  const parts: string[] = [];
  const format = pattern.replaceAll(/'([^']*)'|([A-Za-z[\]])\2*|%/g, (token, quoted?: string) => {
    if (quoted !== undefined || token === '%') return (quoted ?? token).replaceAll('%', '%%');
    const part = DATE_PARTS.get(token);
    if (!part)
      throw invalid(`The option ${option} cannot hold ${token}`, `Use ${[...DATE_PARTS.keys()].join(', ')}.`);
    parts.push(part);
    return part;
  });
  const has = (...any: string[]): boolean => any.some((part) => parts.includes(part));
  if (!has('%Y') || !has('%m', '%b', '%B') || !has('%d'))
    throw invalid(
      `The option ${option} needs a year, a month and a day`,
      'MM is the month, and mm the minute.',
    );
  if (has('%I') !== has('%p'))
    throw invalid(`In the option ${option}, hh and a go together`, 'HH counts to 23.');
  return format;
}

function numberMarks(locale: string | undefined): TextOptions['numbers'] {
  if (locale === undefined) return undefined;
  const tag = locale.replace('_', '-');
  if (
    !/^[a-z]{2,3}(-([a-z]{2}|\d{3}))?$/i.test(tag) ||
    Intl.NumberFormat.supportedLocalesOf(tag).length === 0
  )
    throw invalid('The option locale must be a language tag, such as en-US or de-DE');
  const parts = new Intl.NumberFormat(tag, { numberingSystem: 'latn' }).formatToParts(1234567.5);
  const mark = (type: string): string => parts.find((part) => part.type === type)!.value;
  return { decimal: mark('decimal'), group: mark('group') };
}
