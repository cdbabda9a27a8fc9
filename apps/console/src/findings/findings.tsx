import { CircleCheck } from 'lucide-react';
import { Link } from 'wouter';
import { FindingsQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { inWords } from '../ui/format';
import { Page } from '../ui/page';
import { Empty } from '../ui/states';
import { byPosition, PagedTable } from '../ui/table';
import { Badge, ObjectLink } from '../ui/values';
import { remedyOf } from './remedy';

export function FindingsPage() {
  return (
    <Page title="Findings" about="What a steward should put right, on everything that you manage.">
      <div className="card stacked">
        <PagedTable
          label="Findings"
          list={usePaged(FindingsQuery, {}, (data) => data.findings)}
          keyOf={byPosition}
          empty={<Empty title="Nothing to put right" icon={<CircleCheck />} />}
          columns={[
            ['Kind', ({ kind }) => <Badge tone="warning">{inWords(kind)}</Badge>],
            [
              'Object',
              ({ object, column }) => (
                <>
                  <ObjectLink to={object} />
                  <small>{column}</small>
                </>
              ),
            ],
            ['Finding', ({ problem }) => problem],
            [
              '',
              (finding) => {
                const { label, href } = remedyOf(finding);
                return <Link href={href}>{label}</Link>;
              },
            ],
          ]}
        />
      </div>
    </Page>
  );
}
