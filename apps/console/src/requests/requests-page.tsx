import { Effect } from '../access/review';
import { request } from '../api/client';
import {
  AccessRequestsQuery,
  ApproveRequestMutation,
  DeclineRequestMutation,
  WithdrawRequestMutation,
  type AccessRequestState,
  type AskedFragment,
} from '../api/generated';
import { usePaged } from '../api/hooks';
import { useMe } from '../session/me';
import { addressOf, useParams } from '../shell/address';
import { ChangeButton, ChangeDialog } from '../ui/change';
import { Field } from '../ui/form';
import { inWords } from '../ui/format';
import { chosen, Page, Tabs } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, ObjectLink, Time, type Tone } from '../ui/values';

const TABS: readonly { name: string; state?: AccessRequestState }[] = [
  { name: 'Pending', state: 'PENDING' },
  { name: 'Approved', state: 'APPROVED' },
  { name: 'All' },
];

const TONES: Record<AccessRequestState, Tone> = {
  PENDING: 'warning',
  APPROVED: 'good',
  DECLINED: 'danger',
  WITHDRAWN: 'plain',
  LAPSED: 'plain',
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
      <div className="card">
        <PagedTable
          label="Requests"
          list={usePaged(AccessRequestsQuery, { state: tab?.state }, (data) => data.accessRequests)}
          keyOf={({ id }) => id}
          empty={
            <Empty title="No requests">To ask for access, open a table and choose Request access.</Empty>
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
            ['', (asked) => asked.state === 'PENDING' && <Decision {...asked} />],
          ]}
        />
      </div>
    </Page>
  );
}

function State({ state, decidedBy, until, note }: AskedFragment) {
  return (
    <>
      <Badge tone={TONES[state]}>{inWords(state)}</Badge>
      <small>
        {decidedBy && `By ${decidedBy}`}
        {until && (
          <>
            , until <Time at={until} />
          </>
        )}
      </small>
      <small>{note}</small>
    </>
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
            done="The request is approved"
            change={(form) =>
              request(ApproveRequestMutation, {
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
