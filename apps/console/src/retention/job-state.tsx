import { ErasureStateQuery, type JobState, type RunFragment, type WorkFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { inWords, withLocalTimes } from '../ui/format';
import { Badge, type Tone } from '../ui/values';
import { ErasureState } from './erasure-state';

const TONES: Record<JobState, Tone> = {
  QUEUED: 'plain',
  RUNNING: 'info',
  SUCCEEDED: 'good',
  FAILED: 'danger',
  CANCELLED: 'plain',
};

/** A clean-up's result is its run, and an erasure's names its request. */
type Result = Partial<Pick<RunFragment, 'dryRun' | 'steps'> & { erasure: string }> | null;

/** A job succeeds once it has come to its end, which does not say that it deleted anything. */
export function JobStateBadge({ kind, state, errorCode, result }: WorkFragment) {
  if (errorCode === 'LEGAL_HOLD') return <Badge tone="warning">Blocked</Badge>;
  if (errorCode === 'INCOMPLETE') return <Badge tone="warning">Incomplete</Badge>;
  if (state !== 'SUCCEEDED') return <Badge tone={TONES[state]}>{inWords(state)}</Badge>;
  // It is one of several steps on the table, and also ends where a hold let it do nothing.
  if (kind === 'ERASE TABLE')
    return <Marked label="Ended" note="One step of an erasure, whose certificate says what was erased" />;
  const { dryRun, steps = [], erasure } = (result as Result) ?? {};
  if (erasure) return <OfErasure id={erasure} />;
  if (dryRun) return <Marked label="Dry run" note="Nothing was deleted" />;
  const stopped = steps.find(({ outcome }) => outcome === 'BLOCKED' || outcome === 'FAILED');
  if (stopped) {
    const isPartial = steps.some(({ outcome }) => outcome === 'REMOVED');
    const label = inWords(`${isPartial ? 'partly ' : ''}${stopped.outcome}`);
    return <Marked label={label} tone="warning" note={stopped.reason} />;
  }
  if (steps.length > 0 && steps.every(({ outcome }) => outcome === 'REPORTED'))
    return <Marked label="Only reported" note="Nothing was deleted" />;
  return <Badge tone="good">Succeeded</Badge>;
}

function Marked({ label, tone = 'plain', note }: { label: string; tone?: Tone; note: string }) {
  return (
    <>
      <Badge tone={tone}>{label}</Badge> <small>{withLocalTimes(note)}</small>
    </>
  );
}

function OfErasure({ id }: { id: string }) {
  const erasure = useOperation(ErasureStateQuery, { id }).data?.erasure;
  return erasure ? <ErasureState {...erasure} /> : <Badge>Ended</Badge>;
}
