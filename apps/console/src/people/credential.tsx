import { useMe } from '../session/me';
import { Field, type Values } from '../ui/form';
import { Callout } from '../ui/states';
import type { Column } from '../ui/table';
import { Badge, Snippet, Time } from '../ui/values';

/** What tokens and access keys have in common. */
interface Credential {
  readonly principal: string;
  readonly comment: string | null;
  readonly createdAt: string;
  readonly expiresAt: string | null;
  readonly revokedAt: string | null;
}

export function isLive({ revokedAt, expiresAt }: Credential): boolean {
  return !revokedAt && !(expiresAt && new Date(expiresAt) < new Date());
}

export const CREDENTIAL_COLUMNS: readonly Column<Credential>[] = [
  ['Principal', ({ principal }) => <strong>{principal}</strong>],
  ['Comment', ({ comment }) => comment],
  [
    'Status',
    (credential) =>
      isLive(credential) ? (
        <Badge tone="good">Active</Badge>
      ) : (
        <Badge>{credential.revokedAt ? 'Revoked' : 'Expired'}</Badge>
      ),
  ],
  ['Created', ({ createdAt }) => <Time at={createdAt} />],
  ['Expires', ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'Never')],
];

export function CredentialFields({ principal }: { principal: string | undefined }) {
  const me = useMe();
  return (
    <>
      <Field
        label="Principal"
        name="principal"
        defaultValue={principal ?? me.name}
        readOnly={!me.isAdmin}
        required
      />
      <Field label="Comment" name="comment" placeholder="What it is for" />
      <Field label="Expires" name="expires" type="date" />
    </>
  );
}

export function termsOf(form: Values) {
  return {
    principal: form.text('principal'),
    comment: form.optional('comment'),
    expiresAt: form.endOfDay('expires'),
  };
}

export function Secret({ label, text }: { label: string; text: string }) {
  return (
    <>
      <Callout tone="warning">Copy {label} now. It is a secret, and is not shown again.</Callout>
      <Snippet label={label} text={text} />
    </>
  );
}
