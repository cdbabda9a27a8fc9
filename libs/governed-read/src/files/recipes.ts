import { hash } from 'node:crypto';
import {
  extraFieldsOf,
  isWhole,
  mayHoldForeignValues,
  sourceFinder,
  writerVersion,
  type FileSlice,
  type Snapshot,
  type SourceFile,
  type UncountedFile,
} from '#lib/core';
import { column, digest, isTrue, literal, TRUE, type Expr } from '#lib/expr';
import type { GovernedScan } from '../deciding/decider.js';
import type { Candidate } from './candidates.js';
import type { FileNames } from './file-names.js';
import type { ServingState } from './rewrite-holders.js';
import type { ServedSchema } from './served-schema.js';

/** How one source file is served. */
export interface Recipe {
  /** A digest of everything that decides the served file's size and bytes. */
  readonly name: string;
  /** A digest of the source alone. */
  readonly origin: string;
  readonly candidate: Candidate;
  readonly file: UncountedFile;
  /** The number of its rows, where the source passes untouched. */
  readonly passedRows?: number;
}

export interface RecipeTerms extends ServingState {
  readonly scan: GovernedScan;
  readonly schema: ServedSchema;
  readonly names: FileNames;
  readonly outsideRoots: readonly string[];
}

/** Keys of a column's metadata that commits change, and that shape no file. */
const NOTES = new Set(['comment', 'delta.identity.highWaterMark']);

/** What a version says of how its files are read. */
export function storedShapeOf({ metadata, columnMapping, partitionColumns }: Snapshot): unknown[] {
  const schema: unknown = JSON.parse(metadata.schemaString, (key, value: unknown) =>
    NOTES.has(key) ? undefined : value,
  );
  return [schema, columnMapping, partitionColumns];
}

/** Decides for each file whether it passes untouched, and otherwise names everything that shapes its build. */
export class Recipes {
  private readonly digests = new Map<Expr, string>();

  private constructor(
    private readonly terms: RecipeTerms,
    public sourceOf: (slice: FileSlice) => Promise<SourceFile>,
    private readonly shape: string,
  ) {}

  static async of(terms: RecipeTerms): Promise<Recipes> {
    const { snapshot, decision } = terms.scan;
    const shape = JSON.stringify([
      await writerVersion(),
      storedShapeOf(snapshot),
      terms.schema.storedView.map(({ name, expr }) => [name, digest(expr)]),
      isTrue(decision.predicate),
      terms.measured,
    ]);
    return new Recipes(terms, await sourceFinder(snapshot, terms.outsideRoots), hash('sha256', shape));
  }

  /** The same for all readers with this filter and these masks, at every version with this schema. */
  get viewName(): string {
    const { names, scan } = this.terms;
    return names.recipe(['counts and groups', this.digestOf(scan.decision.predicate), this.shape]);
  }

  /** Looks up the sources of many candidates together, ahead of `for`. */
  async expect(candidates: readonly Candidate[], signal: AbortSignal | undefined): Promise<void> {
    const { scan, outsideRoots } = this.terms;
    const slices = candidates.map(({ slice }) => slice);
    this.sourceOf = await sourceFinder(scan.snapshot, outsideRoots, slices, signal);
  }

  async for(candidate: Candidate): Promise<Recipe> {
    const { slice, locator, filter, always } = candidate;
    const { scan, schema, names, epoch } = this.terms;
    const { snapshot, decision } = scan;
    const source = await this.sourceOf(slice);
    // A shallow clone's statistics cannot be trusted.
    const rowFilter = always && !source.isBorrowed ? TRUE : filter;
    const extra = extraFieldsOf(slice);
    const label = slice.change?.label;
    const more = extra.map(({ name, type }) => ({
      name,
      expr: label ? literal(type, label) : column([name], type),
    }));
    const view = more.length > 0 ? [...schema.storedView, ...more] : schema.storedView;
    const hidesRows = !isTrue(decision.predicate);
    const file = {
      snapshot,
      slice,
      source,
      shape: { rowFilter, view, hidesRows },
    };
    const origin = [epoch, locator, source.identity];
    const known = { origin: names.recipe(origin), candidate, file };

    if (!label && isWhole(file) && schema.isUnchanged && snapshot.columnMapping === 'none') {
      const passedRows = await source.rowsIfStoring(
        [...schema.storedFields, ...extra],
        schema.partitionFields,
      );
      if (passedRows !== undefined && !(hidesRows && mayHoldForeignValues(await source.footer())))
        return { ...known, name: known.origin, passedRows };
    }
    const given = slice.given.map((value) => (value === null ? null : String(value)));
    return { ...known, name: names.recipe([...origin, given, this.digestOf(rowFilter), this.shape]) };
  }

  private digestOf(filter: Expr): string {
    const known = this.digests.get(filter) ?? digest(filter);
    this.digests.set(filter, known);
    return known;
  }
}
