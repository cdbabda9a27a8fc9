import { SearchX } from 'lucide-react';
import { SearchQuery, type SecurableKind } from '../api/generated';
import { usePaged } from '../api/hooks';
import { useParams } from '../shell/address';
import { useDebounced } from '../ui/debounce';
import { inWords } from '../ui/format';
import { Page, Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { ObjectLink } from '../ui/values';
import { useCatalogs } from './children';
import { Listed } from './contents';
import { ObjectPage } from './object-page';
import { Tree } from './tree';

export function ExplorePage() {
  const [{ search, kind, name = '' }] = useParams();
  return (
    <div className="explorer">
      <Tree />
      {search?.trim() ? (
        <Results text={search} />
      ) : kind ? (
        <ObjectPage
          key={`${kind} ${name}`}
          object={{ kind: kind.toUpperCase() as SecurableKind, fullName: name }}
        />
      ) : (
        <Home />
      )}
    </div>
  );
}

function Home() {
  return (
    <Page title="Explore" about="Open a catalog, or press / to search names, columns, comments and tags.">
      <Section title="Catalogs">
        <Listed
          label="Catalogs"
          list={useCatalogs()}
          empty={
            <Empty title="No catalog yet">
              Create one with CREATE CATALOG, or ask an owner for BROWSE on theirs.
            </Empty>
          }
        />
      </Section>
    </Page>
  );
}

function Results({ text }: { text: string }) {
  const hits = usePaged(SearchQuery, { text: useDebounced(text) }, (data) => data.search, { steady: true });
  return (
    <Page title="Search" about={`Best matches for “${text}”, among what you may see.`}>
      <div className="card">
        <PagedTable
          label="Results"
          list={hits}
          empty={<Empty title="Nothing matches" icon={<SearchX />} />}
          columns={[
            ['Object', (hit) => <ObjectLink to={hit.object} />],
            ['Column', (hit) => <code>{hit.column}</code>],
            ['Found in', (hit) => inWords(hit.matched)],
            ['Text', (hit) => hit.text],
          ]}
        />
      </div>
    </Page>
  );
}
