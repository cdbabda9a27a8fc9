import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { hasCode, request } from '../api/client';
import {
  AuditQuery,
  VerifyAuditQuery,
  type AuditOutcome,
  type EntryFragment,
  type SecurableInput,
  type ServedAs,
} from '../api/generated';
import { usePaged } from '../api/hooks';
import type { About } from '../explore/subject';
import { useMe } from '../session/me';
import { inputOf, useParams } from '../shell/address';
import { Dialog } from '../ui/dialog';
import { ErrorNote } from '../ui/error-note';
import { Field, onSubmit, pairOf, Select, Values } from '../ui/form';
import { formatBytes, formatCount, inWords } from '../ui/format';
import { Facts, Page } from '../ui/page';
import { Callout, Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Time, type Tone } from '../ui/values';
import { exportAudit } from './export';
import { ServedColumns, ServedSummary } from './served';

const FILTERS = ['principal', 'action', 'tag', 'served', 'from', 'to'];
const SERVED = [
  ['', 'Any way'],
  ['clear', 'Clear'],
  ['masked', 'Masked'],
] as const;
const TONES: Record<AuditOutcome, Tone> = {
  ALLOWED: 'good',
  DENIED: 'danger',
  FAILED: 'warning',
  CANCELLED: 'plain',
};

export function AuditPage() {
  const verify = useMutation({ mutationFn: () => request(VerifyAuditQuery, {}) });
  const { privileges } = useMe();
  const result = verify.data?.verifyAudit;
  return (
    <Page
      title="Audit"
      about="Every change, refusal and read, newest first. Each object's own page has its part."
      actions={
        privileges.includes('READ AUDIT') && (
          <button disabled={verify.isPending} onClick={() => verify.mutate()}>
            Verify the chain
          </button>
        )
      }
    >
      {result?.ok && (
        <Callout tone="good">The chain is whole: {formatCount(result.records, 'record')}.</Callout>
      )}
      {(verify.error || result?.ok === false) && (
        <Callout tone="danger">{verify.error?.message ?? result?.problem}</Callout>
      )}
      <Trail />
    </Page>
  );
}

export function AuditTab({ subject }: About) {
  return <Trail on={inputOf(subject)} />;
}

/** Midnight where the user is. What is not a day goes to the server as it is, to be refused. */
function midnight(day: string | undefined, daysLater: number): string | undefined {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return Number.isNaN(time.getTime()) ? day : time.toISOString();
}

type Filter = Partial<Record<string, string>>;

function variablesOf({ principal, action, tag, served, from, to }: Filter, on: SecurableInput | undefined) {
  return {
    on,
    principal,
    action: action?.toUpperCase(),
    tag: tag ? pairOf(tag) : undefined,
    served: served?.toUpperCase() as ServedAs | undefined,
    since: midnight(from, 0),
    until: midnight(to, 1),
  };
}

function Trail({ on }: { on?: SecurableInput }) {
  const [params, setParams] = useParams();
  const { principal, action, tag, served, from, to } = params;
  const entries = usePaged(AuditQuery, variablesOf(params, on), (data) => data.audit);
  const saving = useMutation({ mutationFn: (filter: Filter) => exportAudit(variablesOf(filter, on)) });
  const apply = (form: Values): Filter => {
    const filter = Object.fromEntries(FILTERS.map((name) => [name, form.optional(name)]));
    if (FILTERS.every((name) => filter[name] === params[name])) entries.refetch();
    else setParams(filter);
    return filter;
  };
  return (
    <>
      <form key={FILTERS.map((name) => params[name]).join()} className="filters" onSubmit={onSubmit(apply)}>
        <Field label="Principal" name="principal" defaultValue={principal} />
        <Field label="Action" name="action" defaultValue={action} placeholder="Such as SELECT" />
        <Field label="Tag" name="tag" defaultValue={tag} placeholder="key or key=value" />
        <Select label="Served" name="served" defaultValue={served} options={SERVED} />
        <Field label="From" name="from" type="date" defaultValue={from} />
        <Field label="To" name="to" type="date" defaultValue={to} />
        <button className="primary">Filter</button>
        <button
          type="button"
          disabled={saving.isPending || hasCode(entries.error, 'PERMISSION_DENIED')}
          // It applies what is typed, so that the form, the list and the file agree.
          onClick={({ currentTarget: { form } }) => {
            if (form?.reportValidity()) saving.mutate(apply(new Values(form)));
          }}
        >
          <Download />
          Export CSV
        </button>
      </form>
      <ErrorNote error={saving.error} />
      {entries.warnings.map((warning) => (
        <Callout key={warning} tone="warning">
          {warning}
        </Callout>
      ))}
      <div className="card">
        <PagedTable
          label="Audit entries"
          list={entries}
          keyOf={({ id }) => id}
          empty={<Empty title="No entry matches" />}
          columns={[
            ['Time', ({ time }) => <Time at={time} />],
            [
              'Principal',
              (entry) => (
                <>
                  <strong>{entry.principal}</strong>
                  {entry.onBehalfOf && ` as ${entry.onBehalfOf}`}
                </>
              ),
            ],
            ['Action', (entry) => entry.action],
            ['Object', ({ object }) => object?.name],
            ['Outcome', ({ outcome }) => <Badge tone={TONES[outcome]}>{inWords(outcome)}</Badge>],
            ['Columns', (entry) => <ServedSummary {...entry} />],
            ['Rows', ({ rows }) => rows && formatCount(rows)],
            [
              '',
              (entry) => (
                <Dialog title={`${entry.action} by ${entry.principal}`} label="Details" look="quiet" wide>
                  {() => <Details {...entry} />}
                </Dialog>
              ),
            ],
          ]}
        />
      </div>
    </>
  );
}

function Details(entry: EntryFragment) {
  const code = (text: string | null) => text && <code className="comment">{text}</code>;
  const json = (value: unknown) => value !== null && code(JSON.stringify(value, null, 2));
  return (
    <div className="stack">
      <Facts
        facts={[
          ['Time', <Time key="" at={entry.time} />],
          ['Object', entry.object && `${inWords(entry.object.kind)} ${entry.object.name}`],
          ['Outcome', inWords(entry.outcome)],
          ['Reason', entry.reason],
          ['Door', entry.door],
          ['Version', entry.version],
          ['Rows', entry.rows && formatCount(entry.rows)],
          ['Bytes', entry.bytes && formatBytes(entry.bytes)],
          ['Statement', code(entry.statement)],
          ['Predicate', code(entry.predicate)],
          ['Before', json(entry.before)],
          ['After', json(entry.after)],
          ['Request', code(entry.requestId)],
        ]}
      />
      <ServedColumns {...entry} />
    </div>
  );
}
