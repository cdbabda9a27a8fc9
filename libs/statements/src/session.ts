import { pathNamedBy } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { containersOf } from '#lib/policy';
import { formatName, type Name, type SecurableKind, type Target } from '#lib/sql';
import { WriteSettings } from './write-settings.js';

/** What USE has chosen. */
export interface Context {
  readonly catalog?: string | undefined;
  readonly schema?: string | undefined;
}

/** What one run of statements carries from each to the next. */
export class Session {
  readonly warnings: string[] = [];
  readonly failures: string[] = [];
  /** Set by a statement that works while its rows are read, and so may fail until the last of them. */
  worksWhileRead = false;

  constructor(
    public context: Context,
    readonly writeSettings = new WriteSettings(),
  ) {}

  warn(warnings: readonly string[]): void {
    this.warnings.push(...warnings);
  }

  /** For a statement that did only part of its work, and whose rows say which. */
  fail(message: string): void {
    this.failures.push(message);
  }

  /** Completes a short name from the current catalog and schema. */
  name(kind: SecurableKind, name: Name): Name {
    const missing =
      kind === 'METASTORE' || pathNamedBy({ kind, name }) ? 0 : containersOf(kind).length + 1 - name.length;
    const current = [this.context.catalog, this.context.schema].slice(0, Math.max(0, missing));
    if (current.every((part) => part !== undefined)) return [...current, ...name];
    const [level, written] = [
      current[0] === undefined ? 'CATALOG' : 'SCHEMA',
      formatName(name) || 'The statement',
    ];
    throw new WeirError(
      'INVALID_ARGUMENT',
      `${written} names no ${level.toLowerCase()}, and none is in use`,
      {
        suggestion: `Write the full name, or run USE ${level} first.`,
      },
    );
  }

  table(name: Name): Name {
    return this.name('TABLE', name);
  }

  target({ kind, name }: Target): Target {
    return { kind, name: this.name(kind, name) };
  }
}
