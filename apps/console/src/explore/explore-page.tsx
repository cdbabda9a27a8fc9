import { lazy } from 'react';
import { Link } from 'wouter';
import type { SecurableKind } from '../api/generated';
import { useMe } from '../session/me';
import { addressOf, useParams } from '../shell/address';
import { NewCatalog } from '../start/create';
import { STORAGE } from '../storage/places';
import { Boundary } from '../ui/boundary';
import { Page, Section } from '../ui/page';
import { Empty } from '../ui/states';
import { useCatalogs } from './children';
import { Listed } from './contents';
import { ObjectPage } from './object-page';
import { Results } from './search-results';
import { Tree } from './tree';

const GuidePage = lazy(() => import('../start/guide-page'));
const StoragePage = lazy(() => import('../storage/storage-page'));
const GUIDE = addressOf('explore', { page: 'start' });

export function ExplorePage() {
  const [{ search, kind, name = '', page }] = useParams();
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
        <Boundary key={page}>
          {page === 'start' ? <GuidePage /> : page === 'storage' ? <StoragePage /> : <Home />}
        </Boundary>
      )}
    </div>
  );
}

function Home() {
  const mayCreate = useMe().privileges.includes('CREATE CATALOG');
  return (
    <Page
      title="Explore"
      about="Open a catalog, or press / to search names, columns, comments and tags."
      actions={
        <>
          {mayCreate && <Link href={GUIDE}>Get started</Link>}
          <Link href={STORAGE}>Storage</Link>
        </>
      }
    >
      <Section title="Catalogs" actions={<NewCatalog />}>
        <Listed
          label="Catalogs"
          list={useCatalogs()}
          empty={
            <Empty title="No catalog yet">
              {mayCreate ? (
                <Link href={GUIDE}>Set up your first governed table</Link>
              ) : (
                'Ask an owner to let you browse theirs.'
              )}
            </Empty>
          }
        />
      </Section>
    </Page>
  );
}
