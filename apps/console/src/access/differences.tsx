import { useState, type ReactNode } from 'react';
import type { AccessDirection, DifferenceFragment, PreviewAccessQuery } from '../api/generated';
import { formatCount, shortList } from '../ui/format';
import { Callout } from '../ui/states';
import { byPosition, Table } from '../ui/table';
import { Badge, type Tone } from '../ui/values';
import { MissingList } from './missing';

const AT_ONCE = 25;
const TONES: Record<AccessDirection, Tone> = {
  WIDER: 'warning',
  CHANGED: 'warning',
  NARROWER: 'info',
  SAME: 'plain',
};

export function Differences({
  widens,
  warnings,
  access,
  missing,
  uncompared,
  offer,
}: PreviewAccessQuery['previewAccess'] & { offer?: ReactNode }) {
  const [shown, setShown] = useState(AT_ONCE);
  const verdict =
    access.length === 0
      ? "Nobody's access changes on the tables, views and volumes that you manage."
      : widens
        ? 'This may give someone more than they have now.'
        : 'This only takes access away.';
  return (
    <section className="stack review" aria-label="Who gains and loses">
      <div role="status" className="stack">
        {missing.length > 0 && (
          <Callout tone="warning">
            <div className="stack">
              <strong>This grant is not enough by itself.</strong>
              <MissingList missing={missing} />
              {missing.some(({ mayGrant }) => mayGrant) && <div>{offer}</div>}
            </div>
          </Callout>
        )}
        {uncompared.length > 0 && (
          <Callout tone="warning">
            This changes who holds <strong>{uncompared.join(', ')}</strong>. The review compares only who can
            read, write and manage tables, views and volumes.
          </Callout>
        )}
        {(access.length > 0 || missing.length + uncompared.length === 0) && (
          <Callout tone={widens ? 'warning' : 'info'}>{verdict}</Callout>
        )}
      </div>
      {warnings.map((warning) => (
        <Callout key={warning} tone="warning">
          {warning}
        </Callout>
      ))}
      {access.length > 0 && (
        <div className="card">
          <Table
            label="Changes in access"
            items={access.slice(0, shown)}
            keyOf={byPosition}
            columns={[
              ['Who', ({ principals }) => <strong>{shortList(principals)}</strong>],
              ['On', ({ objects }) => shortList(objects)],
              ['Change', (change) => <Change {...change} />],
            ]}
          />
          {access.length > shown && (
            <button type="button" className="more quiet" onClick={() => setShown(shown + AT_ONCE)}>
              Show more of {formatCount(access.length)}
            </button>
          )}
        </div>
      )}
    </section>
  );
}

function Change({
  gained,
  lost,
  rows,
  rowsBefore,
  rowsAfter,
  columns,
  sensitiveTags,
  restrictsWriter,
}: DifferenceFragment) {
  const step = (before: string | null, after: string | null) => (
    <code>{`${before ?? 'no access'} → ${after ?? 'no access'}`}</code>
  );
  return (
    <ul className="lines">
      {gained.length > 0 && (
        <li>
          <Badge tone="warning">Gains {gained.join(', ')}</Badge>
        </li>
      )}
      {lost.length > 0 && (
        <li>
          <Badge tone="info">Loses {lost.join(', ')}</Badge>
        </li>
      )}
      {rows !== 'SAME' && (
        <li>
          <Badge tone={TONES[rows]}>Rows</Badge> {step(rowsBefore, rowsAfter)}
        </li>
      )}
      {columns.map((column) => (
        <li key={column.name}>
          <Badge tone={TONES[column.direction]}>{column.name}</Badge> {step(column.before, column.after)}{' '}
          <small>{column.sensitiveTags.join(', ')}</small>
        </li>
      ))}
      {sensitiveTags.length > 0 && (
        <li>
          <small>Tagged {sensitiveTags.join(', ')}</small>
        </li>
      )}
      {restrictsWriter && <li>As writers, they could then only append.</li>}
    </ul>
  );
}
