import { LineCounter } from 'yaml';
import { WeirError } from '#lib/errors';

export interface SourceFile {
  /** Relative to the folder, with forward slashes. */
  readonly path: string;
  readonly text: string;
}

export interface Place {
  readonly file: SourceFile;
  readonly offset: number;
}

export interface Location {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface Problem {
  readonly severity: 'ERROR' | 'WARNING';
  /** Null for a problem of the whole folder. */
  readonly location: Location | null;
  readonly message: string;
  readonly suggestion: string | null;
}

/** A function is called only if the problem is listed: finding the nearest of many names takes time. */
type Suggestion = string | undefined | (() => string | undefined);

const MAX_LISTED = 1000;
const lineCounters = new WeakMap<SourceFile, LineCounter>();

export function locate({ file, offset }: Place): Location {
  let lines = lineCounters.get(file);
  if (!lines) {
    lineCounters.set(file, (lines = new LineCounter()));
    lines.addNewLine(0);
    for (const { index } of file.text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  }
  const { line, col } = lines.linePos(offset);
  return { file: file.path, line, column: col };
}

export function describePlace(place: Place): string {
  const { file, line, column } = locate(place);
  return `${file}:${line}:${column}`;
}

/** Gathers everything that is wrong with a folder, so that one run reports it all. */
export class Problems {
  private readonly found = new Map<string, Problem>();
  private readonly counts = { ERROR: 0, WARNING: 0 };

  get failed(): boolean {
    return this.counts.ERROR > 0;
  }

  /** In the order of the files. */
  get list(): Problem[] {
    const file = ({ location }: Problem): string => location?.file ?? '';
    const listed = [...this.found.values()].sort(
      (a, b) =>
        Number(file(a) > file(b)) - Number(file(a) < file(b)) ||
        (a.location?.line ?? 0) - (b.location?.line ?? 0) ||
        (a.location?.column ?? 0) - (b.location?.column ?? 0),
    );
    const unlisted = (['ERROR', 'WARNING'] as const)
      .filter((severity) => this.counts[severity] > MAX_LISTED)
      .map((severity) => ({
        severity,
        location: null,
        message: `${this.counts[severity] - MAX_LISTED} more ${severity.toLowerCase()}s are not listed.`,
        suggestion: null,
      }));
    return [...listed, ...unlisted];
  }

  error(place: Place | undefined, message: string, suggestion?: Suggestion): undefined {
    return this.add('ERROR', place, message, suggestion);
  }

  warn(place: Place | undefined, message: string, suggestion?: Suggestion): undefined {
    return this.add('WARNING', place, message, suggestion);
  }

  /** Notes the error that `work` throws, and then gives undefined. */
  attempt<T>(
    place: Place | ((error: WeirError) => Place),
    work: () => T,
    advice = 'Check how it is written.',
  ): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof WeirError)) throw error;
      return this.error(
        typeof place === 'function' ? place(error) : place,
        error.problem,
        error.suggestion ?? advice,
      );
    }
  }

  private add(
    severity: Problem['severity'],
    place: Place | undefined,
    message: string,
    suggestion: Suggestion,
  ): undefined {
    // An anchor's content is read once for each alias.
    const key = `${place?.file.path} ${place?.offset} ${message}`;
    if (this.found.has(key) || ++this.counts[severity] > MAX_LISTED) return;
    this.found.set(key, {
      severity,
      location: place ? locate(place) : null,
      message: message.endsWith('.') ? message : `${message}.`,
      suggestion: (typeof suggestion === 'function' ? suggestion() : suggestion) ?? null,
    });
  }
}
