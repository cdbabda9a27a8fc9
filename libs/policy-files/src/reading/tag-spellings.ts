import { misleadingKey, refusedValue, tagsMentionedBy, type Likeness } from '#lib/policy';
import { provisionalId } from '../state/state.js';
import type { World } from '../state/world.js';
import type { Text } from '../yaml/node.js';
import type { ValueReader } from '../yaml/values.js';

/** Refuses keys and values that the files add and that only look like others. What is stored may stay. */
export class TagSpellings {
  private readonly keys: Set<string>;
  private readonly values = new Map<string, Set<string>>();

  constructor(
    { state }: World,
    private readonly yaml: ValueReader,
  ) {
    this.keys = new Set(
      state.tags.filter(({ id, name }) => id !== provisionalId('TAG', name)).map(({ name }) => name),
    );
    const pairs = [
      ...state.assignments,
      ...[...state.filters, ...state.masks, ...state.floors].flatMap(tagsMentionedBy),
      ...state.tags.flatMap(({ name, allowedValues }) =>
        (allowedValues ?? []).map((value) => ({ key: name, value })),
      ),
    ];
    for (const { key, value } of pairs) if (value !== null) this.valuesOf(key).add(value);
  }

  key(written: Text): void {
    const key = written.text.toLowerCase();
    if (!this.keys.has(key) && this.accepts(written, misleadingKey(written.text, [...this.keys])))
      this.keys.add(key);
  }

  value(key: string, written: Text): void {
    const known = this.valuesOf(key.toLowerCase());
    if (known.has(written.text)) return;
    if (this.accepts(written, refusedValue(written.text, { matched: [], assigned: [...known] }, 'set')))
      known.add(written.text);
  }

  private valuesOf(key: string): Set<string> {
    const known = this.values.get(key) ?? new Set();
    this.values.set(key, known);
    return known;
  }

  private accepts(written: Text, likeness: Likeness | undefined): boolean {
    if (likeness) this.yaml.error(written, likeness.problem, likeness.suggestion);
    return !likeness;
  }
}
