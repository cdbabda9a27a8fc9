import { hasCode } from '#lib/errors';
import { parseName, type Name } from '#lib/sql';
import { isUri, nameAddress, uriAddress, type Address } from '../datasets/address.js';
import { label } from '../datasets/dataset.js';
import type { EventDataset } from './event.js';

/** In any other system, such as postgres://, a name with three parts is that system's own table. */
const CATALOG_SCHEMES = /^(weir|unity|unitycatalog|uc|hive|trino|spark|https?):\/\//i;

function tableNameIn(text: string): Name | undefined {
  try {
    const name = parseName(text);
    return name.length === 3 ? nameAddress(name).tableName : undefined;
  } catch (error) {
    if (hasCode(error, 'SYNTAX_ERROR', 'LIMIT_EXCEEDED')) return undefined;
    throw error;
  }
}

function plainAddress({ namespace, name }: EventDataset): Address {
  const isCatalog = isUri(namespace)
    ? CATALOG_SCHEMES.test(namespace)
    : !/^(bigquery|file|dbfs)$/i.test(namespace);
  const tableName = isCatalog ? tableNameIn(name) : undefined;
  if (tableName) return nameAddress(tableName);
  const path = name.replace(/^\//, '');
  if (namespace === 'file') return uriAddress(isUri(name) ? name : `/${name}`);
  if (namespace === 'dbfs') return uriAddress(`dbfs:/${path}`);
  if (isUri(namespace)) return uriAddress(`${namespace.replace(/(?<!\/)\/$/, '')}/${path}`);
  return isUri(name) ? uriAddress(name) : { kind: 'DATASET', name: label(`${namespace}/${name}`) };
}

/** By location, or by the name in the dataset itself or in its `symlinks` facet. */
export function addressOf(dataset: EventDataset): Address {
  const own = plainAddress(dataset);
  const links = dataset.facets?.symlinks?.identifiers ?? [];
  const linkedName = links.map((link) =>
    link.type === 'TABLE' && own.kind === 'PATH' ? tableNameIn(link.name) : undefined,
  );
  return {
    ...own,
    location:
      own.location ??
      links.map((link) => (link.type === 'LOCATION' ? plainAddress(link).location : undefined)).find(Boolean),
    tableName: own.tableName ?? linkedName.find(Boolean),
  };
}
