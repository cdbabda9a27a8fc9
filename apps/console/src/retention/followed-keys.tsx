import type { ErasureReportFragment } from '../api/generated';
import { formatCount } from '../ui/format';
import { Table } from '../ui/table';
import { Badge, Named } from '../ui/values';

export function FollowedKeys({ certificates, followTag }: ErasureReportFragment) {
  if (followTag === null) return null;
  const keys = certificates.flatMap(({ table, followedColumns, followedKeys }) =>
    followedKeys.map((key) => ({ ...key, table, followedColumns })),
  );
  return (
    <div className="card">
      <Table
        label="Followed keys"
        items={keys}
        empty={<p className="padded muted">No key was followed in a table that you may see.</p>}
        columns={[
          ['Followed key', ({ key, number }) => (key === null ? `Key ${number}` : <code>{key}</code>)],
          ['Table', ({ table, followedColumns }) => <Named name={table} note={followedColumns.join(', ')} />],
          ['Found here', ({ foundHere }) => (foundHere ? 'Yes' : 'No')],
          [
            'Rows',
            ({ rows, otherRows }) => (
              <>
                {formatCount(rows, 'row')}{' '}
                {otherRows > 0 && <Badge tone="danger">{formatCount(otherRows)} may be someone else's</Badge>}
              </>
            ),
          ],
        ]}
      />
    </div>
  );
}
