import type { Field } from '#lib/expr';
import { physicalNameOf } from '../schema/schema-json.js';

/** A JSON string, with the colon that makes it a key, or a number. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const SECTIONS = ['minValues', 'maxValues', 'nullCount'];
/** The bounds of such a column may be of an earlier type, or in another order than that of the bytes. */
const UNRELIABLE = ['delta.typeChanges', '__COLLATIONS'];

/** A file's statistics with each string and number as its JSON text, since JSON.parse rounds big numbers. */
export function parseLogged(stats = '{}'): unknown {
  try {
    return JSON.parse(stats.replace(TOKEN, (token, isKey) => (isKey ? token : JSON.stringify(token))));
  } catch {
    return undefined;
  }
}

export function loggedAt(logged: unknown, path: readonly string[]): unknown {
  return path.reduce(
    (node, key) => (typeof node === 'object' && node ? (node as Record<string, unknown>)[key] : undefined),
    logged,
  );
}

/** What the log says of these columns and no others, under their logical names. For a file whose rows are all visible. */
export function loggedStatistics(
  stats: string | undefined,
  fields: readonly Field[],
  rowCount: number,
): string {
  const logged = parseLogged(stats);
  // Wide bounds can be those of rows that have been deleted.
  const isExact =
    loggedAt(logged, ['numRecords']) === String(rowCount) && loggedAt(logged, ['tightBounds']) !== false;
  const sections = isExact
    ? SECTIONS.map((name) => memberJson(name, objectJson(loggedAt(logged, [name]), fields)))
    : [];
  return `{${[`"numRecords":${rowCount}`, ...sections].filter(Boolean).join(',')}}`;
}

function objectJson(node: unknown, fields: readonly Field[]): string | undefined {
  const members = fields.map((field) => {
    const { name, type, metadata = {} } = field;
    if (type.kind === 'variant' || UNRELIABLE.some((key) => key in metadata)) return undefined;
    const value = loggedAt(node, [physicalNameOf(field)]);
    return memberJson(name, type.kind === 'struct' ? objectJson(value, type.fields) : value);
  });
  const text = members.filter(Boolean).join(',');
  return text ? `{${text}}` : undefined;
}

function memberJson(name: string, json: unknown): string | undefined {
  return typeof json === 'string' ? `${JSON.stringify(name)}:${json}` : undefined;
}
