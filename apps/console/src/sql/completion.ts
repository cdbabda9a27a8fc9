import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { syntaxTree } from '@codemirror/language';
import { partsOf, quoted, unquoted } from '../shell/address';
import { isReserved } from './dialect';
import { namesIn, type Name } from './names';
import { context } from './run';

const PART = '(?:`(?:[^`]|``)+`|[\\p{L}\\p{N}_]+)';
/** The parts that are complete, and the one being typed. */
const TYPED = new RegExp(`((?:${PART}\\.)*)([\\p{L}\\p{N}_]*)$`, 'u');
const TYPED_IN_BACKTICKS = new RegExp(`((?:${PART}\\.)*)(\`[^\`]*)$`, 'u');
/** A table, and perhaps its alias. */
const SOURCE = new RegExp(
  `(?:\\b(?:from|join|update|into|table|using)\\s+|,\\s*(?=${PART}\\.${PART}\\.))(${PART}(?:\\.${PART})*)(?=(?:\\s+(?:as\\s+)?(${PART}))?)`,
  'giu',
);
const MOST_SOURCES = 10;

type Path = readonly string[];

const pathOf = (name: string): Path => partsOf(name).map(unquoted);

/** Offers what the user may see: catalogs, schemas, tables, views, and the columns of the statement's tables. */
export async function completeNames({
  state,
  pos,
  explicit,
}: CompletionContext): Promise<CompletionResult | null> {
  const node = syntaxTree(state).resolveInner(pos, -1);
  if (/String|Comment|Number/.test(node.name)) return null;
  const line = state.doc.lineAt(pos);
  const before = state.sliceDoc(Math.max(line.from, pos - 1000), pos);
  const isQuoted = node.name === 'QuotedIdentifier' && before.split('`').length % 2 === 0;
  const [, qualifier = '', typed = ''] = (isQuoted ? TYPED_IN_BACKTICKS : TYPED).exec(before) ?? [];
  if (!qualifier && !typed && !explicit) return null;

  const statement = syntaxTree(state).topNode.childBefore(pos);
  const sources = sourcesIn(statement ? state.sliceDoc(statement.from, statement.to) : '');
  const prefix = isQuoted ? typed.slice(1) : typed;
  const names = await Promise.all(placesOf(pathOf(qualifier), sources).map((path) => namesIn(path, prefix)));
  return { from: pos - typed.length, options: names.flat().map((name) => optionOf(name, isQuoted)) };
}

/** The tables that a statement names, by their alias and by their own name, in lower case. */
function sourcesIn(statement: string): Map<string, Path> {
  const sources = new Map<string, Path>();
  for (const [, name = '', alias] of [...statement.matchAll(SOURCE)].slice(0, MOST_SOURCES)) {
    const path = readingsOf(pathOf(name)).find(({ length }) => length === 3);
    if (!path) continue;
    for (const key of [path[2], alias && unquoted(alias)]) if (key) sources.set(key.toLowerCase(), path);
  }
  return sources;
}

function placesOf(qualifier: Path, sources: Map<string, Path>): Path[] {
  const [first] = qualifier;
  if (first === undefined) return [...readingsOf([]), ...new Set(sources.values())];
  const source = qualifier.length === 1 ? sources.get(first.toLowerCase()) : undefined;
  return source ? [source, qualifier] : readingsOf(qualifier);
}

/** A name may be whole, or start in the catalog or the schema in use. */
function readingsOf(path: Path): Path[] {
  const { catalog, schema } = context.get();
  if (!catalog) return [path];
  return [path, [catalog, ...path], ...(schema ? [[catalog, schema, ...path]] : [])];
}

function optionOf({ name, detail, isColumn }: Name, isQuoted: boolean): Completion {
  const written = isQuoted || !/^[a-z_]\w*$/i.test(name) || isReserved(name) ? quoted(name) : name;
  return { label: isQuoted ? written : name, apply: written, detail, boost: isColumn ? 2 : 1 };
}
