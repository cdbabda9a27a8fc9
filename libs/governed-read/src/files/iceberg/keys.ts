// Where an Iceberg table's objects lie in its folder of the gateway's bucket.
import { dataInfoOf } from '../gateway/virtual-log.js';
import type { ServedFile } from '../served-file.js';
import type { ServedTable } from '../served-table.js';

export const ICEBERG_FOLDER = '_iceberg/';
export const ALL_COLUMNS = 'all';

const IN_VERSION = /^_iceberg\/(0|[1-9]\d{0,14})-([\da-f]{32})\/(.+)$/;
const METADATA = /^\d+-[\da-f]{32}\.metadata\.json$/;
const MANIFEST = /^(?:snap|m\d+)-(parts|bounds|plain)-[\da-f]{32}\.avro$/;
const DATA = /^(all|[\da-f]+)\/.*([\da-f]{80})\.parquet$/;

/** Clients cache by path, so each path names the principal and what its policies let it see. */
export type VersionFolder = Pick<ServedTable, 'version' | 'view'>;

/** What manifests hold of their files: partitions and bounds, only bounds, or neither. */
export type ManifestDetail = 'parts' | 'bounds' | 'plain';

export type IcebergKey = VersionFolder &
  (
    | { readonly kind: 'metadata' }
    | { readonly kind: 'manifest'; readonly detail: ManifestDetail }
    | { readonly kind: 'data'; readonly columns: string; readonly id: string }
  );

export function parseIcebergKey(key: string): IcebergKey | undefined {
  const [, version, view, name] = IN_VERSION.exec(key) ?? [];
  if (!view || !name) return undefined;
  const folder = { version: Number(version), view };
  if (METADATA.test(name)) return { ...folder, kind: 'metadata' };
  const [, detail] = MANIFEST.exec(name) ?? [];
  if (detail) return { ...folder, kind: 'manifest', detail: detail as ManifestDetail };
  const [, columns, id] = DATA.exec(name) ?? [];
  return columns && id ? { ...folder, kind: 'data', columns, id } : undefined;
}

const folderOf = ({ version, view }: VersionFolder): string => `${ICEBERG_FOLDER}${version}-${view}/`;

export const metadataKey = (folder: VersionFolder, digest: string): string =>
  `${folderOf(folder)}${folder.version}-${digest.slice(0, 32)}.metadata.json`;

/** Without an index, that of the manifest list. */
export function manifestKey(
  folder: VersionFolder,
  detail: ManifestDetail,
  digest: string,
  index?: number,
): string {
  const name = index === undefined ? 'snap' : `m${index}`;
  return `${folderOf(folder)}${name}-${detail}-${digest.slice(0, 32)}.avro`;
}

/** The files hold their partition values, so they need no folders for them. */
export const icebergDataKey = (table: ServedTable, columns: string, file: ServedFile): string =>
  `${folderOf(table)}${columns}/${dataInfoOf(table, { ...file, partitionValues: {} }).key}`;
