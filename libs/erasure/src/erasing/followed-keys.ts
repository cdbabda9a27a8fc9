import { requireFewKeys, Spellings, SubjectValues } from '#lib/core';

/** The keys that a request has collected, in this run and in earlier ones. */
export class FollowedKeys {
  /** By a table's id, those that this run found there. */
  readonly foundIn = new Map<string, readonly string[]>();
  /** The run has begun to erase, so it can take no more keys. */
  isClosed = false;
  private keys: readonly string[];
  private known: Spellings | undefined;

  constructor(
    private readonly subject: SubjectValues,
    stored: readonly string[],
  ) {
    this.keys = stored;
  }

  /** New ones come last, so that each key keeps its number. */
  get all(): readonly string[] {
    return this.keys;
  }

  /** Keys are matched as the subject's values are. */
  get values(): SubjectValues | undefined {
    return this.keys.length > 0 ? new SubjectValues(this.keys, this.subject.matching) : undefined;
  }

  /** Of the subject's values and the keys together. */
  get spellings(): Spellings {
    const { given, matching } = this.subject;
    return (this.known ??= new Spellings(new SubjectValues([...given, ...this.keys], matching)));
  }

  add(tableId: string, found: readonly string[]): void {
    const all = [...new Set([...this.keys, ...found])];
    requireFewKeys(all.length);
    [this.keys, this.known] = [all, undefined];
    this.foundIn.set(tableId, found);
  }
}
