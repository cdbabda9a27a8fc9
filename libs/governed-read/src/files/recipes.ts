import { hash } from 'node:crypto';
import {
  extraFieldsOf,
  isWhole,
  mayHoldForeignValues,
  sourceFinder,
  writerVersion,
  type FileSlice,
  type SourceFile,
  type UncountedFile,
} from '#lib/core';
import { column, digest, isTrue, literal, TRUE, type Expr } from '#lib/expr';
import type { GovernedScan } from '../deciding/decider.js';
import type { Candidate } from './candidates.js';
import type { FileNames } from './file-names.js';
import type { FileWidths } from './file-widths.js';
import type { ServingState } from './rewrite-holders.js';
import type { ServedSchema } from './served-schema.js';

/** How one source file is served. */
export interface Recipe {
  /** A digest of everything that decides the served file's size and bytes. */
  readonly name: string;
  /** A digest of the source and of its columns, whatever a version's log says of its rows. */
  readonly origin: string;
  /** How many of the table's columns it covers. */
  readonly width: number;
  readonly candidate: Candidate;
  readonly file: UncountedFile;
  /** The number of its rows, where the source passes untouched. */
  readonly passedRows?: number;
}

export interface RecipeTerms extends ServingState {
  readonly scan: GovernedScan;
  readonly schema: ServedSchema;
  readonly widths: FileWidths;
  readonly names: FileNames;
  readonly outsideRoots: readonly string[];
}

/** Decides for each file whether it passes untouched, and otherwise names everything that shapes its build. */
export class Recipes {
  private readonly digests = new Map<Expr, string>();
  private readonly shapes = new Map<number, string>();

  private constructor(
    private readonly terms: RecipeTerms,
    public sourceOf: (slice: FileSlice) => Promise<SourceFile>,
    private readonly writer: string,
  ) {}

  static async of(terms: RecipeTerms): Promise<Recipes> {
    const sourceOf = await sourceFinder(terms.scan.snapshot, terms.outsideRoots);
    return new Recipes(terms, sourceOf, await writerVersion());
  }

  /** The same for all readers with this filter and these masks, also once columns have been added. */
  get viewName(): string {
    const { names, scan, widths } = this.terms;
    return names.recipe([
      'counts and groups',
      this.digestOf(scan.decision.predicate),
      this.shapeAt(widths.least),
    ]);
  }

  /** Looks up the sources of many candidates together, ahead of `for`. */
  async expect(candidates: readonly Candidate[], signal: AbortSignal | undefined): Promise<void> {
    const { scan, outsideRoots } = this.terms;
    const slices = candidates.map(({ slice }) => slice);
    this.sourceOf = await sourceFinder(scan.snapshot, outsideRoots, slices, signal);
  }

  async for(candidate: Candidate): Promise<Recipe> {
    const source = await this.sourceOf(candidate.slice);
    return this.at(candidate, source, await this.terms.widths.of(source));
  }

  /** The recipe with this name or origin. The origin may be that of a version with fewer columns. */
  async named(candidate: Candidate, name: string): Promise<Recipe | undefined> {
    const recipe = await this.for(candidate);
    if (recipe.name === name || recipe.origin === name) return recipe;
    const { source } = recipe.file;
    const width = this.terms.widths.all.find((each) => this.originOf(candidate, source, each) === name);
    return width === undefined ? undefined : this.at(candidate, source, width);
  }

  private async at(candidate: Candidate, source: SourceFile, width: number): Promise<Recipe> {
    const { slice, locator, filter, always } = candidate;
    const { scan, schema, widths, names, epoch } = this.terms;
    const { snapshot, decision } = scan;
    // A shallow clone's statistics cannot be trusted.
    const rowFilter = always && !source.isBorrowed ? TRUE : filter;
    const extra = extraFieldsOf(slice);
    const label = slice.change?.label;
    const more = extra.map(({ name, type }) => ({
      name,
      expr: label ? literal(type, label) : column([name], type),
    }));
    const stored = widths.within(width, schema.storedView);
    const view = more.length > 0 ? [...stored, ...more] : stored;
    const hidesRows = !isTrue(decision.predicate);
    const file = {
      snapshot,
      slice,
      source,
      shape: { rowFilter, view, hidesRows },
    };
    const identity = [epoch, locator, source.identity];
    const known = { origin: this.originOf(candidate, source, width), width, candidate, file };

    if (!label && isWhole(file) && schema.isUnchanged && snapshot.columnMapping === 'none') {
      const passedRows = await source.rowsIfStoring(
        [...widths.within(width, schema.storedFields), ...extra],
        schema.partitionFields,
      );
      if (passedRows !== undefined && !(hidesRows && mayHoldForeignValues(await source.footer())))
        return { ...known, name: names.recipe(identity), passedRows };
    }
    const given = slice.given.map((value) => (value === null ? null : String(value)));
    return {
      ...known,
      name: names.recipe([...identity, given, this.digestOf(rowFilter), this.shapeAt(width)]),
    };
  }

  private originOf({ locator }: Candidate, source: SourceFile, width: number): string {
    const { names, epoch, widths } = this.terms;
    return names.recipe([epoch, locator, source.identity, widths.shapeAt(width)]);
  }

  private shapeAt(width: number): string {
    const { scan, widths, measured } = this.terms;
    const known = this.shapes.get(width);
    if (known) return known;
    const shape = JSON.stringify([
      this.writer,
      widths.shapeAt(width),
      widths.digestsAt(width),
      isTrue(scan.decision.predicate),
      measured,
    ]);
    this.shapes.set(width, hash('sha256', shape));
    return this.shapes.get(width)!;
  }

  private digestOf(filter: Expr): string {
    const known = this.digests.get(filter) ?? digest(filter);
    this.digests.set(filter, known);
    return known;
  }
}
