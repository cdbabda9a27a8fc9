import { messageOf, WeirError } from '#lib/errors';

const RAISED = /^Invalid Input Error: weir-check-(\d+)/;
const PLANNING = new Set(['Parser', 'Binder', 'Catalog']);

/**
 * What may be known of a DuckDB error. Its text can quote cell values, and the statement with its hash key,
 * so it is never kept, not even as a `cause`.
 */
export interface Failure {
  /** DuckDB's class of error, such as `IO` or `Conversion`. */
  readonly kind: string;
  /** The number that `raiseSql` was given. */
  readonly raised: number | undefined;
  /** The error to throw where a file's content cannot be the reason. */
  readonly certain: WeirError | undefined;
  /** What it ran out of. */
  readonly exhausted: 'memory' | 'spill' | undefined;
  /** Where and why CSV or JSON text did not parse. */
  readonly input?:
    { readonly line?: number; readonly byte?: number; readonly cause?: 'length' | 'columns' } | undefined;
}

export const raiseSql = (index: number): string => `error('weir-check-${index}')`;

export function failureOf(error: unknown): Failure {
  const text = messageOf(error);
  const kind = /^(?:Failed to \w+ \w+: )?([A-Za-z ]{2,24}?) Error:/.exec(text)?.[1] ?? 'Unknown';
  const raised = RAISED.exec(text)?.[1];
  const resource = text.includes('max_temp_directory_size') ? 'spill' : 'memory';
  return {
    kind,
    raised: raised === undefined ? undefined : Number(raised),
    certain: certainOf(kind, text),
    exhausted: kind === 'Out of Memory' ? resource : undefined,
    input: inputOf(text),
  };
}

function inputOf(text: string): Failure['input'] {
  const byte = /^[A-Za-z ]+: Malformed JSON at byte (\d+)/.exec(text)?.[1];
  if (byte !== undefined) return { byte: Number(byte) };
  const line = /^[A-Za-z ]+: CSV Error on Line: (\d+)/.exec(text)?.[1];
  if (line === undefined) return undefined;
  if (/^Maximum line size of/m.test(text)) return { line: Number(line), cause: 'length' };
  return { line: Number(line), ...(/^Expected Number of Columns/m.test(text) && { cause: 'columns' }) };
}

function certainOf(kind: string, text: string): WeirError | undefined {
  if (kind === 'Out of Memory') {
    return new WeirError('LIMIT_EXCEEDED', 'The query needs more memory or spill space than Weir may use', {
      suggestion: 'Read fewer columns or rows, or raise the memory limit.',
    });
  }
  if (kind === 'IO' && /No space left on device|Disk quota exceeded/.test(text)) {
    return new WeirError('STORAGE_UNAVAILABLE', 'Cannot use the cache directory: the disk is full', {
      public: true,
    });
  }
  if (kind === 'IO' && text.includes('Too many open files')) {
    return new WeirError('STORAGE_UNAVAILABLE', 'Cannot open a data file: too many files are open', {
      public: true,
    });
  }
  if (kind === 'Permission') {
    return new WeirError('LOCATION_NOT_ALLOWED', 'A data file lies outside the allowed directories');
  }
  if (!PLANNING.has(kind)) return undefined;
  if (/max expression depth/i.test(text)) {
    return new WeirError('LIMIT_EXCEEDED', 'The query is nested too deeply');
  }
  // The words before the first quotation mark or digit are DuckDB's own.
  const ownWords = /Error: ([A-Za-z ,_-]*)/.exec(text)?.[1]?.trim();
  return new WeirError('INTERNAL', `The query engine refused a statement (${kind} error: ${ownWords})`);
}

export const cancelled = (): WeirError => new WeirError('CANCELLED', 'The query was cancelled');

export function unexplained({ kind }: Failure): WeirError {
  return new WeirError('INTERNAL', `The query engine failed (${kind} error)`);
}
