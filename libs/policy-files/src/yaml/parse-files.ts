import { setImmediate } from 'node:timers/promises';
import { Composer, CST, Lexer, Parser, type Document, type YAMLError } from 'yaml';
import { WeirError } from '#lib/errors';
import { Converter } from './converter.js';
import { FOLDER_LIMITS, type Budget } from './limits.js';
import { isEmpty, type YamlNode } from './node.js';
import type { Problems, SourceFile } from './problems.js';

const LEXEMES_IN_TURN = 2000;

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
async function tokensOf(file: SourceFile, budget: Budget, problems: Problems): Promise<CST.Token[]> {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(file.text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    // The converter knows the exact depth. This keeps a far deeper file from filling the heap first.
    if (parser.stack.length > FOLDER_LIMITS.depth * 2) {
      problems.error(
        { file, offset: parser.offset },
        `Values nest more than ${FOLDER_LIMITS.depth} deep`,
        'Flatten them.',
      );
      return [];
    }
    if (lexeme === CST.SCALAR || lexeme === CST.DOCUMENT) continue;
    if (count++ % LEXEMES_IN_TURN === 0) await setImmediate();
    if (count > FOLDER_LIMITS.tokensInFile || --budget.tokens < 0) {
      throw new WeirError(
        'LIMIT_EXCEEDED',
        `A policy file holds at most ${FOLDER_LIMITS.tokensInFile} YAML tokens, and a folder at most ${FOLDER_LIMITS.tokens}`,
        { suggestion: `${file.path} goes beyond that. Split the file, or the folder.` },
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
  return composed(await tokensOf(file, budget, problems), file.text.length).flatMap(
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
