import type { RetentionKind, RetentionOutcome, StepFragment } from '../api/generated';
import { formatBytes, formatCount, inWords, withLocalTimes } from '../ui/format';
import { Badge, type Tone } from '../ui/values';

const TONES: Record<RetentionOutcome, Tone> = {
  REMOVED: 'good',
  WOULD_REMOVE: 'warning',
  REPORTED: 'plain',
  RESTORED: 'info',
  BLOCKED: 'warning',
  FAILED: 'danger',
};

const NOUNS: Partial<Record<RetentionKind, string>> = { ROWS: 'row', TRANSACTIONS: 'id' };

export const countsAny = ({ files, rows }: StepFragment) => Number(files) + Number(rows) > 0;

function amountOf({ kind, files, bytes, rows }: StepFragment): string {
  const noun = NOUNS[kind];
  return noun ? formatCount(rows, noun) : `${formatCount(files, 'file')}, ${formatBytes(bytes)}`;
}

export function Steps({ steps }: { steps: readonly StepFragment[] | undefined }) {
  if (!steps?.length) return <p>Nothing is due.</p>;
  return (
    <ul className="lines">
      {steps.map((step, index) => {
        const { kind, outcome, reason } = step;
        const removes = outcome === 'REMOVED' || outcome === 'WOULD_REMOVE';
        return (
          <li key={index}>
            {removes && !countsAny(step) ? (
              <Badge>Nothing due</Badge>
            ) : (
              <Badge tone={TONES[outcome]}>{inWords(outcome)}</Badge>
            )}{' '}
            <strong>{inWords(kind)}:</strong> {countsAny(step) && `${amountOf(step)}. `}
            <span className="muted">{withLocalTimes(reason)}</span>
          </li>
        );
      })}
    </ul>
  );
}
