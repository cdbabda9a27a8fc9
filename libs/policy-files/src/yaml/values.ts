import { didYouMean } from '#lib/errors';
import { isEmpty, type Entry, type Text, type YamlNode } from './node.js';
import { Problems } from './problems.js';

const FOUND = { text: 'a single value', list: 'a list', mapping: 'keys with values' } as const;

/** Takes values of an expected shape out of YAML nodes, and notes a problem for any other shape. */
export class ValueReader extends Problems {
  entries(node: YamlNode | undefined): readonly Entry[] {
    if (!node || isEmpty(node) || (node.kind === 'list' && node.items.length === 0)) return [];
    if (node.kind === 'mapping') return node.entries;
    const advice = 'Write each as "key: value" on a line of its own, without a dash.';
    return this.error(node, `Expected keys with values, but found ${FOUND[node.kind]}`, advice) ?? [];
  }

  /** The values of a mapping whose keys are those of `shape`. Keys that begin with `x-` hold anchors. */
  fields<Key extends string>(
    node: YamlNode | undefined,
    shape: Readonly<Record<Key, unknown>>,
  ): Partial<Record<Key, YamlNode>> {
    const fields: Partial<Record<Key, YamlNode>> = {};
    for (const [key, value] of this.entries(node)) {
      if (Object.hasOwn(shape, key.text)) fields[key.text as Key] = value;
      else if (!key.text.startsWith('x-')) {
        const keys = Object.keys(shape);
        const advice = (): string => didYouMean(key.text, keys) ?? `Choose from ${keys.join(', ')}.`;
        this.error(key, `The key ${key.text} is not known here`, advice);
      }
    }
    return fields;
  }

  text(node: YamlNode | undefined): Text | undefined {
    if (!node || isEmpty(node)) return undefined;
    if (node.kind === 'text') return node;
    const advice = 'Put a value that begins with a bracket or holds ": " in double quotes.';
    return this.error(node, `Expected a single value, but found ${FOUND[node.kind]}`, advice);
  }

  /** A list, or one value in place of it. */
  texts(node: YamlNode | undefined): Text[] {
    if (node?.kind === 'mapping' && node.entries.length === 0) return [];
    if (node?.kind === 'mapping')
      return this.error(node, `Expected a list, but found ${FOUND.mapping}`, 'Write it as [a, b].') ?? [];
    return (node?.kind === 'list' ? node.items : [node]).flatMap((item) => this.text(item) ?? []);
  }

  /** One of the words, in any case and with `_` for a space. */
  choice<Word extends string>(node: YamlNode | undefined, words: readonly Word[]): Word | undefined {
    const written = this.text(node);
    if (!written) return undefined;
    const typed = written.text.trim().toLowerCase().replaceAll('_', ' ');
    return (
      words.find((word) => word === typed) ??
      this.error(written, `${written.text} is not possible here`, `Choose from ${words.join(', ')}.`)
    );
  }

  flag(node: YamlNode | undefined): boolean {
    const word = this.choice(node, ['true', 'false', 'yes', 'no', 'on', 'off']);
    return word === 'true' || word === 'yes' || word === 'on';
  }
}
