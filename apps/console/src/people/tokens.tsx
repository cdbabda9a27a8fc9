import { request } from '../api/client';
import { CreateTokenMutation, RevokeTokenMutation, TokensQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { ChangeDialog } from '../ui/change';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { CREDENTIAL_COLUMNS, CredentialFields, isLive, Secret, termsOf } from './credential';
import { KEEP_AN_ADMIN } from './last-admin';

export function Tokens({ principal }: { principal?: string }) {
  return (
    <Section title="Tokens" actions={<NewToken principal={principal} />}>
      <PagedTable
        label="Tokens"
        list={usePaged(TokensQuery, { principal }, (data) => data.tokens)}
        empty={<Empty title="No tokens" />}
        columns={[
          ...CREDENTIAL_COLUMNS,
          [
            '',
            (token) =>
              isLive(token) && (
                <ChangeDialog
                  title={`Revoke a token of ${token.principal}`}
                  label="Revoke"
                  look="quiet danger"
                  submit="Revoke"
                  done="The token is revoked"
                  confirm={token.principal}
                  remedies={{ IN_USE: KEEP_AN_ADMIN }}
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

function NewToken({ principal }: { principal: string | undefined }) {
  return (
    <ChangeDialog
      title="New token"
      label="New token"
      look="primary"
      submit="Create"
      change={(form) => request(CreateTokenMutation, termsOf(form))}
      result={({ createToken }) => <Secret label="the token" text={createToken.secret} />}
    >
      <CredentialFields principal={principal} />
    </ChangeDialog>
  );
}
