import type { Workspace } from '#lib/storage';
import { Engine, type EngineSetup } from './engine.js';

const MOST_IDLE = 32;
const IDLE_MS = 60_000;

interface Idle {
  readonly key: string;
  readonly engine: Engine;
  readonly expiry: NodeJS.Timeout;
}

export interface LentEngine {
  readonly engine: Engine;
  /** To be called once its session has closed. */
  giveBack(keep: boolean): void;
}

/**
 * Lends each engine to one query at a time. DuckDB takes far longer to start than a small query to run, and what it
 * may open cannot be changed afterwards, so an engine is kept for the next query with the same confinement.
 */
export class ConfinedEngines {
  /** Oldest first. */
  private readonly idle: Idle[] = [];
  private readonly open = new Set<Engine>();
  private isClosed = false;

  constructor(private readonly workspace: Workspace) {}

  lend(setup: EngineSetup): LentEngine {
    const key = JSON.stringify(setup);
    const kept = this.idle.findLast((each) => each.key === key);
    const engine = kept ? this.take(kept) : new Engine(this.workspace, setup);
    this.open.add(engine);
    if (this.isClosed) this.discard(engine);
    return {
      engine,
      giveBack: (keep) => (keep && !this.isClosed ? this.keep(key, engine) : this.discard(engine)),
    };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const { expiry } of this.idle.splice(0)) clearTimeout(expiry);
    await Promise.all([...this.open].map((engine) => engine.close()));
  }

  private keep(key: string, engine: Engine): void {
    const idle: Idle = {
      key,
      engine,
      expiry: setTimeout(() => this.discard(this.take(idle)), IDLE_MS).unref(),
    };
    if (this.idle.push(idle) > MOST_IDLE) this.discard(this.take(this.idle[0]!));
  }

  private take(idle: Idle): Engine {
    clearTimeout(idle.expiry);
    this.idle.splice(this.idle.indexOf(idle), 1);
    return idle.engine;
  }

  private discard(engine: Engine): void {
    const forget = (): void => void this.open.delete(engine);
    engine.close().then(forget, forget);
  }
}
