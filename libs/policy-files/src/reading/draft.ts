import { didYouMean } from '#lib/errors';
import { MAX_COMMENT_LENGTH, MAX_TAG_VALUE_LENGTH, misleadingKey, type TagCondition } from '#lib/policy';
import { declarationOf, describe, type Declaration } from '../state/declarations.js';
import type { Definitions } from '../state/expression-setting.js';
import type { List, RowOf } from '../state/sections.js';
import type { TagRow } from '../state/state.js';
import type { World } from '../state/world.js';
import { isEmpty, type Text, type YamlNode } from '../yaml/node.js';
import { describePlace, type Place } from '../yaml/problems.js';
import type { ValueReader } from '../yaml/values.js';
import type { Names } from './names.js';
import type { RetentionSetting } from './read-retention.js';
import { TagSpellings } from './tag-spellings.js';

export interface WrittenTag extends TagCondition {
  readonly place: Text;
}

/** The declarations of a folder, as they are gathered from its files. */
export class Draft {
  readonly declared = new Map<string, Declaration>();
  readonly places = new Map<string, Place>();
  readonly settings = new Map<string, RetentionSetting>();
  readonly yaml: ValueReader;
  /** Today's state, and the groups, tags, shares and functions that the files add. */
  readonly world: World;
  readonly spellings: TagSpellings;
  /** Today's functions, and once those of the files have been read, what they make of them. */
  definitionOf: Definitions = (id) => this.world.functionRow(id)?.definition;
  private readonly tags: Map<string, TagRow>;

  constructor(readonly names: Names) {
    ({ yaml: this.yaml, world: this.world } = names);
    this.spellings = new TagSpellings(this.world, this.yaml);
    this.tags = new Map(this.world.state.tags.map((row) => [row.name, row]));
  }

  /** Saying the same twice does no harm. */
  add<In extends List>(list: In, row: RowOf<In>, place: Place): void {
    const declaration = declarationOf(list, row) as Declaration;
    const earlier = this.declared.get(declaration.key);
    if (!earlier) {
      this.declared.set(declaration.key, declaration);
      this.places.set(declaration.key, place);
      if (declaration.list === 'tags') this.tags.set(declaration.row.name, declaration.row);
    } else if (earlier.value !== declaration.value) {
      const other = describePlace(this.places.get(declaration.key) ?? place);
      this.yaml.error(
        place,
        `This contradicts ${other}, which declares ${describe(earlier, this.world)}`,
        'Keep one.',
      );
    }
  }

  comment(node: YamlNode | undefined): string | null {
    return this.bounded(this.yaml.text(node), MAX_COMMENT_LENGTH, 'A comment') || null;
  }

  tagValue(text: Text | undefined): string | null {
    return this.bounded(text, MAX_TAG_VALUE_LENGTH, "A tag's value");
  }

  /** Keys with values, or bare keys. Those that are unknown or not allowed are reported. */
  tagPairs(node: YamlNode | undefined, use: 'set' | 'match'): WrittenTag[] {
    if (!node || isEmpty(node)) return [];
    if (node.kind === 'list') return node.items.flatMap((item) => this.tagPairs(item, use));
    const entries = node.kind === 'text' ? [[node, undefined] as const] : node.entries;
    return entries.map(([place, valueNode]) => this.tagPair(place, this.yaml.text(valueNode), use));
  }

  tagPair(place: Text, written: Text | undefined, use: 'set' | 'match'): WrittenTag {
    const pair = { key: place.text.toLowerCase(), value: this.tagValue(written), place };
    const allowed = this.tag(pair.key, place)?.allowedValues;
    if (allowed && !(pair.value === null ? use === 'match' : allowed.includes(pair.value))) {
      this.yaml.error(
        written ?? place,
        `The tag ${pair.key} ${pair.value === null ? 'needs a value' : `does not allow '${pair.value}'`}`,
        () => didYouMean(pair.value ?? '', allowed) ?? `It allows ${allowed.slice(0, 20).join(', ')}.`,
      );
    } else if (written) this.spellings.value(pair.key, written);
    return pair;
  }

  tag(key: string, place: Place): TagRow | undefined {
    const advice = (): string =>
      didYouMean(key, this.tags.keys()) ?? 'Declare it under tags, at the top of a file.';
    const likeness = this.tags.has(key) ? undefined : misleadingKey(key, [...this.tags.keys()]);
    if (likeness) return this.yaml.error(place, likeness.problem, likeness.suggestion);
    return this.tags.get(key) ?? this.yaml.error(place, `The tag ${key} is not declared`, advice);
  }

  private bounded(text: Text | undefined, limit: number, what: string): string | null {
    if (text && text.text.length > limit)
      this.yaml.error(text, `${what} is limited to ${limit} characters`, 'Shorten it.');
    if (text && /[\0\p{Cs}]/u.test(text.text))
      this.yaml.error(text, `${what} holds a character that cannot be stored`, 'Remove it.');
    return text?.text ?? null;
  }
}
