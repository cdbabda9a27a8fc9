import { WeirError } from '#lib/errors';
import { backticked } from '../names.js';

export type Dialect = 'duckdb' | 'spark' | 'trino';

export function quoteName(name: string, dialect: Dialect): string {
  // No quoting carries these: NUL ends DuckDB's input, and Spark substitutes ${…} before it parses.
  if (name.includes('\0') || (dialect === 'spark' && name.includes('${'))) {
    throw new WeirError(
      'NOT_SUPPORTED',
      `The name ${JSON.stringify(name)} cannot be written in ${dialect} SQL`,
    );
  }
  return dialect === 'spark' ? backticked(name) : `"${name.replaceAll('"', '""')}"`;
}

const hexOf = (character: string): string => character.charCodeAt(0).toString(16).padStart(4, '0');
const doubled = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export function quoteText(text: string, dialect: Dialect): string {
  switch (dialect) {
    case 'duckdb':
      if (!text.includes('\0')) return doubled(text);
      return `decode(from_hex('${Buffer.from(text).toString('hex')}'))`;
    case 'spark':
      return `'${text.replace(/['\\]/g, '\\$&').replace(/\p{Cc}|\$(?=\{)/gu, (c) => `\\u${hexOf(c)}`)}'`;
    case 'trino':
      if (!/\p{Cc}/u.test(text)) return doubled(text);
      return `U&${doubled(text.replace(/[\p{Cc}\\]/gu, (c) => `\\${hexOf(c)}`))}`;
  }
}
