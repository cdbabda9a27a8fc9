/** A small seeded generator, so that one number names a whole world. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** From 0 up to, but not including, the bound. */
  below(bound: number): number {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % bound;
  }

  chance(share: number): boolean {
    return this.below(1000) < share * 1000;
  }

  pick<const T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  oneOf<T>(...makers: (() => T)[]): T {
    return this.pick(makers)();
  }

  some<T>(items: readonly T[], share: number): T[] {
    return items.filter(() => this.chance(share));
  }

  several<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }
}

export const THOROUGH = process.env['WEIR_TEST_THOROUGH'] === '1';

/** The seeds to try. WEIR_TEST_SEED replays one, and WEIR_TEST_THOROUGH=1 takes the larger count. */
export function seeds(quick: number, thorough: number): number[] {
  const only = process.env['WEIR_TEST_SEED'];
  if (only) return [Number(only)];
  return Array.from({ length: THOROUGH ? thorough : quick }, (_, seed) => seed);
}

/** Counts the cases that a run met, since a property that meets none of them proves nothing. */
export class Coverage<Case extends string> {
  private readonly met = new Set<Case>();

  constructor(private readonly cases: readonly Case[]) {}

  note(name: Case, happened: unknown = false): void {
    if (happened) this.met.add(name);
  }

  get missed(): Case[] {
    return process.env['WEIR_TEST_SEED'] ? [] : this.cases.filter((name) => !this.met.has(name));
  }
}
