import { LRUCache } from 'lru-cache';
import { WeirError } from '#lib/errors';

const MINUTE_MS = 60_000;
const DEFAULT_PER_MINUTE = 600_000;

/** Each principal may spend a minute's requests at once, and earns them back evenly. 0 turns it off. */
export class RateLimit {
  /** By principal: the time by which all its requests so far are earned back. */
  private readonly paidUntil = new LRUCache<string, number>({ max: 100_000 });

  constructor(private readonly perMinute = DEFAULT_PER_MINUTE) {}

  spend(principalId: string, now = performance.now()): void {
    if (this.perMinute === 0) return;
    const owed = Math.max(this.paidUntil.get(principalId) ?? now, now) - now;
    const cost = MINUTE_MS / this.perMinute;
    // The slack absorbs rounding.
    if (owed + cost > MINUTE_MS + cost / 1000) {
      throw new WeirError('TOO_MANY_REQUESTS', `A principal may make ${this.perMinute} requests a minute`, {
        suggestion: 'Try again shortly.',
      });
    }
    this.paidUntil.set(principalId, now + owed + cost);
  }
}
