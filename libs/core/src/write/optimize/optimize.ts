import { WeirError } from '#lib/errors';
import { columnsOf, formatName, TRUE, typeName } from '#lib/expr';
import { parseName } from '#lib/sql';
import type { DeltaTable } from '../../delta-table.js';
import { gather } from '../../engine/parts.js';
import { columnAt, columnList, sqlField } from '../../engine/sql-text.js';
import type { DataFile } from '../../snapshot/data-file.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { clusteringLeavesOf } from '../definition/clustering.js';
import { startsWith } from '../definition/leaves.js';
import { targetFileBytesOf } from '../definition/table-properties.js';
import { hasBounds } from '../files/bounds.js';
import type { Partition } from '../files/partition.js';
import { indexedLeavesOf } from '../files/statistics.js';
import {
  byPartition,
  carriedColumns,
  numbered,
  type NumberedFile,
  scanFiles,
} from '../rewriting/file-scan.js';
import { resolveColumn } from '../rows/assignments.js';
import { conditionOf, type Expression, predicateParameter } from '../rows/expressions.js';
import { transact } from '../transaction/transact.js';
import type { Transaction } from '../transaction/transaction.js';
import type { WriteOptions, WriteResult } from '../transaction/write-options.js';
import { binsOf, runsOf, sizeOf } from './bins.js';
import { tiledSql } from './tiling.js';

const PROVIDER = 'weir';
const MOST_KEYS = 8;
/** Small bins share a statement, which costs some milliseconds however little it writes. */
const BINS_AT_ONCE = 64;
const BYTES_AT_ONCE = 64 * 2 ** 20;

export interface OptimizeOptions extends WriteOptions {
  /** Over partition columns only. */
  readonly where?: Expression | undefined;
  /** Names as SQL spells them, or paths. */
  readonly zorderBy?: readonly (string | readonly string[])[] | undefined;
  /** Default: `delta.targetFileSize`, or 256 MiB. */
  readonly targetFileBytes?: number | undefined;
  /** Rewrites exactly the files that have deletion vectors. */
  readonly purge?: boolean | undefined;
  /** Counts the files that are rewritten. */
  readonly onProgress?: ((done: number, total: number) => void) | undefined;
}

type Path = readonly string[];

interface Bin {
  readonly partition: Partition;
  readonly files: readonly NumberedFile[];
}

/** Moves rows into fewer or better sorted files. No row changes, so appends never conflict with it. */
export function optimize(table: DeltaTable, options: OptimizeOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: false }, async (tx) => {
    tx.dataChange = false;
    const { snapshot } = tx;
    const { targetFileBytes = targetFileBytesOf(snapshot.properties), purge, onProgress } = options;
    if (!(targetFileBytes >= 1))
      throw new WeirError('INVALID_ARGUMENT', 'The target file size must be positive');
    const clusterBy = purge ? [] : clusteringLeavesOf(snapshot).map(({ path }) => path);
    const zorderBy = checkedKeys(snapshot, options, clusterBy);
    const keys = [...clusterBy, ...zorderBy];
    const considered = selectedFiles(snapshot, options.where);

    const bins = partitionsOf(tx, considered).flatMap(({ partition, files }) => {
      const chosen = (): (readonly NumberedFile[])[] => {
        if (purge) return files.filter(({ file }) => file.deletionVector).map((file) => [file]);
        if (clusterBy.length > 0) return toCluster(files, targetFileBytes);
        return zorderBy.length > 0 ? [files] : binsOf(files, targetFileBytes);
      };
      return chosen().map((some) => ({ partition, files: some }));
    });
    const total = bins.reduce((sum, { files }) => sum + files.length, 0);
    const weightOf = ({ files }: Bin): number => Math.max(sizeOf(files), BYTES_AT_ONCE / BINS_AT_ONCE);
    for (const run of runsOf(bins, weightOf, keys.length > 0 ? 0 : BYTES_AT_ONCE)) {
      if (keys.length === 0) await compact(tx, run);
      else await tile(tx, run[0]!, keys, targetFileBytes, clusterBy.length > 0 ? PROVIDER : undefined);
      tx.remove(run.flatMap(({ files }) => files.map(({ file }) => file)));
      onProgress?.(tx.removes.length, total);
    }
    const namesOf = (paths: readonly Path[]): string => JSON.stringify(paths.map((path) => formatName(path)));
    return {
      operation: 'OPTIMIZE',
      parameters: {
        predicate: predicateParameter(options.where),
        zOrderBy: namesOf(zorderBy),
        clusterBy: namesOf(clusterBy),
      },
      metrics: {
        ...tx.fileMetrics(),
        numPartitionsOptimized: new Set(bins.map(({ partition }) => partition)).size,
        totalConsideredFiles: considered.length,
      },
    };
  });
}

