import { printType } from '#lib/expr';
import type { EngineColumn } from '#lib/scan';

const QUOTED_NAME_OR_TIMESTAMP = /("(?:[^"]|"")*")|TIMESTAMP\(6\) WITH/g;

/** A mask must have its column's type, and the Delta connector gives timestamps only milliseconds. */
export function maskOf({ mask, hidden, type }: EngineColumn): string | undefined {
  if (hidden) return 'NULL';
  const stored = printType(type, 'trino').replace(
    QUOTED_NAME_OR_TIMESTAMP,
    (_, name?: string) => name ?? 'TIMESTAMP(3) WITH',
  );
  return mask && `CAST(${mask} AS ${stored})`;
}
