import type { ErasureHeadFragment, ErasureOutcome } from '../api/generated';
import { Badge, type Tone } from '../ui/values';

type Mark = readonly [label: string, tone: Tone, note?: string];

function markOf({ state, dryRun, certificates, hiddenTables }: ErasureHeadFragment): Mark {
  const has = (...outcomes: ErasureOutcome[]) =>
    certificates.some(({ outcome }) => outcomes.includes(outcome));
  if (dryRun) return ['Dry run', 'plain', 'Nothing was deleted'];
  if (state === 'CANCELLED') return ['Cancelled', 'warning', 'What was not yet erased stays'];
  if (state === 'PENDING') {
    if (has('FAILED', 'UNREACHED')) return ['Incomplete', 'danger', 'It is pending'];
    if (has('NEEDS_REVIEW')) return ['Needs review', 'warning', 'It is pending'];
    return has('BLOCKED') ? ['Blocked', 'warning', 'It is pending'] : ['Pending', 'warning'];
  }
  if (has('ERASED')) return ['Done', 'good'];
  if (hiddenTables > 0) return ['Ended', 'plain', 'You may not see every outcome'];
  if (certificates.length === 0) return ['No table reached', 'warning', 'None that you may see was searched'];
  return ['Nothing found', 'plain', 'No row was erased'];
}

/** Green only where something was erased, and nothing is left. */
export function ErasureState(erasure: ErasureHeadFragment) {
  const [label, tone, note] = markOf(erasure);
  return (
    <>
      <Badge tone={tone}>{label}</Badge> {note && <small>{note}</small>}
    </>
  );
}
