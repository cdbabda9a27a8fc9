import { setImmediate } from 'node:timers/promises';
import {
  Composer,
  CST,
  isAlias,
  isScalar,
  isSeq,
  Lexer,
  Parser,
  type Document,
  type ParsedNode,
  type YAMLError,
} from 'yaml';
import { WeirError } from '#lib/errors';
import { isEmpty, type Entry, type YamlNode } from './node.js';
import { locate, type Problems, type SourceFile } from './problems.js';

export const FOLDER_LIMITS = {
  files: 10_000,
  characters: 16_000_000,
  /** Parsing takes hundreds of bytes for each, so characters alone do not bound the memory. */
  tokensInFile: 500_000,
  tokens: 4_000_000,
  /** Counted each time that an alias repeats them. */
  aliasedValues: 500_000,
  depth: 50,
} as const;

const LEXEMES_IN_TURN = 20_000;

/** What is left of the folder's limits. */
interface Budget {
  aliasedValues: number;
  tokens: number;
}

const ADVICE: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_SCALAR_START: 'Put the value in double quotes.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put a value that holds ": " in double quotes.',
  UNEXPECTED_TOKEN: 'If the value begins with a quote or a bracket, put all of it in double quotes.',
};

/** The documents of all the files. Those with a syntax error are reported and left out. */
export async function parseFiles(files: readonly SourceFile[], problems: Problems): Promise<YamlNode[]> {
  const characters = files.reduce((sum, { text }) => sum + text.length, 0);
  if (files.length > FOLDER_LIMITS.files || characters > FOLDER_LIMITS.characters) {
    throw new WeirError(
      'LIMIT_EXCEEDED',
      `A policy folder holds at most ${FOLDER_LIMITS.files} files and ${FOLDER_LIMITS.characters} characters`,
      { suggestion: 'Split it by catalog or schema.' },
    );
  }
  const budget = { aliasedValues: FOLDER_LIMITS.aliasedValues, tokens: FOLDER_LIMITS.tokens };
  const documents: YamlNode[] = [];
  for (const { path, text } of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const file = { path, text: text.replaceAll(/^\uFEFF/gm, '').replaceAll(/\r+\n|\r/g, '\n') };
    for (const document of await documentsOf(file, budget, problems)) documents.push(document);
  }
  return documents;
}

/** In turns, since a server has other requests to answer while it parses a big file. */
async function tokensOf({ path, text }: SourceFile, budget: Budget): Promise<CST.Token[]> {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (lexeme === CST.SCALAR || lexeme === CST.DOCUMENT) continue;
    if (count++ % LEXEMES_IN_TURN === 0) await setImmediate();
    if (count > FOLDER_LIMITS.tokensInFile || --budget.tokens < 0) {
      throw new WeirError(
        'LIMIT_EXCEEDED',
        `A policy file holds at most ${FOLDER_LIMITS.tokensInFile} YAML tokens, and a folder at most ${FOLDER_LIMITS.tokens}`,
        { suggestion: `${path} goes beyond that. Split the file, or the folder.` },
      );
    }
  }
  return [...tokens, ...parser.end()];
}

