import { isAlias, isScalar, isSeq, type ParsedNode } from 'yaml';
import { WeirError } from '#lib/errors';
import { FOLDER_LIMITS, type Budget } from './limits.js';
import type { Entry, YamlNode } from './node.js';
import { locate, type Problems, type SourceFile } from './problems.js';

/** Turns one parsed document into nodes, with its aliases and merge keys resolved. */
export class Converter {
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
