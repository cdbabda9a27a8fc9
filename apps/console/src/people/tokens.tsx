import { request } from '../api/client';
import { CreateTokenMutation, RevokeTokenMutation, TokensQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { useMe } from '../session/me';
import { ChangeDialog } from '../ui/change';
import { Field } from '../ui/form';
import { Section } from '../ui/page';
import { Callout, Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Snippet, Time } from '../ui/values';

export function Tokens({ principal }: { principal?: string }) {
  return (
    <Section title="Tokens" actions={<NewToken principal={principal} />}>
      <PagedTable
        label="Tokens"
        list={usePaged(TokensQuery, { principal }, (data) => data.tokens)}
        empty={<Empty title="No tokens" />}
        columns={[
          ['Principal', (token) => <strong>{token.principal}</strong>],
          ['Comment', ({ comment }) => comment],
          ['Status', (token) => <Status {...token} />],
          ['Created', ({ createdAt }) => <Time at={createdAt} />],
          ['Expires', ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'Never')],
          [
            '',
            (token) =>
              !token.revokedAt && (
                <ChangeDialog
                  title={`Revoke a token of ${token.principal}`}
                  label="Revoke"
                  look="quiet danger"
                  submit="Revoke"
                  done="The token is revoked"
                  confirm={token.principal}
                  change={() => request(RevokeTokenMutation, { id: token.id })}
                >
                  <p>Whatever uses it is refused from its next request on.</p>
                </ChangeDialog>
              ),
          ],
        ]}
      />
    </Section>
  );
}

function Status({ revokedAt, expiresAt }: { revokedAt: string | null; expiresAt: string | null }) {
  if (revokedAt) return <Badge>Revoked</Badge>;
  return expiresAt && new Date(expiresAt) < new Date() ? (
    <Badge>Expired</Badge>
  ) : (
    <Badge tone="good">Active</Badge>
  );
}

function NewToken({ principal }: { principal: string | undefined }) {
  const me = useMe();
  return (
    <ChangeDialog
      title="New token"
      label="New token"
      look="primary"
      submit="Create"
      change={(form) =>
        request(CreateTokenMutation, {
          principal: form.text('principal'),
          comment: form.optional('comment'),
          expiresAt: form.endOfDay('expires'),
        })
      }
      result={({ createToken }) => <Secret label="the token" text={createToken.secret} />}
    >
      <Field
        label="Principal"
        name="principal"
        defaultValue={principal ?? me.name}
        readOnly={!me.isAdmin}
        required
      />
      <Field label="Comment" name="comment" placeholder="What it is for" />
      <Field label="Expires" name="expires" type="date" />
    </ChangeDialog>
  );
}

export function Secret({ label, text }: { label: string; text: string }) {
  return (
    <>
      <Callout tone="warning">Copy {label} now. It is a secret, and is not shown again.</Callout>
      <Snippet label={label} text={text} />
    </>
  );
}
