import { request } from '../api/client';
import { AccessKeysQuery, CreateAccessKeyMutation, RevokeAccessKeyMutation } from '../api/generated';
import { usePaged } from '../api/hooks';
import { ChangeDialog } from '../ui/change';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Snippet } from '../ui/values';
import { CREDENTIAL_COLUMNS, CredentialFields, isLive, Secret, termsOf } from './credential';

export function AccessKeys({ principal }: { principal?: string }) {
  return (
    <Section
      title="Access keys"
      about="For engines that read governed tables through the S3 gateway."
      actions={<NewAccessKey principal={principal} />}
    >
      <PagedTable
        label="Access keys"
        list={usePaged(AccessKeysQuery, { principal }, (data) => data.accessKeys)}
        keyOf={({ accessKeyId }) => accessKeyId}
        empty={<Empty title="No access keys" />}
        columns={[
          ['Key id', ({ accessKeyId }) => <code>{accessKeyId}</code>],
          ...CREDENTIAL_COLUMNS,
          [
            '',
            (key) =>
              isLive(key) && (
                <ChangeDialog
                  title={`Revoke an access key of ${key.principal}`}
                  label="Revoke"
                  look="quiet danger"
                  submit="Revoke"
                  done="The access key is revoked"
                  confirm={key.principal}
                  change={() => request(RevokeAccessKeyMutation, { accessKeyId: key.accessKeyId })}
                >
                  <p>
                    Whatever uses <code>{key.accessKeyId}</code> is refused from its next request on.
                  </p>
                </ChangeDialog>
              ),
          ],
        ]}
      />
    </Section>
  );
}

function NewAccessKey({ principal }: { principal: string | undefined }) {
  return (
    <ChangeDialog
      title="New access key"
      label="New access key"
      look="primary"
      submit="Create"
      change={(form) => request(CreateAccessKeyMutation, termsOf(form))}
      result={({ createAccessKey }) => (
        <>
          <strong>Access key id</strong>
          <Snippet label="the key id" text={createAccessKey.accessKey.accessKeyId} />
          <strong>Secret access key</strong>
          <Secret label="the secret key" text={createAccessKey.secretAccessKey} />
        </>
      )}
    >
      <CredentialFields principal={principal} />
    </ChangeDialog>
  );
}
