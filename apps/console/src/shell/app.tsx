import { lazy, type ComponentType } from 'react';
import { MeQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import { AuditPage } from '../audit/audit-page';
import { ExplorePage } from '../explore/explore-page';
import { FindingsPage } from '../findings/findings';
import { AccessPage } from '../people/access-page';
import { RequestsPage } from '../requests/requests-page';
import { RetentionPage } from '../retention/retention-page';
import { meOf, MeContext } from '../session/me';
import { session } from '../session/session';
import { Callback, SignIn } from '../session/sign-in';
import { SignInAgain } from '../session/sign-in-again';
import { Boundary } from '../ui/boundary';
import { NoticeBoard } from '../ui/notice-board';
import { Page } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { useStore } from '../ui/store';
import { StrandedResults } from '../ui/stranded';
import { useView } from './address';
import { Header } from './header';

const VIEWS: readonly { id: string; label: string; Content: ComponentType }[] = [
  { id: 'explore', label: 'Explore', Content: ExplorePage },
  { id: 'tags', label: 'Tags', Content: lazy(() => import('../tags/tags-page')) },
  { id: 'access', label: 'Access', Content: AccessPage },
  { id: 'requests', label: 'Requests', Content: RequestsPage },
  { id: 'retention', label: 'Retention', Content: RetentionPage },
  { id: 'findings', label: 'Findings', Content: FindingsPage },
  { id: 'audit', label: 'Audit', Content: AuditPage },
  { id: 'sql', label: 'SQL', Content: lazy(() => import('../sql/sql-page')) },
  { id: 'graphiql', label: 'GraphiQL', Content: lazy(() => import('../graphiql/graphiql-page')) },
];

export function App() {
  const { isSignedIn, ending } = useStore(session);
  if (useView() === 'callback') return <Callback />;
  if (!isSignedIn) return <SignIn ending={ending} />;
  return (
    <>
      <Console />
      <SignInAgain />
    </>
  );
}

function Console() {
  const view = useView();
  const Content = VIEWS.find(({ id }) => id === view)?.Content ?? Nowhere;
  const me = useOperation(MeQuery, {});
  return (
    // It is asked again after every change. A failure of that must not take the page and its forms away.
    <Loaded query={me.data ? { ...me, error: null } : me}>
      {(data) => (
        <MeContext value={meOf(data)}>
          <a className="skip" href="#main">
            Skip to the content
          </a>
          <Header views={VIEWS} />
          <Boundary key={view}>
            <Content />
          </Boundary>
          <StrandedResults />
          <NoticeBoard />
        </MeContext>
      )}
    </Loaded>
  );
}

function Nowhere() {
  return (
    <Page title="No such page">
      <Empty title="The console has nothing at this address" />
    </Page>
  );
}
