import { SearchX } from 'lucide-react';
import { Link } from 'wouter';
import { SearchQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { useDebounced } from '../ui/debounce';
import { inWords } from '../ui/format';
import { Page } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { KindIcon, ObjectLink } from '../ui/values';
import { addressOfColumn } from './column-link';

export function Results({ text }: { text: string }) {
  const hits = usePaged(SearchQuery, { text: useDebounced(text) }, (data) => data.search, { steady: true });
  return (
    <Page title="Search" about={`Best matches for “${text}”, among what you may see.`}>
      <div className="card">
        <PagedTable
          label="Results"
          list={hits}
          empty={<Empty title="Nothing matches" icon={<SearchX />} />}
          columns={[
            [
              'Name',
              ({ object, column }) =>
                column ? (
                  <Link className="object" href={addressOfColumn(object, column)}>
                    <KindIcon kind="COLUMN" />
                    <span>{`${object.fullName}.${column}`}</span>
                  </Link>
                ) : (
                  <ObjectLink to={object} />
                ),
            ],
            ['Kind', ({ object, column }) => (column ? 'Column' : inWords(object.kind))],
            ['Found in', (hit) => inWords(hit.matched)],
            ['Text', (hit) => hit.text],
          ]}
        />
      </div>
    </Page>
  );
}
