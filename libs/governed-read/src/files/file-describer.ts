import { hash } from 'node:crypto';
import {
  isWhole,
  labelledSize,
  loggedStatistics,
  mapInParallel,
  sizeFiles,
  skippingColumns,
  type Sizing,
} from '#lib/core';
import type { Candidate, Candidates } from './candidates.js';
import type { Count, CountedView, Counts, CountStore } from './count-store.js';
import { Recipes, type Recipe, type RecipeTerms } from './recipes.js';
import type { BuildJob } from './rewrite-cache.js';
import type { ServedFile } from './served-file.js';
import type { Waiter } from './shared-work.js';

const LOOKUPS_AT_ONCE = 16;
/** A batch holds a slot until it is counted, so these bound how long another reader waits. */
const MOST_FILES_IN_BATCH = 1000;
const MOST_BYTES_IN_BATCH = 4 * 2 ** 30;
const BATCH_GROWTH = 4;

export interface DescriberTerms extends RecipeTerms {
  readonly counts: CountStore;
  /** The files' minimums and maximums are not wanted. */
  readonly skipsStats?: boolean;
  candidates(): Promise<Candidates>;
}

/** A served file, and the unaudited way to its bytes. */
export interface Described {
  readonly file: ServedFile;
  readonly recipe: Recipe;
  /** Absent where the source passes untouched. */
  readonly job?: BuildJob;
}

type StatsColumns = Sizing['statsColumns'];

/** Gives source files the names, sizes and statistics under which they are served. It counts, and builds nothing. */
export class FileDescriber {
  private readonly view: CountedView;
  private choosing: Promise<StatsColumns> | undefined;

  private constructor(
    private readonly terms: DescriberTerms,
    private readonly recipes: Recipes,
    private readonly waiter: Waiter,
  ) {
    this.view = { tableId: terms.scan.table.securable.id, epoch: terms.epoch, name: recipes.viewName };
  }

  static async of(terms: DescriberTerms, waiter: Waiter): Promise<FileDescriber> {
    return new FileDescriber(terms, await Recipes.of(terms), waiter);
  }

  /**
   * In order, without the files that have no visible row. For a reader who may stop early, batches begin at
   * `firstBatch` files and grow. Otherwise the next batch is counted while this one is used.
   */
  async *all(candidates: readonly Candidate[], firstBatch = Infinity): AsyncIterable<Described> {
    const wantsAll = firstBatch === Infinity;
    const ahead = wantsAll ? 1 : 0;
    if (wantsAll) await this.recipes.expect(candidates, this.waiter.signal);
    const started: Promise<Described[]>[] = [];
    for (const batch of batchesOf(candidates, firstBatch)) {
      if (!wantsAll) await this.recipes.expect(batch, this.waiter.signal);
      const describing = this.batch(batch);
      describing.catch(() => undefined);
      if (started.push(describing) > ahead) yield* await started.shift()!;
    }
    for (const describing of started) yield* await describing;
  }

  /** Undefined unless its recipe has this name or origin. It touches no other file, and its statistics have only its row count. */
  async one(candidate: Candidate, name: string): Promise<Described | undefined> {
    const recipe = await this.recipes.named(candidate, name);
    if (!recipe) return undefined;
    const counts = await this.countsOf([recipe], undefined);
    return this.describe(recipe, counts.get(recipe.name), false);
  }

  private async batch(candidates: readonly Candidate[]): Promise<Described[]> {
    const recipes = await mapInParallel(candidates, LOOKUPS_AT_ONCE, (candidate) => {
      this.waiter.signal?.throwIfAborted();
      return this.recipes.for(candidate);
    });
    const skipsStats = this.terms.skipsStats || recipes.every(({ file }) => isWhole(file));
    const statsColumns = skipsStats ? undefined : await this.statsColumns();
    const counts = await this.countsOf(recipes, statsColumns);
    return recipes.flatMap((recipe) => this.describe(recipe, counts.get(recipe.name), true) ?? []);
  }

