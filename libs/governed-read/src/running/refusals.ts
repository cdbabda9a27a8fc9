import type { QueryLimit, QueryLimits } from '#lib/core/internal';
import { WeirError } from '#lib/errors';

const sizeOf = (bytes: number): string =>
  bytes % 2 ** 30 === 0 ? `${bytes / 2 ** 30} GB` : `${Math.round(bytes / 2 ** 20)} MB`;

/** The settings are named in the problem, since a view keeps only that of its tables' errors. */
export function refusalAt(limit: QueryLimit, { seconds, memoryBytes, spillBytes }: QueryLimits): WeirError {
  if (limit === 'wait') {
    return new WeirError(
      'TOO_MANY_REQUESTS',
      'The query has waited a minute for memory that other queries hold (--scan-memory, WEIR_SCAN_MEMORY)',
      { suggestion: 'Try again when some have ended.' },
    );
  }
  const excess = {
    time: `ran for more than ${seconds} s (--query-timeout, WEIR_QUERY_TIMEOUT)`,
    memory: `needs more than ${sizeOf(memoryBytes)} of memory (--query-memory, WEIR_QUERY_MEMORY)`,
    spill: `needs to spill more than ${sizeOf(spillBytes)} to disk (--query-spill, WEIR_QUERY_SPILL)`,
  }[limit];
  return new WeirError(
    'LIMIT_EXCEEDED',
    `The query ${excess}. Narrow it, run it in Spark or Trino, or have the setting raised`,
  );
}
