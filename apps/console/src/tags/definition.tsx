import { navigate } from 'wouter/use-browser-location';
import { ManagedNote } from '../access/managed';
import { request } from '../api/client';
import {
  DropTagMutation,
  SetAllowedValuesMutation,
  SetTagPropagationMutation,
  TagDefinedQuery,
} from '../api/generated';
import { useOperation } from '../api/hooks';
import { manages, type About } from '../explore/subject';
import { addressOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Select } from '../ui/form';
import { Facts, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { AllowedValues, AllowedValuesField, allowedValuesIn } from './allowed-values';

export function Definition({ subject, isUnused }: About & { isUnused: boolean }) {
  const query = useOperation(TagDefinedQuery, { name: subject.fullName });
  const defined = query.data?.tag;
  return (
    <Section
      title="Definition"
      actions={
        defined &&
        manages(subject) && (
          <>
            <ChangeValues subject={subject} values={defined.allowedValues} />
            <ChangePropagation subject={subject} />
            {isUnused && <DropTag subject={subject} />}
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ tag }) =>
          tag && (
            <div className="padded">
              <Facts
                facts={[
                  ['Allowed values', <AllowedValues key="" values={tag.allowedValues} />],
                  ['Follows into copies', tag.propagates ? 'Yes' : 'No'],
                ]}
              />
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

function ChangeValues({ subject, values }: About & { values: string[] | null }) {
  return (
    <ChangeDialog
      title={`Values of ${subject.name}`}
      label="Edit values"
      submit="Save"
      done="The values are saved"
      change={(form) =>
        request(SetAllowedValuesMutation, { tag: subject.fullName, allowedValues: allowedValuesIn(form) })
      }
    >
      <ManagedNote source={subject.managedBy} />
      <AllowedValuesField values={values} />
    </ChangeDialog>
  );
}

function ChangePropagation({ subject }: About) {
  return (
    <ChangeDialog
      title={`Propagation of ${subject.name}`}
      label="Set propagation"
      submit="Save"
      done="The propagation is saved"
      change={(form) =>
        request(SetTagPropagationMutation, {
          tag: subject.fullName,
          propagates: form.text('follows') === 'masked' ? null : form.text('follows') === 'always',
        })
      }
    >
      <ManagedNote source={subject.managedBy} />
      <Select
        label="Follows into copies"
        name="follows"
        required
        hint="Always tags the known copies at once. Never takes no tag away, but leaves new copies without its masks."
        options={[
          ['', 'Choose'],
          ['masked', 'If a mask matches it (the default)'],
          ['always', 'Always'],
          ['never', 'Never'],
        ]}
      />
    </ChangeDialog>
  );
}

function DropTag({ subject }: About) {
  const drop = async () => {
    const outcome = await request(DropTagMutation, { name: subject.fullName });
    navigate(addressOf('tags'));
    return outcome;
  };
  return (
    <ChangeDialog
      title={`Drop ${subject.name}`}
      label="Drop"
      look="danger"
      submit="Drop"
      done="The tag is dropped"
      confirm={subject.name}
      change={drop}
    >
      <ManagedNote source={subject.managedBy} />
    </ChangeDialog>
  );
}
