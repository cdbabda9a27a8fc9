import type { StringMap } from '../../log/actions.js';

/** The start of a list of keys and values. Lists that start alike share their steps. */
export interface PartitionStep {
  readonly previous?: PartitionStep;
  readonly text: string | null;
  next?: Map<string | null, PartitionStep>;
  /** The step that was last taken from here. Files of one partition tend to stand together. */
  latest?: PartitionStep;
  code?: number;
}

/** Numbers the distinct partitions, so that each is stored, and later tested, once. */
export class PartitionDictionary {
  readonly partitions: StringMap[] = [];
  readonly start: PartitionStep = { text: null };

  /** Takes keys and their values in turn. */
  step(previous: PartitionStep, text: string | null): PartitionStep {
    if (previous.latest?.text === text) return previous.latest;
    previous.next ??= new Map();
    let step = previous.next.get(text);
    if (!step) previous.next.set(text, (step = { previous, text }));
    previous.latest = step;
    return step;
  }

  codeAt(end: PartitionStep): number {
    if (end.code === undefined) {
      const entries: [string, string | null][] = [];
      for (let value = end; value.previous?.previous; value = value.previous.previous) {
        entries.unshift([value.previous.text ?? '', value.text]);
      }
      end.code = this.partitions.push(Object.fromEntries(entries)) - 1;
    }
    return end.code;
  }

  codeOf(values: StringMap): number {
    let step = this.start;
    for (const key in values) step = this.step(this.step(step, key), values[key] ?? null);
    return this.codeAt(step);
  }
}
