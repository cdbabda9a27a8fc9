import { randomBytes } from 'node:crypto';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Session } from '#lib/statements';
import { UnknownHandle } from '../errors.js';
import type { Handle } from '../thrift/cli-types.js';
import type { Operation } from './operation.js';
import { DriverSettings } from './settings.js';

export const SESSION_LIMITS = {
  sessionsPerPrincipal: 200,
  operationsPerPrincipal: 64,
  sessionIdleMs: 8 * 3_600_000,
  operationIdleMs: 10 * 60_000,
} as const;

const SWEEP_MS = 30_000;

/** One client's connection. */
export class WarehouseSession {
  readonly settings = new DriverSettings();
  /** What USE and SET chose. */
  statements = new Session({});

  constructor(readonly speaksSpark: boolean) {}
}

interface Entry {
  readonly session: WarehouseSession;
  /** Absent from the entry of the session itself. */
  readonly operation?: Operation;
  usedAt: number;
}

type Entries = Map<string, Entry>;

/** The sessions and operations on this replica. A handle is looked up only among its caller's own. */
@Injectable()
export class Sessions implements OnModuleDestroy {
  private readonly byPrincipal = new Map<string, Entries>();
  private readonly sweeper = setInterval(() => void this.expire(), SWEEP_MS).unref();

  /** At the limit the longest unused session goes, so that those of clients that crashed lock nobody out. */
  async open(caller: Caller, session: WarehouseSession): Promise<Handle> {
    const handle = this.add(caller, { session });
    const entries = this.entriesOf(caller);
    const sessions = [...entries.values()].filter(({ operation }) => !operation);
    if (sessions.length > SESSION_LIMITS.sessionsPerPrincipal) {
      // A session is in use for as long as one of its operations is.
      for (const entry of sessions) entry.usedAt = lastUseOf(entry.session, entries);
      const oldest = sessions.reduce((a, b) => (b.usedAt < a.usedAt ? b : a));
      await this.remove(entries, (entry) => entry.session === oldest.session);
    }
    return handle;
  }

  session(caller: Caller, handle: Handle | undefined): WarehouseSession {
    const entry = this.entriesOf(caller).get(keyOf(handle));
    if (!entry || entry.operation) throw new UnknownHandle('Session');
    entry.usedAt = Date.now();
    return entry.session;
  }

  /** `create` runs only if there is room. */
  start(caller: Caller, session: WarehouseSession, create: () => Operation): [Handle, Operation] {
    const entries = this.entriesOf(caller);
    const operations = [...entries.values()].flatMap(({ operation }) => operation ?? []);
    if (operations.length >= SESSION_LIMITS.operationsPerPrincipal) {
      // Drivers do not close what has failed.
      const spent = operations.find(({ isSpent }) => isSpent);
      if (!spent) {
        const problem = `A principal may have ${SESSION_LIMITS.operationsPerPrincipal} statements open at once`;
        throw new WeirError('TOO_MANY_REQUESTS', problem, {
          suggestion: 'Close a cursor, or read it to its end.',
        });
      }
      void this.remove(entries, ({ operation }) => operation === spent);
    }
    const operation = create();
    return [this.add(caller, { session, operation }), operation];
  }

  operation(caller: Caller, handle: Handle | undefined): Operation {
    const entry = this.entriesOf(caller).get(keyOf(handle));
    if (!entry?.operation) throw new UnknownHandle('Operation');
    entry.usedAt = Date.now();
    return entry.operation;
  }

  /** Closing a session closes its operations. Resolves when their work has stopped. */
  close(caller: Caller, closed: WarehouseSession | Operation): Promise<void> {
    return this.remove(
      this.entriesOf(caller),
      ({ session, operation }) => session === closed || operation === closed,
    );
  }

  async expire(now = Date.now()): Promise<void> {
    const removals = [...this.byPrincipal].map(([principalId, entries]) => {
      for (const entry of entries.values()) if (entry.operation?.isAwaited) entry.usedAt = now;
      const busy = new Set(
        [...entries.values()].flatMap(({ session, operation }) => (operation ? session : [])),
      );
      const removal = this.remove(entries, ({ session, operation, usedAt }) =>
        operation
          ? now - usedAt > SESSION_LIMITS.operationIdleMs
          : now - usedAt > SESSION_LIMITS.sessionIdleMs && !busy.has(session),
      );
      if (entries.size === 0) this.byPrincipal.delete(principalId);
      return removal;
    });
    await Promise.all(removals);
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.sweeper);
    await Promise.all([...this.byPrincipal.values()].map((entries) => this.remove(entries, () => true)));
  }

  private entriesOf({ principalId }: Caller): Entries {
    const entries = this.byPrincipal.get(principalId) ?? new Map<string, Entry>();
    this.byPrincipal.set(principalId, entries);
    return entries;
  }

  private add(caller: Caller, entry: Omit<Entry, 'usedAt'>): Handle {
    const handle = { guid: randomBytes(16), secret: randomBytes(16) };
    this.entriesOf(caller).set(keyOf(handle), { ...entry, usedAt: Date.now() });
    return handle;
  }

  private async remove(entries: Entries, isRemoved: (entry: Entry) => boolean): Promise<void> {
    const removed = [...entries].filter(([, entry]) => isRemoved(entry));
    for (const [key] of removed) entries.delete(key);
    await Promise.all(removed.flatMap(([, { operation }]) => operation?.cancel() ?? []));
  }
}

function lastUseOf(session: WarehouseSession, entries: Entries): number {
  const own = [...entries.values()].filter((entry) => entry.session === session);
  return Math.max(...own.map(({ operation, usedAt }) => (operation?.isAwaited ? Date.now() : usedAt)));
}

function keyOf({ guid, secret }: Handle = {}): string {
  return [guid, secret].map((part) => Buffer.from(part?.subarray(0, 32) ?? []).toString('hex')).join(':');
}
