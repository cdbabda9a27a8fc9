import type { EntryFragment, Served } from '../api/generated';
import { inWords, pairText, shortList } from '../ui/format';
import { Table } from '../ui/table';
import { Badge, type Tone } from '../ui/values';

const TONES: Record<Served, Tone> = { CLEAR: 'warning', MASKED: 'info', UNKNOWN: 'plain' };

/** For an entry's row. */
export function ServedSummary({ columns }: EntryFragment) {
  return (Object.keys(TONES) as Served[]).map((way) => {
    const names = columns?.filter(({ served }) => served === way).map(({ name }) => name) ?? [];
    return (
      names.length > 0 && (
        <div key={way}>
          <Badge tone={TONES[way]}>{inWords(way)}</Badge> {shortList(names)}
        </div>
      )
    );
  });
}

export function ServedColumns({ columns }: EntryFragment) {
  if (!columns?.length) return null;
  return (
    <div className="card">
      <Table
        label="Columns read"
        items={columns}
        columns={[
          ['Column', ({ name }) => name],
          ['Served', ({ served }) => <Badge tone={TONES[served]}>{inWords(served)}</Badge>],
          ['Tags at the time', ({ tags }) => tags.map(pairText).join(', ')],
        ]}
      />
    </div>
  );
}
