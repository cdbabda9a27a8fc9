import fs from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parquetSchema } from 'hyparquet';
import { collect, diskFailure } from '#lib/storage';
import { footerRange } from '../read/footer.js';
import { GREGORIAN_MARKER, isBySpark } from '../read/spark-calendar.js';
import { assertNotReplaced, damagedFile } from '../read/table-files.js';
import { COMPRESSIONS, fetchBatches, type ReadOptions } from './build-columns.js';
import type { BuiltLayout } from './built-layout.js';
import { type BuiltPart, writeParts } from './built-parts.js';
import { type ChunkStatistics, chunkStatisticsOf } from './chunk-statistics.js';
import { leafPositionsOf } from './column-chunks.js';
import type { FileSpec } from './file-spec.js';
import { CREATED_BY, elementsOf, layOut, type ServedChunk } from './served-footer.js';
import { planSplice, type SplicePlan } from './splice-plan.js';

export interface BuildOptions extends ReadOptions {
  /** The size that was declared for the file, if any. */
  readonly maxSize?: number | undefined;
  /** Runs the part that takes a core and memory. The source is fetched before it. */
  readonly onCore?: <T>(work: () => Promise<T>) => Promise<T>;
}

export type BuildOutcome =
  | { readonly kind: 'built'; readonly layout: BuiltLayout }
  /** Even compressed harder it exceeds `maxSize`, and nothing was written. */
  | { readonly kind: 'overflow' };

/** Whatever decides a served file's bytes and declared size, besides its spec. */
export async function writerVersion(): Promise<string> {
  const { version } = await import('@duckdb/node-api');
  // Compression and floating-point functions can give other bytes on another platform.
  return `${version()} ${process.platform} ${process.arch} ${CREATED_BY}`;
}

/**
 * Writes the columns that cannot be spliced to `target`, which must be on the file system of the lakehouse's cache.
 * It runs on one thread, so the same spec and `maxSize` give the same bytes.
 */
export async function buildFile(
  spec: FileSpec,
  target: string,
  options: BuildOptions = {},
): Promise<BuildOutcome> {
  const { maxSize = Infinity, signal, onCore = (work) => work() } = options;
  const plan = await planSplice(spec);
  const statistics = plan.groups && (await sourceStatistics(spec, plan));
  const built = spec.shape.view.filter((_, index) => !plan.spliced[index]);
  if (built.length === 0) {
    const layout = layoutOf(spec, plan, statistics, []);
    return layout.size <= maxSize ? { kind: 'built', layout } : { kind: 'overflow' };
  }
  return spec.snapshot.table.lakehouse.serialEngine.withSession(signal, async (session) => {
    const makeBatches = await fetchBatches(session, spec, plan, built, options);
    const draft = await session.newFilePath();
    const layout = await onCore(async () => {
      const batches = await makeBatches();
      for (const compression of COMPRESSIONS) {
        const tried = layoutOf(
          spec,
          plan,
          statistics,
          await writeParts(session, batches, compression, draft),
        );
        if (tried.size <= maxSize) return tried;
      }
      return undefined;
    });
    // The plan may have dropped the filter, on the strength of the count.
    await assertNotReplaced(spec.source.found);
    if (!layout) return { kind: 'overflow' };
    await fs
      .mkdir(path.dirname(target), { recursive: true })
      .then(() => fs.rename(draft, target))
      .catch((error: unknown) => Promise.reject(diskFailure(error)));
    return { kind: 'built', layout };
  });
}

async function sourceStatistics({ source }: FileSpec, { footer }: SplicePlan): Promise<ChunkStatistics> {
  return chunkStatisticsOf(Buffer.concat(await collect(source.read(footerRange(footer, source.size)))));
}

function layoutOf(
  spec: FileSpec,
  plan: SplicePlan,
  statistics: ChunkStatistics | undefined,
  parts: readonly BuiltPart[],
): BuiltLayout {
  const builtGroups = parts.flatMap((part) =>
    part.footer.row_groups.map(({ num_rows }, index) => ({ part, index, rowCount: Number(num_rows) })),
  );
  if (parts.length > 0) assertAligned(spec, plan, parts, builtGroups);
  const builtSchema = parts[0] && parquetSchema(parts[0].footer);
  let builtCount = 0;

  const columns = spec.shape.view.map(({ name, expr }, at) => {
    const spliced = plan.spliced[at];
    if (spliced) {
      const chunksIn = (group: number): ServedChunk[] => {
        const { index } = plan.groups![group]!;
        return spliced.positions.map((position) => ({
          from: 'source',
          base: 0,
          metadata: plan.footer.row_groups[index]!.columns[position]!.meta_data!,
          statistics: statistics?.(index, position),
        }));
      };
      return { elements: spliced.elements, chunksIn };
    }
    const node = builtSchema!.children[builtCount++]!;
    const positions = leafPositionsOf(builtSchema!, node);
    const isMasked = expr.kind !== 'column';
    const chunksIn = (group: number): ServedChunk[] => {
      const { part, index } = builtGroups[group]!;
      return positions.map((position) => ({
        from: 'built',
        base: part.start,
        metadata: part.footer.row_groups[index]!.columns[position]!.meta_data!,
        statistics: isMasked ? undefined : part.statistics(index, position),
      }));
    };
    return { elements: [{ ...node.element, name }, ...node.children.flatMap(elementsOf)], chunksIn };
  });

  const layout = layOut(
    // The source's own ids are never served.
    columns.map(({ elements }) => elements.map(({ field_id: _own, ...element }) => element)),
    (plan.groups ?? builtGroups).map(({ rowCount }, group) => ({
      rowCount,
      chunks: columns.flatMap(({ chunksIn }) => chunksIn(group)),
    })),
    isBySpark(plan.footer.key_value_metadata) ? [GREGORIAN_MARKER] : [],
  );
  return { ...layout, builtBytes: parts.at(-1)?.end ?? 0 };
}

/** Otherwise a reader would get the values of one row beside those of another. */
function assertAligned(
  { slice, visible }: FileSpec,
  plan: SplicePlan,
  parts: readonly BuiltPart[],
  builtGroups: readonly { readonly rowCount: number }[],
): void {
  const counts = builtGroups.map(({ rowCount }) => rowCount);
  if (counts.reduce((sum, count) => sum + count, 0) !== visible.rowCount) {
    throw damagedFile(slice.url, 'does not have the rows that were counted in it');
  }
  const isAligned =
    isDeepStrictEqual(counts, plan.groups?.map(({ rowCount }) => rowCount) ?? counts) &&
    parts.every(({ footer }) => isDeepStrictEqual(footer.schema, parts[0]!.footer.schema));
  if (!isAligned) throw new Error("The built columns do not match the source's row groups");
}
