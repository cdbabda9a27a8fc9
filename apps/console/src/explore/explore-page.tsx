import { type SecurableKind } from '../api/generated';
import { useParams } from '../shell/address';
import { Page, Section } from '../ui/page';
import { Empty } from '../ui/states';
import { useCatalogs } from './children';
import { Listed } from './contents';
import { ObjectPage } from './object-page';
import { Results } from './search-results';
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
