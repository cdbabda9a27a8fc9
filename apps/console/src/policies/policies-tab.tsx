import { ShieldOff } from 'lucide-react';
import { Origin } from '../access/managed';
import { ReviewDialog } from '../access/review';
import { PoliciesQuery, type PolicyFieldsFragment, type PolicyKind } from '../api/generated';
import { usePaged } from '../api/hooks';
import { manages, type About, type Subject } from '../explore/subject';
import { inputOf } from '../shell/address';
import { inWords, pairText } from '../ui/format';
import { Section } from '../ui/page';
import { Empty, Loaded, Refused } from '../ui/states';
import { More, Table } from '../ui/table';
import { Badge, ObjectLink } from '../ui/values';
import { PolicyEditor } from './editor';

export function usePolicies(subject: Subject) {
  return usePaged(PoliciesQuery, { on: inputOf(subject) }, (data) => data.securable?.policies, {
    enabled: manages(subject),
  });
}

export function PoliciesTab({ subject }: About) {
  const list = usePolicies(subject);
  if (!manages(subject))
    return <Refused>Seeing and changing policies needs MANAGE on {subject.fullName}.</Refused>;
  return (
    <Loaded query={list}>
      {(policies) => (
        <>
          <OfKind
            subject={subject}
            policies={policies}
            kind="ROW_FILTER"
            about="A row shows where any alternative and every condition is true."
          />
          <OfKind
            subject={subject}
            policies={policies}
            kind="COLUMN_MASK"
            about="Masks apply after filters, and before the reader's own query."
          />
          <More list={list} />
        </>
      )}
    </Loaded>
  );
}

function OfKind({
  subject,
  policies,
  kind,
  about,
}: About & { policies: PolicyFieldsFragment[]; kind: PolicyKind; about: string }) {
  const title = `${inWords(kind)}s`;
  const isOwn = (policy: PolicyFieldsFragment) => policy.on.kind === subject.kind;
  return (
    <Section title={title} about={about} actions={<PolicyEditor subject={subject} kind={kind} />}>
      <Table
        label={title}
        items={policies.filter((policy) => policy.kind === kind)}
        keyOf={({ on, name }) => `${on.fullName} ${name}`}
        empty={<Empty title={`No ${title.toLowerCase()}`} icon={<ShieldOff />} />}
        columns={[
          [
            'Name',
            ({ name, comment, source }) => (
              <>
                <strong>{name}</strong>
                <small>{comment}</small>
                {source && (
                  <small>
                    From <Origin source={source} />
                  </small>
                )}
              </>
            ),
          ],
          ['Definition', ({ definition }) => <code>{definition}</code>],
          ['Applies', (policy) => <Reach {...policy} />],
          ['Except', ({ except }) => except.join(', ')],
          ['Set on', (policy) => (isOwn(policy) ? 'Here' : <ObjectLink to={policy.on} tab="policies" />)],
          [
            '',
            (policy) =>
              isOwn(policy) && (
                <>
                  <PolicyEditor subject={subject} kind={kind} policy={policy} />
                  <ReviewDialog
                    title={`Drop ${policy.name}`}
                    label="Drop"
                    look="quiet danger"
                    confirm={policy.name}
                    managedBy={subject.managedBy}
                    propose={() => ({ dropPolicy: { kind, name: policy.name, on: inputOf(subject) } })}
                  >
                    <code>{policy.definition}</code>
                  </ReviewDialog>
                </>
              ),
          ],
        ]}
      />
    </Section>
  );
}

function Reach({ role, column, withTags, when, matchColumns, to }: PolicyFieldsFragment) {
  return (
    <div className="row">
      {role && <Badge>{inWords(role)}</Badge>}
      {column && <code>{column}</code>}
      {withTags.map((tag) => (
        <Badge key={pairText(tag)} tone="info">
          {pairText(tag)}
        </Badge>
      ))}
      {matchColumns && <code>{matchColumns}</code>}
      {when && <code>WHEN {when}</code>}
      {to && <code>TO {to.join(', ')}</code>}
    </div>
  );
}
