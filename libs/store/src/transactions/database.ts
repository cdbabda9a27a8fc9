import { AsyncLocalStorage } from 'node:async_hooks';
import type { EntityTarget, FindOptionsWhere, ObjectLiteral, Repository } from 'typeorm';
import type { Backend } from '../connection/pool.js';
import { andThen, promised, type Eventually } from '../snapshot/eventually.js';
import { Dependencies, type Memo, type RecordLookup } from '../snapshot/memo.js';
import { SnapshotFollower, type Confirmed } from '../snapshot/snapshot-follower.js';
import { isPlainKey, type SnapshotPart, type SnapshotRecord } from '../snapshot/snapshot-part.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { History } from './history.js';
import { ReadTransaction } from './read-transaction.js';
import { RevisionCache } from './revision-cache.js';
import { RevisionCheck } from './revision-check.js';
import { onlyRevision, RAISE_REVISION, type Revision } from './revision.js';
import { connectionOf, snapshotOf, type Reading, type Scope, type Writing } from './scope.js';

/** More would push out what every request needs. */
const MOST_CACHED_AT_ONCE = 4000;

/** The one way to the database. Every call carries the transaction that it is made in. */
export class Database {
  private readonly scopes = new AsyncLocalStorage<Scope | undefined>();
  private readonly cache = new RevisionCache();
  private readonly follower: SnapshotFollower;
  private readonly revisionCheck: RevisionCheck;
  private readonly closingTasks: (() => Promise<void>)[] = [];
  private lastChange: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly history: History,
  ) {
    const forget = (): void => this.revisionCheck.forget();
    this.follower = new SnapshotFollower(backend.pool, forget);
    this.revisionCheck = new RevisionCheck(() => this.follower.confirm(), backend.exclusive);
    // The change log's triggers send one when they raise the revision for a write that is not in a `change`.
    backend.pool.notices.on('revision raised', forget);
  }

  /** The revision that the current read sees, or that the current change makes. */
  get revision(): number {
    const revision = this.scope?.work.revision;
    if (!revision) throw new Error('The revision is known only inside read or change');
    // A result that holds the number is out of date after any change.
    this.validUntil(() => 0);
    return revision.number;
  }

  /** Whether it lies in the data directory, and so has no other server. */
  get isEmbedded(): boolean {
    return this.backend.exclusive;
  }

  /** Set from the moment that a statement finds the disk full until the database can write again. */
  get diskFailure(): Error | undefined {
    return this.backend.pool.diskAlarm.error;
  }

  /** Whether the caller is inside a read, a change or a transaction. */
  get inTransaction(): boolean {
    return this.scopes.getStore()?.work.state === 'open';
  }

  /** The statement's rows, also those of `UPDATE … RETURNING` and `DELETE … RETURNING`. */
  async query<Row>(sql: string, parameters: readonly unknown[] = []): Promise<Row[]> {
    const { scope } = this;
    if (!scope) return this.backend.pool.rows(sql, parameters);
    if (scope.asOf) return connectionOf(scope).rows(...this.history.asOf(scope.asOf, sql, parameters));
    return connectionOf(scope).rows(sql, parameters);
  }

  /** Bound to the current transaction, so not to be kept. */
  repository<Entity extends ObjectLiteral>(entity: EntityTarget<Entity>): Repository<Entity> {
    const { scope } = this;
    const repository = (scope ? connectionOf(scope) : this.backend.pool.dataSource).manager.getRepository(
      entity,
    );
    if (scope?.asOf && this.history.isKeptFor(repository.metadata.tableName)) {
      throw new Error('A repository cannot read the past; use query');
    }
    return repository;
  }

  /** The distinct values of one column in the matching rows, in order. Several conditions are alternatives. */
  async distinct<Entity extends ObjectLiteral, Key extends keyof Entity & string>(
    entity: new () => Entity,
    key: Key,
    where: FindOptionsWhere<NoInfer<Entity>> | FindOptionsWhere<NoInfer<Entity>>[] = {},
  ): Promise<Entity[Key][]> {
    const rows = await this.repository(entity)
      .createQueryBuilder('entity')
      .setFindOptions({ where })
      .select(`entity.${key}`, 'found')
      .distinct()
      .orderBy('found')
      .getRawMany<{ found: Entity[Key] }>();
    return rows.map(({ found }) => found);
  }

  /** For writes on which no decision and no cached value depends. Nested calls join the outer one. */
  async transaction<T>(fn: () => Promise<T>): Promise<T> {
    return this.write('transaction', fn);
  }

  /** A transaction that first locks and raises the revision, so all changes are serial. */
  async change<T>(fn: () => Promise<T>): Promise<T> {
    if (this.scope) return this.write('change', fn);
    // Waiting here and not for the lock leaves the pool's connections to reads.
    const result = this.lastChange.then(() => this.write('change', fn));
    this.lastChange = result.catch(() => undefined);
    return result;
  }

  /**
   * `fn` sees one state, no older than any change acknowledged before the call.
   * It runs again if a change lands before its first statement, so it must have no side effects.
   * A request that names itself saves the check where it comes straight from `readFirst`.
   */
  read<T>(fn: () => Eventually<T>, requestId?: string): Promise<T> {
    return promised(() => this.readEventually(fn, requestId));
  }

  /** `read` without a promise, where the answer is in memory. */
  readEventually<T>(fn: () => Eventually<T>, requestId?: string): Eventually<T> {
    if (this.scope) return fn();
    return andThen(this.revisionCheck.current(requestId), (confirmed) => this.readAt(confirmed, fn));
  }

  /** For what follows an admission: it sees all that the admission saw, and seldom has to ask again. */
  readRecent<T>(fn: () => Eventually<T>): Promise<T> {
    return promised(() =>
      this.scope ? fn() : andThen(this.revisionCheck.recent(), (confirmed) => this.readAt(confirmed, fn)),
    );
  }

  /** The read that authenticates a request, before it has done anything else. */
  readFirst<T>(fn: () => Eventually<T>, requestId: string | undefined): Promise<T> {
    return promised(() =>
      this.scope ? fn() : this.revisionCheck.firstOf(requestId, (confirmed) => this.readAt(confirmed, fn)),
    );
  }

  /** Like `read`, but `query` sees the tables that keep history as they were at that time. */
  readAsOf<T>(time: Date, fn: () => Promise<T>): Promise<T> {
    return this.read(() => this.scopes.run({ ...(this.scope as Scope), asOf: time }, fn));
  }

  /** Adds a part to the access snapshot. To be called before `loadSnapshot`. */
  keepInMemory<Row extends SnapshotRecord>(part: SnapshotPart<Row>): void {
    this.follower.include(part);
  }

  loadSnapshot(): Promise<void> {
    return this.follower.start();
  }

  /**
   * The part as the current read sees it. Undefined where only the database knows: in a change, in the past,
   * while the snapshot is being loaded, and in a read that a change has overtaken.
   */
  inMemory<Row extends SnapshotRecord>(part: SnapshotPart<Row>): RecordLookup<Row> | undefined {
    const { scope } = this;
    const records = snapshotOf(scope)?.recordsOf(part);
    return records && scope?.dependencies ? scope.dependencies.watch(part, records) : records;
  }

  /**
   * Inside `read`, computes again only once a record that `compute` looked up has changed, or `argument` is another
   * object. All else that it uses must be in `key`, or declared with `validUntil`. Nothing is kept of a read
   * that has asked the database. The value is shared, so it must not be modified.
   */
  memoized<Value extends object>(
    memo: Memo<Value>,
    { key, argument }: { key: string; argument?: object },
    compute: () => Promise<Value>,
  ): Eventually<Value> {
    const { scope } = this;
    const snapshot = snapshotOf(scope);
    // An outer computation must see the lookups of an inner one.
    if (!snapshot || scope?.work.kind !== 'read' || scope.dependencies) return compute();
    const known = memo.get(snapshot, key, argument);
    if (known) return known;
    if (!memo.admits(key)) return compute();
    const { work } = scope;
    const dependencies = new Dependencies();
    return this.scopes.run({ work, dependencies }, compute).then((value) => {
      if (work.state === 'open' && !work.transaction.isUsed)
        memo.set(snapshot, key, { value, argument, dependencies });
      return value;
    });
  }

  /** Inside `memoized`: the result must not be used from this time on. */
  validUntil(epochMs: () => number): void {
    const dependencies = this.scope?.dependencies;
    if (dependencies) dependencies.until = Math.min(dependencies.until, epochMs());
  }

  /** The records with one of these keys in `id`, or in a field that has an index of its name. In no particular order. */
  lookUp<Row extends SnapshotRecord>(
    part: SnapshotPart<Row>,
    field: keyof Row & string,
    keys: readonly string[],
  ): Row[] | Promise<Row[]> {
    if (keys.length === 0) return [];
    const records = this.inMemory(part);
    const found: Row[] = [];
    for (const key of keys.length > 1 ? [...new Set(keys)] : keys) {
      const count = found.length;
      if (records && field !== 'id') found.push(...records.where(field, key));
      const record = field === 'id' && records?.get(key);
      if (record) found.push(record);
      if (!records || (found.length === count && !isPlainKey(field, key)))
        return this.query(`SELECT * FROM (${part.query}) r WHERE "${field}" = ANY($1)`, [keys]);
    }
    return found;
  }

  /** Like `lookUp`, for a key that at most one record has. */
  lookUpOne<Row extends SnapshotRecord>(
    part: SnapshotPart<Row>,
    field: keyof Row & string,
    key: string,
  ): Eventually<Row | undefined> {
    const records = this.inMemory(part);
    const known = field === 'id' ? records?.get(key) : records?.where(field, key)[0];
    return known ?? andThen(this.lookUp(part, field, [key]), ([found]) => found);
  }

  /** For what the snapshot lacks. Inside `read`, loads once for each revision. The value is shared, so it must not be modified. */
  async cached<T>(key: string, load: () => Promise<T>): Promise<T> {
    const { scope } = this;
    if (scope?.work.kind !== 'read' || scope.asOf || scope.dependencies) return load();
    const { work } = scope;
    const hit = this.cache.get(work.revision, key);
    if (hit) return hit.value as T;

    work.loads ??= new Map();
    const loading = (work.loads.get(key) as Promise<T> | undefined) ?? load();
    work.loads.set(key, loading);
    const value = await loading;
    if (work.state === 'open' && !work.transaction.overtaken) this.cache.set(work.revision, key, value);
    return value;
  }

  /** Like `cached` for many keys, of which the missing ones are loaded together. Keys without a value are left out. */
  async cachedEach<T>(
    name: string,
    keys: readonly string[],
    load: (missing: readonly string[]) => Promise<ReadonlyMap<string, T>>,
  ): Promise<ReadonlyMap<string, T>> {
    const { scope } = this;
    if (scope?.work.kind !== 'read' || scope.asOf || scope.dependencies || keys.length > MOST_CACHED_AT_ONCE)
      return load(keys);
    const { work } = scope;
    const known = this.cache.get(work.revision, name)?.value as
      ReadonlyMap<string, T | undefined> | undefined;
    const values = new Map<string, T>();
    const missing: string[] = [];
    for (const key of keys) {
      const value = known?.get(key);
      if (value !== undefined) values.set(key, value);
      else if (!known?.has(key)) missing.push(key);
    }
    if (missing.length === 0) return values;
    const loaded = await load(missing);
    if (work.state === 'open' && !work.transaction.overtaken) {
      const fits = (known?.size ?? 0) + missing.length <= MOST_CACHED_AT_ONCE;
      const all = new Map<string, T | undefined>(fits ? known : values);
      for (const key of missing) all.set(key, loaded.get(key));
      this.cache.set(work.revision, name, all, all.size);
    }
    return new Map([...values, ...loaded]);
  }

  /** Runs `fn` outside the current transaction. Awaiting it inside one deadlocks the embedded database. */
  detached<T>(fn: () => T): T {
    return this.scopes.run(undefined, fn);
  }

  /** Adds last work for `close`. Tasks run latest first, so a service finishes before those that it uses. */
  beforeClose(task: () => Promise<void>): void {
    this.closingTasks.unshift(task);
  }

  close(): Promise<void> {
    this.closing ??= (async () => {
      for (const task of this.closingTasks) await Promise.allSettled([task()]);
      await this.follower.stop();
      await this.backend.close();
      this.revisionCheck.forget();
    })();
    return this.closing;
  }

  private get scope(): Scope | undefined {
    const scope = this.scopes.getStore();
    if (scope?.work.state === 'failed')
      throw new Error('The transaction that this call belongs to has failed');
    return scope?.work.state === 'open' ? scope : undefined;
  }

  /** A read that is answered from memory makes no promise. */
  private readAt<T>({ revision, snapshot }: Confirmed, fn: () => Eventually<T>): Eventually<T> {
    const transaction = new ReadTransaction(revision, () => this.backend.pool.connection());
    const attempt = this.readIn(transaction, snapshot, fn);
    return attempt instanceof Promise || transaction.isUsed
      ? this.finishRead(transaction, attempt, fn)
      : attempt;
  }

  private async finishRead<T>(
    transaction: ReadTransaction,
    attempt: Eventually<T>,
    fn: () => Eventually<T>,
  ): Promise<T> {
    try {
      try {
        const result = await attempt;
        if (!transaction.overtaken) return result;
      } catch (error) {
        if (!transaction.overtaken) throw error;
      }
      await transaction.catchUp();
      return await this.readIn(transaction, undefined, fn);
    } finally {
      // It has written nothing, so its result need not wait for one more round trip.
      if (transaction.isUsed) void transaction.close();
    }
  }

  private readIn<T>(
    transaction: ReadTransaction,
    snapshot: Snapshot | undefined,
    fn: () => Eventually<T>,
  ): Eventually<T> {
    const { revision } = transaction;
    this.cache.moveTo(revision);
    return this.run({ kind: 'read', transaction, revision, snapshot, loads: undefined, state: 'open' }, fn);
  }

  private async write<T>(kind: 'transaction' | 'change', fn: () => Promise<T>): Promise<T> {
    const outer = this.scope?.work;
    if (outer?.kind === 'read') throw new Error('Cannot write inside a read');
    const work: Writing = outer ?? {
      kind: 'write',
      connection: this.backend.pool.connection(),
      state: 'open',
    };
    const body = async (): Promise<T> => {
      if (kind === 'change') await (work.raising ??= this.raiseRevision(work));
      return fn();
    };
    if (outer) return body();

    try {
      await work.connection.begin('READ COMMITTED');
      const result = await this.run(work, body);
      await work.connection.commit();
      return result;
    } finally {
      if (work.raising) this.revisionCheck.forget();
      await work.connection.close();
    }
  }

  private async raiseRevision(work: Writing): Promise<void> {
    work.revision = onlyRevision(await work.connection.rows<Revision>(RAISE_REVISION));
  }

  /** Never throws: a failure is a rejected promise. */
  private run<T>(work: Reading | Writing, fn: () => Eventually<T>): Eventually<T> {
    const end = (result: T): T => {
      work.state = work.kind === 'read' && work.transaction.overtaken ? 'failed' : 'done';
      return result;
    };
    const fail = (error: unknown): Promise<never> => {
      work.state = 'failed';
      return Promise.reject(error);
    };
    try {
      const running = this.scopes.run({ work }, fn);
      return running instanceof Promise ? running.then(end, fail) : end(running);
    } catch (error) {
      return fail(error);
    }
  }
}
