import type { Connection } from '../connection/connection.js';
import type { Dependencies } from '../snapshot/memo.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { ReadTransaction } from './read-transaction.js';
import type { Revision } from './revision.js';

/** One run of a read's function. */
export interface Reading {
  readonly kind: 'read';
  readonly transaction: ReadTransaction;
  readonly revision: Revision;
  /** Of that revision. Without one, the read asks the database. */
  readonly snapshot: Snapshot | undefined;
  /** Loads under way. They are not shared between reads: one may hold the connection that another awaits. */
  loads: Map<string, Promise<unknown>> | undefined;
  state: State;
}

export interface Writing {
  readonly kind: 'write';
  readonly connection: Connection;
  /** Set once the transaction is a change. */
  raising?: Promise<void>;
  revision?: Revision;
  state: State;
}

/** Promises can outlive the function that started them. Those of a failed one must not reach the database. */
type State = 'open' | 'done' | 'failed';

/** What the calls inside `read`, `change` or `transaction` carry with them. */
export interface Scope {
  readonly work: Reading | Writing;
  readonly asOf?: Date;
  /** Set inside `memoized`. */
  readonly dependencies?: Dependencies;
}

export function connectionOf({ work }: Scope): Connection {
  return work.kind === 'read' ? work.transaction.connection : work.connection;
}

export function snapshotOf(scope: Scope | undefined): Snapshot | undefined {
  return scope?.work.kind === 'read' && !scope.asOf ? scope.work.snapshot : undefined;
}
