import { buffersOf, type FileBatch } from './columns/file-batch.js';
import type { Snapshot } from './snapshot.js';

const BYTES_PER_SNAPSHOT = 4096;
/** For the bounds that planning decodes and keeps. */
const BYTES_PER_FILE = 64;
const BYTES_PER_PARTITION = 200;
const BYTES_PER_ACTION = 200;
/** A parsed schema is several times the size of its text. */
const BYTES_PER_SCHEMA_CHARACTER = 4;
const MOST_VERSIONS_PER_TABLE = 8;

/**
 * Keeps the most recently used snapshots within a budget. Versions of a table share most of their batches, so
 * each batch is counted once, for as long as any kept snapshot uses it.
 */
export class SnapshotCache {
  /** Least recently used first. */
  private readonly snapshots = new Set<Snapshot>();
  private readonly byTable = new Map<string, Snapshot[]>();
  private readonly users = new Map<FileBatch, number>();
  private usedBytes = 0;

  constructor(private readonly budgetBytes: number) {}

  /** The newest that is not beyond `version`. */
  nearest(location: string, version = Infinity): Snapshot | undefined {
    const candidates = this.byTable.get(location)?.filter((snapshot) => snapshot.version <= version);
    return candidates?.sort((a, b) => b.version - a.version)[0];
  }

  keep(snapshot: Snapshot): void {
    const { location } = snapshot.table;
    if (this.snapshots.delete(snapshot)) {
      this.snapshots.add(snapshot);
      return;
    }
    const others = this.byTable.get(location) ?? [];
    const replaced = others.find((other) => other.version === snapshot.version);
    this.snapshots.add(snapshot);
    this.byTable.set(location, [...others, snapshot]);
    this.count(snapshot, 1);
    if (replaced) this.drop(replaced);
    else if (others.length >= MOST_VERSIONS_PER_TABLE) {
      const newest = this.nearest(location);
      this.drop(others.find((other) => other !== newest)!);
    }

    // One that can never fit must not push out the rest.
    const alone = snapshot.state.files.batches.reduce(
      (sum, batch) => sum + bytesOf(batch),
      ownBytesOf(snapshot),
    );
    if (alone > this.budgetBytes) this.drop(snapshot);
    for (const oldest of this.snapshots) {
      if (this.usedBytes <= this.budgetBytes) break;
      this.drop(oldest);
    }
  }

  forget(location: string): void {
    for (const snapshot of this.byTable.get(location) ?? []) this.drop(snapshot);
  }

  clear(): void {
    for (const snapshot of this.snapshots) this.drop(snapshot);
  }

  private drop(snapshot: Snapshot): void {
    const { location } = snapshot.table;
    this.snapshots.delete(snapshot);
    const others = this.byTable.get(location)?.filter((other) => other !== snapshot) ?? [];
    if (others.length > 0) this.byTable.set(location, others);
    else this.byTable.delete(location);
    this.count(snapshot, -1);
  }

  private count(snapshot: Snapshot, change: 1 | -1): void {
    this.usedBytes += change * ownBytesOf(snapshot);
    for (const batch of snapshot.state.files.batches) {
      const before = this.users.get(batch) ?? 0;
      if (before === 0 || before + change === 0) this.usedBytes += change * bytesOf(batch);
      if (before + change === 0) this.users.delete(batch);
      else this.users.set(batch, before + change);
    }
  }
}

function bytesOf(batch: FileBatch): number {
  const arrays = buffersOf(batch).reduce((sum, buffer) => sum + buffer.byteLength, 0);
  return arrays + batch.count * BYTES_PER_FILE + batch.partitions.length * BYTES_PER_PARTITION;
}

function ownBytesOf({ state }: Snapshot): number {
  return (
    BYTES_PER_SNAPSHOT +
    state.metadata.schemaString.length * BYTES_PER_SCHEMA_CHARACTER +
    (state.transactions.size + state.domains.size) * BYTES_PER_ACTION +
    state.files.segments.reduce((sum, { dead }) => sum + (dead?.length ?? 0), 0)
  );
}