function composed(tokens: CST.Token[], length: number): Document.Parsed[] {
  // The library's own checks for duplicate keys and aliases take quadratic time.
  const options = { schema: 'failsafe', uniqueKeys: false, merge: false } as const;
  // It makes an Error for each stray token, and their stacks would fill the heap.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return [...new Composer(options).compose(tokens, true, length)];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

async function documentsOf(file: SourceFile, budget: Budget, problems: Problems): Promise<YamlNode[]> {
  const odd = /^ *[\u00A0\u2000-\u200B\u3000]|[^\P{Cc}\t\n]/mu.exec(file.text);
  if (odd) {
    const offset = odd.index + odd[0].length - 1;
    const code = file.text.charCodeAt(offset).toString(16).toUpperCase().padStart(4, '0');
    problems.error({ file, offset }, `The invisible character U+${code} stands here`, 'Use a plain space.');
    return [];
  }
  return composed(await tokensOf(file, budget), file.text.length).flatMap(
    ({ errors, contents }) => {
      // Later errors mostly follow from the first.
      const causes = errors.filter(({ code }, index) => index === 0 || code === 'TAB_AS_INDENT');
      for (const { pos, message, code } of causes) {
        const advice = ADVICE[code] ?? 'Check the indentation, quotes and brackets here.';
        problems.error({ file, offset: pos[0] }, `This is not valid YAML: ${message}`, advice);
      }
      if (errors.length > 0 || !contents) return [];
      const converter = new Converter(file, budget, problems);
      const node = problems.attempt(
        () => ({ file, offset: converter.offset }),
        () => converter.convert(contents, 0),
      );
      return node && !isEmpty(node) ? [node] : [];
    },
  );
}

class Converter {
  /** Of the value that is being converted. */
  offset = 0;
  private values = 0;
  private readonly anchors = new Map<string, { node: YamlNode; size: number }>();

  constructor(
    private readonly file: SourceFile,
    private readonly budget: Budget,
    private readonly problems: Problems,
  ) {}

  convert(parsed: ParsedNode | null, depth: number): YamlNode {
    const { file } = this;
    if (!parsed) return { kind: 'text', text: '', empty: true, file, offset: this.offset };
    const offset = (this.offset = parsed.range[0]);
    if (depth > FOLDER_LIMITS.depth)
      refuse(`Values nest more than ${FOLDER_LIMITS.depth} deep`, 'Flatten them.');
    if (isAlias(parsed)) return this.resolve(parsed.source);
    if (parsed.tag && !parsed.tag.startsWith('tag:yaml.org,2002:'))
      refuse(`The YAML tag ${parsed.tag} means nothing here`, 'Put a value that begins with ! in quotes.');

    const start = this.values++;
    let node: YamlNode;
    if (isScalar(parsed)) {
      const text = parsed.source;
      const empty = parsed.type === 'PLAIN' && (text === '' || text === '~' || text === 'null');
      node = { kind: 'text', text, empty, file, offset };
    } else if (isSeq(parsed)) {
      node = { kind: 'list', items: parsed.items.map((item) => this.convert(item, depth + 1)), file, offset };
    } else node = { kind: 'mapping', entries: this.entriesOf(parsed.items, depth + 1), file, offset };
    if (parsed.anchor) this.anchors.set(parsed.anchor, { node, size: this.values - start });
    return node;
  }

  private resolve(name: string): YamlNode {
    const { node, size } =
      this.anchors.get(name) ??
      refuse(`No anchor &${name} ends before this alias`, 'Define it earlier in the same document.');
    this.values += size;
    if ((this.budget.aliasedValues -= size) >= 0) return node;
    return refuse(
      `Aliases expand to more than ${FOLDER_LIMITS.aliasedValues} values`,
      'Do not nest aliases so deeply.',
    );
  }

  private entriesOf(pairs: readonly { key: ParsedNode; value: ParsedNode | null }[], depth: number): Entry[] {
    const entries = new Map<string, Entry>();
    const merged: YamlNode[] = [];
    for (const pair of pairs) {
      const key = this.convert(pair.key, depth);
      if (key.kind !== 'text') refuse('A key must be plain text', 'Write one name before each colon.');
      const value = this.convert(pair.value, depth);
      const [earlier] = entries.get(key.text) ?? [];
      if (key.text === '<<' && this.file.text[key.offset] === '<') merged.push(value);
      else if (!earlier) entries.set(key.text, [key, value]);
      else {
        const advice = `Join it with the one on line ${locate(earlier).line}.`;
        this.problems.error(key, `The key ${key.text} is given twice`, advice);
      }
    }
    for (const source of merged.flatMap((node) => (node.kind === 'list' ? node.items : [node]))) {
      if (source.kind !== 'mapping') refuse('Only mappings can be merged with <<', 'Write <<: *anchor.');
      for (const entry of source.entries) if (!entries.has(entry[0].text)) entries.set(entry[0].text, entry);
    }
    return [...entries.values()];
  }
}

function refuse(problem: string, suggestion: string): never {
  throw new WeirError('INVALID_ARGUMENT', problem, { suggestion });
}
