import { Fragment, lazy, type ComponentType } from 'react';
import { Link } from 'wouter';
import { AccessTab } from '../access/access-tab';
import { ManagedNote } from '../access/managed';
import { ReviewDialog } from '../access/review';
import { SecurableQuery, type SecurableKind } from '../api/generated';
import { useOperation } from '../api/hooks';
import { AuditTab } from '../audit/audit-page';
import { SharedTables } from '../people/shares';
import { PoliciesTab } from '../policies/policies-tab';
import { PreviewTab } from '../policies/preview-tab';
import { AskForAccess } from '../requests/ask';
import { RetentionTab } from '../retention/retention-tab';
import { addressOfObject, inputOf, partsOf, unquoted, useParams, type ObjectRef } from '../shell/address';
import { mayCreateIn } from '../start/create';
import { RenameAndDrop } from '../start/rename-drop';
import { Boundary } from '../ui/boundary';
import { Field } from '../ui/form';
import { inWords } from '../ui/format';
import { chosen, Page, Tabs } from '../ui/page';
import { Loaded } from '../ui/states';
import { Badge, KindIcon } from '../ui/values';
import { ColumnsTab } from './columns-tab';
import { EditComment } from './comment';
import { CatalogContents, SchemaContents, ViewDefinition } from './contents';
import { DetailsTab } from './details-tab';
import { HistoryTab } from './history-tab';
import { manages, mayTag, type About, type Subject } from './subject';
import { EditTags, Tags } from './tags';

interface Tab {
  readonly name: string;
  readonly Content: ComponentType<About>;
  /** By default, every kind. */
  readonly kinds?: readonly SecurableKind[];
  readonly isOffered?: (subject: Subject) => boolean;
}

const GOVERNED: readonly SecurableKind[] = ['CATALOG', 'SCHEMA', 'TABLE'];
const NAMESPACE: readonly SecurableKind[] = [...GOVERNED, 'VIEW', 'VOLUME', 'FUNCTION'];

const TABS: readonly Tab[] = [
  { name: 'Contents', Content: CatalogContents, kinds: ['CATALOG'] },
  { name: 'Contents', Content: SchemaContents, kinds: ['SCHEMA'] },
  { name: 'Contents', Content: SharedTables, kinds: ['SHARE'] },
  { name: 'Columns', Content: ViewDefinition, kinds: ['VIEW'] },
  { name: 'Columns', Content: ColumnsTab, kinds: ['TABLE'] },
  { name: 'Details', Content: DetailsTab, kinds: ['TABLE'] },
  { name: 'History', Content: HistoryTab, kinds: ['TABLE'] },
  { name: 'Uses', Content: lazy(() => import('../tags/uses-tab')), kinds: ['TAG'] },
  { name: 'Definition', Content: lazy(() => import('../functions/definition-tab')), kinds: ['FUNCTION'] },
  { name: 'Details', Content: lazy(() => import('../storage/credential')), kinds: ['STORAGE_CREDENTIAL'] },
  { name: 'Details', Content: lazy(() => import('../storage/location')), kinds: ['EXTERNAL_LOCATION'] },
  {
    name: 'Sync',
    Content: lazy(() => import('../storage/sync-tab')),
    kinds: ['CATALOG', 'SCHEMA'],
    isOffered: (subject) =>
      mayCreateIn(subject, subject.kind === 'CATALOG' ? 'CREATE SCHEMA' : 'CREATE TABLE'),
  },
  { name: 'Access', Content: AccessTab },
  { name: 'Policies', Content: PoliciesTab, kinds: GOVERNED },
  { name: 'Preview', Content: PreviewTab, kinds: ['TABLE'] },
  { name: 'Lineage', Content: lazy(() => import('../lineage/lineage-tab')), kinds: ['TABLE', 'VIEW'] },
  { name: 'Retention', Content: RetentionTab, kinds: GOVERNED },
  { name: 'Audit', Content: AuditTab, kinds: NAMESPACE },
];

export function ObjectPage({ object }: { object: ObjectRef }) {
  const query = useOperation(SecurableQuery, { on: inputOf(object) });
  if (query.data?.securable && !query.error) return <Found subject={query.data.securable} />;
  return (
    <Page title={object.fullName || inWords(object.kind)}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function Found({ subject }: About) {
  const [params] = useParams();
  const tabs = TABS.filter(
    ({ kinds, isOffered }) => (kinds?.includes(subject.kind) ?? true) && (isOffered?.(subject) ?? true),
  );
  const tab = chosen(tabs, params['tab']);
  return (
    <Page
      title={subject.kind === 'METASTORE' ? 'Metastore' : subject.name}
      above={<Crumbs subject={subject} />}
      actions={
        manages(subject) ? (
          <>
            <ChangeOwner subject={subject} />
            <RenameAndDrop subject={subject} />
          </>
        ) : (
          NAMESPACE.includes(subject.kind) && <AskForAccess subject={subject} />
        )
      }
    >
      <div className="summary">
        <div className="row">
          <Badge>
            <KindIcon kind={subject.kind} />
            {inWords(subject.kind)}
          </Badge>
          <span className="muted">Owned by {subject.owner}</span>
          <Tags tags={subject.tags} />
          {NAMESPACE.includes(subject.kind) && mayTag(subject) && (
            <EditTags subject={subject} tags={subject.tags} />
          )}
          {manages(subject) && <EditComment subject={subject} comment={subject.comment} />}
        </div>
        {subject.comment && <p className="comment">{subject.comment}</p>}
      </div>
      <ManagedNote source={subject.managedBy} />
      <Tabs
        label="Aspects"
        names={tabs.map(({ name }) => name)}
        current={tab?.name}
        addressOf={(name) => addressOfObject(subject, { tab: name })}
      />
      <Boundary key={tab?.name}>{tab && <tab.Content subject={subject} />}</Boundary>
    </Page>
  );
}

function Crumbs({ subject }: About) {
  const containers = partsOf(subject.fullName).slice(0, -1);
  if (containers.length === 0) return null;
  const refOf = (depth: number): ObjectRef => ({
    kind: depth === 0 ? 'CATALOG' : 'SCHEMA',
    fullName: containers.slice(0, depth + 1).join('.'),
  });
  return (
    <nav className="crumbs" aria-label="Containers">
      {containers.map((part, depth) => (
        <Fragment key={depth}>
          <Link href={addressOfObject(refOf(depth))}>{unquoted(part)}</Link>/
        </Fragment>
      ))}
    </nav>
  );
}

function ChangeOwner({ subject }: { subject: Subject }) {
  return (
    <ReviewDialog
      title={`Hand over ${subject.name}`}
      label="Change owner"
      propose={(form) => ({ owner: { on: inputOf(subject), owner: form.text('owner') } })}
    >
      <p>
        The new owner gains every privilege on it, and MANAGE on what is under it. {subject.owner} keeps only
        what is granted.
      </p>
      <Field label="New owner" name="owner" required />
    </ReviewDialog>
  );
}
