import { Link } from 'wouter';
import { MissingList } from '../access/missing';
import { Effect } from '../access/review';
import { request } from '../api/client';
import {
  AccessRequestsQuery,
  ApproveRequestMutation,
  DeclineRequestMutation,
  WithdrawRequestMutation,
  type AccessRequestState,
  type ApproveRequestMutationVariables,
  type AskedFragment,
} from '../api/generated';
import { usePaged } from '../api/hooks';
import { useMe } from '../session/me';
import { addressOf, useParams } from '../shell/address';
import { ChangeButton, ChangeDialog } from '../ui/change';
import { Field } from '../ui/form';
import { inWords } from '../ui/format';
import { notify } from '../ui/notices';
import { chosen, Page, Tabs } from '../ui/page';
import { Callout, Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, ObjectLink, Time, type Tone } from '../ui/values';
import './requests.css';

const TABS: readonly { name: string; state?: AccessRequestState }[] = [
  { name: 'Pending', state: 'PENDING' },
  { name: 'Incomplete', state: 'INCOMPLETE' },
  { name: 'Approved', state: 'APPROVED' },
  { name: 'Declined', state: 'DECLINED' },
  { name: 'All' },
];

const TONES: Record<AccessRequestState, Tone> = {
  PENDING: 'warning',
  APPROVED: 'good',
  DECLINED: 'danger',
  WITHDRAWN: 'plain',
  LAPSED: 'plain',
  INCOMPLETE: 'warning',
  REVOKED: 'plain',
};

export function RequestsPage() {
  const [params] = useParams();
  const tab = chosen(TABS, params['tab']);
  return (
    <Page title="Access requests" about="Your own, and those that you may decide.">
      <Tabs
        label="States"
        names={TABS.map(({ name }) => name)}
        current={tab?.name}
        addressOf={(name) => addressOf('requests', { tab: name })}
      />
      {tab?.state === 'PENDING' && <IncompleteNote />}
      <div className="card requests stacked">
        <PagedTable
          label="Requests"
          list={usePaged(AccessRequestsQuery, { state: tab?.state }, (data) => data.accessRequests)}
          keyOf={({ id }) => id}
          empty={
            <Empty title={tab?.state ? `No ${tab.name.toLowerCase()} requests` : 'No requests'}>
              To ask for access, open a table and choose Request access.
            </Empty>
          }
          columns={[
            [
              'From',
              ({ requester, createdAt }) => (
                <>
                  <strong>{requester}</strong>
                  <small>
                    <Time at={createdAt} />
                  </small>
                </>
              ),
            ],
            [
              'For',
              ({ on, privileges }) => (
                <>
                  <ObjectLink to={on} tab="access" />
                  <small>{privileges.join(', ')}</small>
                </>
              ),
            ],
            ['Reason', ({ reason }) => <span className="comment">{reason}</span>],
            ['State', (asked) => <State {...asked} />],
            [
              '',
              (asked) => (asked.state === 'PENDING' ? <Decision {...asked} /> : <Completion {...asked} />),
            ],
          ]}
        />
      </div>
    </Page>
  );
}

function IncompleteNote() {
  const { data } = usePaged(AccessRequestsQuery, { state: 'INCOMPLETE' }, (page) => page.accessRequests);
  if (!data?.length) return null;
  return (
    <Callout tone="warning">
      Some approvals do not give the access yet.{' '}
      <Link href={addressOf('requests', { tab: 'incomplete' })}>See what is missing</Link>
    </Callout>
  );
}

function State({ state, decidedBy, until, note, missing }: AskedFragment) {
  const verb = state === 'REVOKED' || state === 'LAPSED' || state === 'INCOMPLETE' ? 'Granted by' : 'By';
  return (
    <>
      <Badge tone={TONES[state]}>{inWords(state)}</Badge>
      <small>
        {decidedBy && `${verb} ${decidedBy}`}
        {until && state !== 'REVOKED' && (
          <>
            , until <Time at={until} />
          </>
        )}
      </small>
      <small>{note}</small>
      {missing.length > 0 && <MissingList missing={missing} />}
    </>
  );
}

async function approve(approval: ApproveRequestMutationVariables): Promise<ApproveRequestMutation> {
  const outcome = await request(ApproveRequestMutation, approval);
  // Otherwise the server's warnings say what is missing.
  if (outcome.approveAccessRequest.accessRequest?.state === 'APPROVED')
    notify('good', 'The request is approved');
  return outcome;
}

function Completion({ id, requester, missing, until }: AskedFragment) {
  const grantable = missing.filter(({ mayGrant }) => mayGrant);
  if (grantable.length === 0) return null;
  return (
    <ChangeDialog
      title={`Complete the access of ${requester}`}
      label="Grant the rest"
      look="quiet"
      wide
      submit="Grant"
      change={() => approve({ id })}
    >
      <p>
        This grants {grantable.map(({ privilege, on }) => `${privilege} on ${on.fullName}`).join(' and ')}
        {until && (
          <>
            , until <Time at={until} />
          </>
        )}
        .
      </p>
      <Effect approval={id} />
    </ChangeDialog>
  );
}

function Decision({ id, requester, on, privileges, mayDecide }: AskedFragment) {
  const what = `${privileges.join(', ')} on ${on.fullName} for ${requester}`;
  return (
    <>
      {requester === useMe().name && (
        <ChangeButton
          look="quiet"
          done="The request is withdrawn"
          change={() => request(WithdrawRequestMutation, { id })}
        >
          Withdraw
        </ChangeButton>
      )}
      {mayDecide && (
        <>
          <ChangeDialog
            title={`Decline ${what}`}
            label="Decline"
            look="quiet danger"
            submit="Decline"
            done="The request is declined"
            change={(form) => request(DeclineRequestMutation, { id, note: form.optional('note') })}
          >
            <Field label="Note" name="note" />
          </ChangeDialog>
          <ChangeDialog
            title={`Approve ${what}`}
            label="Approve"
            look="quiet"
            wide
            submit="Approve"
            change={(form) =>
              approve({
                id,
                until: form.endOfDay('until'),
                note: form.optional('note'),
              })
            }
          >
            <div className="halves">
              <Field
                label="Until"
                name="until"
                type="date"
                hint="The grant lapses at the end of that day. Empty is for good."
              />
              <Field label="Note" name="note" />
            </div>
            <Effect approval={id} />
          </ChangeDialog>
        </>
      )}
    </>
  );
}
