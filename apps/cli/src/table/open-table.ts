import { constants } from 'node:os';
import { type DeltaTable, Lakehouse, type Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import { parseScalar, Types } from '#lib/expr';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface VersionOptions {
  readonly version?: number;
  readonly timestamp?: string;
}

/** Closes the lakehouse also on an interruption, so that no downloaded or spilled rows stay behind. */
export async function withTable(path: string, work: (table: DeltaTable) => Promise<void>): Promise<void> {
  const lakehouse = new Lakehouse();
  const interrupt = (signal: NodeJS.Signals): void => {
    void lakehouse.close().finally(() => process.exit(128 + constants.signals[signal]));
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    await work(lakehouse.table(path));
  } finally {
    await lakehouse.close();
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

export function snapshotOf(table: DeltaTable, { version, timestamp }: VersionOptions): Promise<Snapshot> {
  if (timestamp === undefined) return table.snapshot(version === undefined ? undefined : { version });
  const micros = parseScalar(Types.timestamp, timestamp);
  if (typeof micros !== 'bigint') {
    const suggestion = 'Write a time as 2024-01-31T12:00:00Z.';
    throw new WeirError('INVALID_ARGUMENT', `'${timestamp}' is not a time`, { suggestion });
  }
  return table.snapshot({ timestamp: new Date(Number(micros / 1000n)) });
}
