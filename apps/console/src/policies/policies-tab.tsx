import { ShieldOff } from 'lucide-react';
import { useEffect } from 'react';
import { Origin } from '../access/managed';
import { ReviewDialog } from '../access/review';
import {
  PoliciesQuery,
  PolicyFaultsQuery,
  type PolicyFieldsFragment,
  type PolicyKind,
} from '../api/generated';
import { usePaged } from '../api/hooks';
import { manages, type About, type Subject } from '../explore/subject';
import { inputOf, useParams } from '../shell/address';
import { inWords, pairText } from '../ui/format';
import { Section } from '../ui/page';
import { Callout, Empty, Loaded, Loading, Refused } from '../ui/states';
import { More, Table } from '../ui/table';
import { Badge, ObjectLink } from '../ui/values';
import { PolicyEditor } from './editor';
import { FaultNote, faultsOf, type Fault } from './faults';
import { Items } from './items';
import { keyOf } from './policy-ref';
import './policies.css';

const KINDS = [
  ['ROW_FILTER', 'A row shows where any alternative and every condition is true.'],
  ['COLUMN_MASK', "Masks apply after filters, and before the reader's own query."],
] as const;

export function usePolicies(subject: Subject) {
  return usePaged(PoliciesQuery, { on: inputOf(subject) }, (data) => data.securable?.policies, {
    enabled: manages(subject),
  });
}

export function PoliciesTab({ subject }: About) {
  const [{ policy: wanted }] = useParams();
  const list = usePolicies(subject);
  const faults = usePaged(PolicyFaultsQuery, { on: inputOf(subject) }, (data) => data.findings, {
    enabled: manages(subject),
  });
  const isMissing = wanted !== undefined && list.data?.every(({ name }) => name !== wanted);
  useEffect(() => {
    if (isMissing && list.hasMore && !list.error) list.loadMore();
    // A fault on a later page would leave its policy looking healthy.
    if (faults.hasMore && !faults.error) faults.loadMore();
  });
  if (!manages(subject))
    return <Refused>Seeing and changing policies needs MANAGE on {subject.fullName}.</Refused>;
  return (
    <Loaded query={list}>
      {(policies) => (
        <>
          {isMissing && !list.hasMore && (
            <Callout>No policy here is named {wanted}. It may have been renamed or dropped.</Callout>
          )}
          {faults.error && (
            <Callout tone="warning">
              The policies could not be checked, so a broken one may not be marked. {faults.error.message}
            </Callout>
          )}
          {KINDS.map(([kind, about]) => (
            <OfKind
              key={kind}
              {...{ subject, kind, about, wanted }}
              policies={policies.filter((policy) => policy.kind === kind)}
              faults={faults.data ?? []}
            />
          ))}
          <More list={list} />
          {!faults.error && (!faults.data || faults.hasMore) && policies.length > 0 && <Loading />}
        </>
      )}
    </Loaded>
  );
}

interface KindProps extends About {
  policies: PolicyFieldsFragment[];
  faults: readonly Fault[];
  kind: PolicyKind;
  about: string;
  wanted: string | undefined;
}

function OfKind({ subject, policies, faults, kind, about, wanted }: KindProps) {
  const title = `${inWords(kind)}s`;
  const isOwn = (policy: PolicyFieldsFragment) => policy.on.kind === subject.kind;
  const notes = policies.flatMap((policy) =>
    faultsOf(policy, faults).map((fault) => (
      <FaultNote key={keyOf(policy) + fault.message} policy={policy} fault={fault} />
    )),
  );
  const taken = policies.filter(isOwn).map(({ name }) => name);
  return (
    <Section
      title={title}
      about={about}
      actions={<PolicyEditor subject={subject} kind={kind} taken={taken} />}
    >
      {notes.length > 0 && <div className="padded stack policy-notes">{notes}</div>}
      <div className="policy-list">
        <Table
          label={title}
          items={policies}
          keyOf={keyOf}
          empty={
            <Empty title={`No ${title.toLowerCase()}`} icon={<ShieldOff />}>
              {subject.kind !== 'TABLE' &&
                `What lies in this ${subject.kind.toLowerCase()} may have its own.`}
            </Empty>
          }
          columns={[
            [
              'Name',
              (policy) => (
                <Name policy={policy} faults={faultsOf(policy, faults)} isWanted={policy.name === wanted} />
              ),
            ],
            ['Definition', ({ definition }) => <code>{definition}</code>],
            ['Applies', (policy) => <Reach {...policy} />],
            ['Except', ({ except }) => <Items items={except} />],
            ['Set on', (policy) => (isOwn(policy) ? 'Here' : <ObjectLink to={policy.on} tab="policies" />)],
            [
              '',
              (policy) =>
                isOwn(policy) && (
                  <>
                    {!policy.propagated && (
                      <PolicyEditor
                        subject={subject}
                        kind={kind}
                        policy={policy}
                        isBroken={faultsOf(policy, faults).length > 0}
                      />
                    )}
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
      </div>
    </Section>
  );
}

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: 'center' });

function Name({
  policy,
  faults,
  isWanted,
}: {
  policy: PolicyFieldsFragment;
  faults: readonly Fault[];
  isWanted: boolean;
}) {
  const { name, comment, source, propagated } = policy;
  return (
    <>
      <div className="row">
        <strong ref={isWanted ? reveal : undefined} aria-current={isWanted || undefined}>
          {name}
        </strong>
        {faults.some(({ unbound }) => unbound) ? (
          <Badge tone="danger">Broken</Badge>
        ) : (
          faults.length > 0 && <Badge tone="warning">Needs attention</Badge>
        )}
      </div>
      <small>{comment}</small>
      {propagated && <small>Propagated from another table, and edited there</small>}
      {source && (
        <small>
          From <Origin source={source} />
        </small>
      )}
    </>
  );
}

function Reach({ role, column, withTags, when, matchColumns, to }: PolicyFieldsFragment) {
  return (
    <div className="row">
      {role && <Badge>{inWords(role)}</Badge>}
      {column && <code>{column}</code>}
      {withTags.length > 0 && <Items items={withTags.map(pairText)} tone="info" />}
      {matchColumns && <code>{matchColumns}</code>}
      {when && <code>WHEN {when}</code>}
      {to && (
        <div className="row">
          To {to.length > 0 ? <Items items={to} /> : 'recipients only: all whom it named were dropped'}
        </div>
      )}
    </div>
  );
}