function selectedFiles(snapshot: Snapshot, where: Expression = TRUE): DataFile[] {
  const condition = conditionOf(where, snapshot);
  const other = columnsOf(condition).find(([name]) => !snapshot.partitionColumns.includes(name!));
  if (!other) return [...snapshot.plan(condition).files()];
  throw new WeirError(
    'INVALID_ARGUMENT',
    `OPTIMIZE selects by partition columns, and ${formatName(other)} is none`,
  );
}

function partitionsOf(tx: Transaction, files: readonly DataFile[]): Bin[] {
  const grouped = byPartition(tx, numbered(files));
  const partitions = grouped.groups.map((partition) => ({ partition, files: [] as NumberedFile[] }));
  for (const file of grouped.files) partitions[file.group]!.files.push(file);
  return partitions;
}

function checkedKeys(
  snapshot: Snapshot,
  { zorderBy = [], purge }: OptimizeOptions,
  clusterBy: readonly Path[],
): Path[] {
  const refusal = (problem: string): WeirError => new WeirError('INVALID_ARGUMENT', problem);
  if (zorderBy.length === 0) return [];
  if (purge) throw refusal('A purge cannot also ZORDER BY');
  if (clusterBy.length > 0)
    throw refusal('A clustered table is laid out by its clustering columns, not by ZORDER BY');
  if (zorderBy.length > MOST_KEYS)
    throw new WeirError('LIMIT_EXCEEDED', `ZORDER BY takes at most ${MOST_KEYS} columns`);
  const indexed = indexedLeavesOf(snapshot);
  return zorderBy.map((given) => {
    const { path, field } = resolveColumn(
      snapshot.fields,
      typeof given === 'string' ? parseName(given) : given,
    );
    const cannot = `Cannot ZORDER BY ${formatName(path)}`;
    if (snapshot.partitionFields.includes(field)) throw refusal(`${cannot}, which is a partition column`);
    if (field.type.kind === 'struct' || !hasBounds(field.type))
      throw refusal(`${cannot}, which is ${typeName(field.type)}`);
    if (!indexed.some((leaf) => startsWith(leaf.path, path)))
      throw refusal(`${cannot}, for which the table keeps no statistics`);
    return path;
  });
}

/** New files, with Weir's own small ones. The protocol leaves the files of another clustering provider to it. */
function toCluster(files: readonly NumberedFile[], targetBytes: number): NumberedFile[][] {
  const chosen = files.filter(({ file: { clusteringProvider, size, deletionVector } }) =>
    clusteringProvider === PROVIDER ? size < targetBytes / 2 || deletionVector : !clusteringProvider,
  );
  return chosen.some(({ file }) => !file.clusteringProvider || file.deletionVector) ? [chosen] : [];
}

function compact(tx: Transaction, bins: readonly Bin[]): Promise<unknown> {
  const files = bins.flatMap((bin, group) => bin.files.map((file) => ({ ...file, group })));
  const groups = bins.map(({ partition }) => partition);
  return tx.withSession(async (session) => {
    const rows = await gather(session, scanFiles(session, tx, files));
    return tx.write(session, rows, { groups, keepsRowIds: true, isWhole: true });
  });
}

function tile(
  tx: Transaction,
  { partition, files }: Bin,
  keys: readonly Path[],
  targetBytes: number,
  clusteringProvider: string | undefined,
): Promise<unknown> {
  const names = tx.definition.fields.map(({ name }) => name);
  const keySql = keys.map(([name, ...nested]) => nested.reduce(sqlField, columnAt(names.indexOf(name!))));
  const columns = [...columnList(names.length), ...carriedColumns(tx).slice(1)];
  const fileCount = Math.max(1, Math.ceil(sizeOf(files) / targetBytes));
  const groups = Array.from({ length: fileCount }, () => partition);
  return tx.withSession(async (session) => {
    const rows = tiledSql(await gather(session, scanFiles(session, tx, files)), columns, keySql, fileCount);
    return tx.write(session, rows, { groups, keepsRowIds: true, isWhole: true, clusteringProvider });
  });
}
