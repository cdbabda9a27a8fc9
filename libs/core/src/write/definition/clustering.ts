import { WeirError } from '#lib/errors';
import { supports } from '../../protocol/features.js';
import type { Definition } from './definition.js';
import { type Leaf, leavesOf } from './leaves.js';

export const CLUSTERING_DOMAIN = 'delta.clustering';

type Spelling = string | string[] | { physicalName: string[] };

/** The columns by which a clustered table is to be laid out. */
export function clusteringLeavesOf({ protocol, domains, fields }: Definition): Leaf[] {
  const domain = domains.get(CLUSTERING_DOMAIN);
  if (!domain || !supports(protocol, 'clustering')) return [];
  const leaves = leavesOf(fields);
  try {
    const { clusteringColumns = [] } = JSON.parse(domain.configuration) as { clusteringColumns?: Spelling[] };
    return clusteringColumns.flatMap((column) => {
      const path =
        typeof column === 'object' && 'physicalName' in column ? column.physicalName : [column].flat();
      return leaves.filter(({ physicalPath }) => physicalPath.join('.') === path.join('.')).slice(0, 1);
    });
  } catch (cause) {
    throw new WeirError('TABLE_DAMAGED', `The domain ${CLUSTERING_DOMAIN} does not list columns`, { cause });
  }
}
