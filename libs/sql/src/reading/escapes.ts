const ESCAPE = /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|[01][0-7]{2}|.)|''|""/gs;

/** `\%` and `\_` keep their backslash, for LIKE. */
const NAMED: Readonly<Record<string, string>> = {
  0: '\0',
  b: '\b',
  n: '\n',
  r: '\r',
  t: '\t',
  Z: '\x1a',
  '%': '\\%',
  _: '\\_',
};

/** The text between a string's quotes, with Spark's escapes and the doubled quote resolved. */
export function unescape(body: string, quote: string): string {
  return body.replace(ESCAPE, (escape) => {
    if (!escape.startsWith('\\')) return escape[0] === quote ? quote : escape;
    if (escape.length === 2) return NAMED[escape[1]!] ?? escape[1]!;
    const code = escape.length === 4 ? parseInt(escape.slice(1), 8) : parseInt(escape.slice(2), 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : '\uFFFD';
  });
}
