const BUCKETS = 4096;
const HEAD_LENGTH = 4;
const TAIL_LENGTH = 12;

/** A map that is immutable once it is shared. A changed copy shares all buckets but those of the changed keys. */
export class BucketMap<Value> {
  constructor(
    private readonly buckets: (Map<string, Value> | undefined)[] = Array.from({
      length: BUCKETS,
    }),
  ) {}

  get(key: string): Value | undefined {
    return this.buckets[bucketOf(key)]?.get(key);
  }

  /** Only for a map that nobody else holds yet, nor an earlier copy of it. */
  setInPlace(key: string, value: Value): void {
    (this.buckets[bucketOf(key)] ??= new Map()).set(key, value);
  }

  /** An undefined value removes its key. */
  with(entries: Iterable<readonly [string, Value | undefined]>): BucketMap<Value> {
    const buckets = this.buckets.slice();
    const copies = new Map<number, Map<string, Value>>();
    for (const [key, value] of entries) {
      const index = bucketOf(key);
      const bucket = copies.get(index) ?? new Map(buckets[index]);
      copies.set(index, bucket);
      buckets[index] = bucket;
      if (value === undefined) bucket.delete(key);
      else bucket.set(key, value);
    }
    return new BucketMap(buckets);
  }
}

/** FNV-1a of the key's ends, where ids, names and paths differ. Keys in one bucket only make a change copy more. */
function bucketOf(key: string): number {
  let hash = 0x811c9dc5 ^ key.length;
  const tail = Math.max(HEAD_LENGTH, key.length - TAIL_LENGTH);
  for (let at = 0; at < key.length; at = at === HEAD_LENGTH - 1 ? tail : at + 1)
    hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 16)) & (BUCKETS - 1);
}
