import { request } from '../api/client';
import { RequestAccessMutation } from '../api/generated';
import type { About } from '../explore/subject';
import { inputOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Check, TextArea } from '../ui/form';

const ASKABLE = ['SELECT', 'MODIFY', 'READ VOLUME', 'WRITE VOLUME'];

export function AskForAccess({ subject }: About) {
  const askable = ASKABLE.filter((privilege) => subject.grantablePrivileges.includes(privilege));
  const lacking = askable.filter((privilege) => !subject.privileges.includes(privilege));
  if (lacking.length === 0) return null;
  return (
    <ChangeDialog
      title={`Request access to ${subject.fullName}`}
      label="Request access"
      look={lacking[0] === askable[0] ? 'primary' : undefined}
      submit="Send"
      done={`The request is sent to ${subject.owner}`}
      change={(form) =>
        request(RequestAccessMutation, {
          on: inputOf(subject),
          reason: form.text('reason'),
          privileges: form.checked('privileges'),
        })
      }
    >
      <TextArea
        label="Reason"
        name="reason"
        hint="The owner reads it, and the audit trail keeps it."
        required
      />
      <fieldset className="choices">
        <legend>Privileges</legend>
        {lacking.map((privilege, index) => (
          <Check
            key={privilege}
            name="privileges"
            value={privilege}
            label={privilege}
            defaultChecked={index === 0}
          />
        ))}
      </fieldset>
    </ChangeDialog>
  );
}
