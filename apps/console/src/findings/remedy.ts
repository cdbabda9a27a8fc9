import type { FindingsQuery } from '../api/generated';
import { addressOfColumn } from '../explore/column-link';
import { addressOfObject } from '../shell/address';

type Finding = FindingsQuery['findings']['nodes'][number];

interface Remedy {
  readonly label: string;
  readonly href: string;
}

/** Where a finding is put right, and what to do there. */
export function remedyOf({ kind, object, column, policies: [policy] }: Finding): Remedy {
  const onTab = (label: string, tab?: string): Remedy => ({
    label,
    href: addressOfObject(object, { tab, policy }),
  });
  if (policy) return onTab('Mend the policy', 'policies');
  switch (kind) {
    case 'MISLEADING_TAG':
      return column
        ? { label: 'Change the tag', href: addressOfColumn(object, column) }
        : onTab('Change the tag');
    case 'TAGGED_COLUMN_VANISHED':
      return onTab('Rebind or untag', 'columns');
    case 'UNMASKED_COPY':
      return column ? onTab('Add a mask', 'policies') : onTab('Declare its columns', 'lineage');
    case 'UNFILTERED_COPY':
      return onTab('Add a row filter', 'policies');
    case 'VIEW_OWNER_DISABLED':
      return onTab('Change the owner', 'lineage');
    case 'RETENTION_PROPERTY_INVALID':
    case 'RETENTION_BELOW_FLOOR':
    case 'PROPERTY_SPELLING':
      return onTab('Mend its retention', 'retention');
    case 'COMMIT_REPLACED':
      return onTab('See who wrote', 'history');
    case 'SYNC_FAILING':
    case 'TABLES_VANISHED':
      return onTab('See the sync', 'sync');
    default:
      // The many kinds that a health check finds.
      return object.kind === 'TABLE' ? onTab('Check its health', 'details') : onTab('Open');
  }
}