  private statsColumns(): Promise<StatsColumns> {
    const { scan, schema, candidates } = this.terms;
    return (this.choosing ??= candidates().then((all) =>
      skippingColumns(
        scan.snapshot,
        schema.unmaskedFields,
        Array.from(all.values(), ({ slice }) => slice),
        async (slice) => (await this.recipes.sourceOf(slice)).footer(),
      ),
    ));
  }

  /** Without `statsColumns`, a count with any statistics will do. */
  private async countsOf(
    recipes: readonly Recipe[],
    statsColumns: StatsColumns | undefined,
  ): Promise<Counts> {
    const { counts: store, scan, measured, outsideRoots } = this.terms;
    const found = new Map<string, Count>();
    const built = recipes.filter(({ passedRows }) => passedRows === undefined);
    if (built.length === 0) return found;

    const columns = hash('sha256', JSON.stringify(statsColumns?.map(({ path }) => path) ?? [])).slice(0, 16);
    const known = await store.known(this.view);
    const usable = ({ name, file }: Recipe): Count | undefined => {
      const count = known.get(name);
      return !statsColumns || isWhole(file) || count?.statsColumns === columns ? count : undefined;
    };
    const missing = built.filter((recipe) => {
      const count = usable(recipe);
      if (count) found.set(recipe.name, count);
      return !count;
    });
    if (missing.length === 0) return found;

    const batch = hash('sha256', columns + missing.map(({ name }) => name).join());
    const counted = await store.count(this.view, batch, this.waiter, async (signal) => {
      const { rowFilter, hashKey } = scan.enforcement;
      const sized = await sizeFiles(
        missing.map(({ file }) => file),
        { rowFilter, hashKey, outsideRoots, signal, statsColumns: statsColumns ?? [], measuresAll: measured },
      );
      return new Map(missing.map(({ name }, index) => [name, { ...sized[index]!, statsColumns: columns }]));
    });
    return new Map([...found, ...counted]);
  }

  private describe(recipe: Recipe, count: Count | undefined, withStats: boolean): Described | undefined {
    const { scan, schema, names, outsideRoots } = this.terms;
    const { name, candidate, passedRows } = recipe;
    const { slice, source } = recipe.file;
    const rowCount = passedRows ?? count!.visible.rowCount;
    if (rowCount === 0) return undefined;

    const labels = schema.labelsOf(slice);
    const size = count && labels ? labelledSize(count, labels) : (count?.size ?? source.size);
    const stats = (withStats && this.statsOf(recipe, count)) || JSON.stringify({ numRecords: rowCount });
    const file: ServedFile = {
      id: names.id(candidate.locator, name, size),
      lasting: { id: candidate.locator + recipe.origin, width: recipe.width },
      size,
      rowCount,
      stats,
      partitionValues: schema.partitionValuesOf(slice),
      time: slice.time,
      change: slice.change,
      rewritten: count !== undefined,
      position: candidate.position,
    };
    if (!count) return { file, recipe };
    const spec = { ...recipe.file, visible: count.visible };
    const options = { hashKey: scan.enforcement.hashKey, outsideRoots };
    const labelled = labels && { labels, size };
    return { file, recipe, job: { ...this.view, name, size: count.size, spec, options, labelled } };
  }

  private statsOf({ file }: Recipe, count: Count | undefined): string | undefined {
    if (!count) return file.slice.stats;
    return isWhole(file)
      ? loggedStatistics(file.slice.stats, this.terms.schema.unmaskedFields, count.visible.rowCount)
      : count.visible.stats;
  }
}

function* batchesOf(candidates: readonly Candidate[], firstLength: number): Iterable<Candidate[]> {
  let batch: Candidate[] = [];
  let [length, bytes] = [firstLength, 0];
  for (const candidate of candidates) {
    bytes += candidate.slice.logged?.size ?? 0;
    if (batch.push(candidate) < Math.min(length, MOST_FILES_IN_BATCH) && bytes < MOST_BYTES_IN_BATCH)
      continue;
    yield batch;
    [batch, length, bytes] = [[], length * BATCH_GROWTH, 0];
  }
  if (batch.length > 0) yield batch;
}
