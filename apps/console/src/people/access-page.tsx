import { lazy } from 'react';
import { addressOf, useParams } from '../shell/address';
import { Boundary } from '../ui/boundary';
import { chosen, Page, Tabs } from '../ui/page';
import { ObjectLink } from '../ui/values';
import { AccessKeys } from './access-keys';
import { PrincipalPage } from './principal-page';
import { Principals } from './principals';
import { Shares } from './shares';
import { Tokens } from './tokens';

const Reports = lazy(() => import('../access/reports/reports'));

const TABS = [
  { name: 'Users', content: <Principals kind="USER" /> },
  { name: 'Groups', content: <Principals kind="GROUP" /> },
  { name: 'Services', content: <Principals kind="SERVICE_PRINCIPAL" /> },
  { name: 'Tokens', content: <Tokens /> },
  { name: 'Keys', content: <AccessKeys /> },
  { name: 'Shares', content: <Shares /> },
  { name: 'Recipients', content: <Principals kind="RECIPIENT" /> },
  { name: 'Reports', content: <Reports /> },
];

export function AccessPage() {
  const [params] = useParams();
  if (params['principal'] && params['tab'] !== 'reports') return <PrincipalPage name={params['principal']} />;
  const tab = chosen(TABS, params['tab']);
  return (
    <Page
      title="Access"
      about="Who is known to Weir. Grants are on the Access tab of each catalog, schema and table."
      actions={<ObjectLink to={{ kind: 'METASTORE', fullName: '' }}>Grants on the metastore</ObjectLink>}
    >
      <Tabs
        label="Kinds"
        names={TABS.map(({ name }) => name)}
        current={tab?.name}
        addressOf={(name) => addressOf('access', { tab: name })}
      />
      <Boundary key={tab?.name}>{tab?.content}</Boundary>
    </Page>
  );
}
