import { request } from '../api/client';
import { CreateRecipientMutation, RotateProfileMutation } from '../api/generated';
import { ChangeDialog } from '../ui/change';
import { download } from '../ui/download';
import { Field } from '../ui/form';
import { Secret } from './credential';

export function NewRecipient() {
  return (
    <ChangeDialog
      title="New recipient"
      label="New recipient"
      look="primary"
      submit="Create"
      change={async (form) => {
        const name = form.text('name');
        const created = await request(CreateRecipientMutation, { name, expiresAt: form.endOfDay('expires') });
        return { ...created, name };
      }}
      result={({ createRecipient, name }) => <Profile recipient={name} profile={createRecipient.profile} />}
    >
      <Field label="Name" name="name" required />
      <Field label="Profile expires" name="expires" type="date" hint="By default, in a year." />
    </ChangeDialog>
  );
}

export function RotateProfile({ recipient }: { recipient: string }) {
  return (
    <ChangeDialog
      title={`Rotate the profile of ${recipient}`}
      label="Rotate profile"
      look="primary"
      submit="Rotate"
      confirm={recipient}
      change={(form) =>
        request(RotateProfileMutation, {
          recipient,
          expiresAt: form.endOfDay('expires'),
          oldExpireAt: form.endOfDay('oldExpire'),
        })
      }
      result={({ rotateRecipientToken }) => (
        <Profile recipient={recipient} profile={rotateRecipientToken.profile} />
      )}
    >
      <p>This makes a new profile to download, and ends the earlier ones.</p>
      <Field
        label="Earlier profiles work until"
        name="oldExpire"
        type="date"
        hint="By default, they end at once."
      />
      <Field label="New profile expires" name="expires" type="date" hint="By default, in a year." />
    </ChangeDialog>
  );
}

function Profile({ recipient, profile }: { recipient: string; profile: { text: string } | null }) {
  if (!profile) return null;
  return (
    <>
      <Secret label="the profile" text={profile.text} />
      <button
        type="button"
        onClick={() => download(`${recipient}.share`, 'application/json', [profile.text])}
      >
        Download profile
      </button>
    </>
  );
}
