import type { Rows } from '#lib/core';
import type { WriteInput } from '#lib/governed-read';

/** Constants come from no table, so there is no read to record. */
export function constantInput(rows: Rows): WriteInput {
  return { columns: rows.columns, use: (write) => write(rows) };
}

interface Written {
  readonly rowCount: number;
  readonly metrics?: Readonly<Record<string, number>>;
}

export function sourceRowsOf({ metrics, rowCount }: Written): number {
  return metrics?.['numSourceRows'] ?? metrics?.['numOutputRows'] ?? rowCount;
}
