import { request } from '../api/client';
import {
  CreateStorageCredentialMutation,
  ReplaceStorageCredentialMutation,
  StorageCredentialQuery,
  StorageCredentialsQuery,
  type S3CredentialInput,
  type S3FieldsFragment,
} from '../api/generated';
import { useOperation, usePaged } from '../api/hooks';
import { manages, type About } from '../explore/subject';
import { useMe } from '../session/me';
import { quoted } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Field, Select, type Values } from '../ui/form';
import { Facts, Section } from '../ui/page';
import { Loaded, Refused } from '../ui/states';

export const useCredentials = () => usePaged(StorageCredentialsQuery, {}, (data) => data.storageCredentials);

function s3Of(form: Values): S3CredentialInput {
  const pathStyle = form.optional('pathStyle');
  return {
    accessKeyId: form.optional('accessKeyId'),
    secretAccessKey: form.optional('secretAccessKey'),
    sessionToken: form.optional('sessionToken'),
    roleArn: form.optional('roleArn'),
    endpoint: form.optional('endpoint'),
    region: form.optional('region'),
    pathStyle: pathStyle === undefined ? undefined : pathStyle === 'true',
  };
}

function S3Fields({ s3 }: { s3?: S3FieldsFragment | null | undefined }) {
  return (
    <div className="halves">
      <Field label="Access key ID" name="accessKeyId" />
      <Field label="Secret access key" name="secretAccessKey" type="password" autoComplete="new-password" />
      <Field
        label="Endpoint"
        name="endpoint"
        hint="Leave it empty for AWS."
        defaultValue={s3?.endpoint ?? ''}
      />
      <Field label="Region" name="region" placeholder="us-east-1" defaultValue={s3?.region ?? ''} />
      <Field
        label="Role to assume"
        name="roleArn"
        hint="Optional. Without keys, the server's own AWS identity assumes it."
        defaultValue={s3?.roleArn ?? ''}
      />
      <Field
        label="Session token"
        name="sessionToken"
        hint="Only for temporary keys."
        type="password"
        autoComplete="new-password"
      />
      <Select
        label="Bucket goes in"
        name="pathStyle"
        defaultValue={String(s3?.pathStyle ?? '')}
        options={[
          ['', 'The path, if there is an endpoint'],
          ['true', 'The path'],
          ['false', 'The host name'],
        ]}
      />
    </div>
  );
}

export function NewCredential() {
  if (!useMe().privileges.includes('CREATE STORAGE CREDENTIAL')) return null;
  return (
    <ChangeDialog
      title="New storage credential"
      label="New credential"
      wide
      submit="Create"
      done="The credential is created"
      change={(form) =>
        request(CreateStorageCredentialMutation, { name: quoted(form.text('name')), s3: s3Of(form) })
      }
    >
      <p>The keys of S3 or a compatible store. Weir encrypts them, and never shows them again.</p>
      <Field label="Name" name="name" required />
      <S3Fields />
    </ChangeDialog>
  );
}

export default function CredentialTab({ subject }: About) {
  const name = subject.fullName;
  return (
    <Loaded query={useOperation(StorageCredentialQuery, { name })}>
      {({ storageCredential }) => {
        const s3 = storageCredential?.s3;
        if (!s3) return <Refused>Its settings are withheld from you.</Refused>;
        return (
          <Section
            title="Settings"
            about="Its keys are never shown."
            actions={
              manages(subject) && (
                <ChangeDialog
                  title={`Replace the keys of ${subject.name}`}
                  label="Replace keys"
                  wide
                  submit="Replace"
                  done="The credential is replaced"
                  change={(form) => request(ReplaceStorageCredentialMutation, { name, s3: s3Of(form) })}
                >
                  <p>This replaces every setting, so give the keys even if they stay the same.</p>
                  <S3Fields s3={s3} />
                </ChangeDialog>
              )
            }
          >
            <div className="padded">
              <Facts
                facts={[
                  ['Endpoint', s3.endpoint ?? 'AWS'],
                  ['Region', s3.region],
                  ['Role', s3.roleArn],
                ]}
              />
            </div>
          </Section>
        );
      }}
    </Loaded>
  );
}
