import { request } from '../api/client';
import { CreateFloorMutation, DropFloorMutation, type FloorFragment } from '../api/generated';
import { manages, type About, type Subject } from '../explore/subject';
import { inputOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Field, pairOf } from '../ui/form';
import { pairText } from '../ui/format';
import { ListField } from '../ui/list-field';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { Table } from '../ui/table';
import { Named, ObjectLink } from '../ui/values';

function placeOf({ onKind: kind, onName: fullName }: FloorFragment, subject: Subject) {
  return kind === subject.kind ? 'Here' : <ObjectLink to={{ kind, fullName }} tab="retention" />;
}

export function Floors({ subject, floors }: About & { floors: readonly FloorFragment[] }) {
  const on = inputOf(subject);
  return (
    <Section
      title="Retention floors"
      about="No table under a floor keeps its history for less."
      actions={
        manages(subject) && (
          <ChangeDialog
            title={`New floor on ${subject.fullName}`}
            label="New floor"
            submit="Create"
            done="The floor is set"
            change={(form) =>
              request(CreateFloorMutation, {
                on,
                name: form.text('name'),
                keep: form.text('keep'),
                withTags: form.items('withTags').map(pairOf),
                comment: form.optional('comment'),
              })
            }
          >
            <Field label="Name" name="name" required />
            <Field label="Keep" name="keep" hint="Such as 365 days." required />
            <ListField
              label="With tags"
              name="withTags"
              hint="Applies only where all match, such as domain=finance."
            />
            <Field label="Comment" name="comment" />
          </ChangeDialog>
        )
      }
    >
      <Table
        label="Retention floors"
        items={floors}
        empty={<Empty title="No floor" />}
        columns={[
          ['Name', ({ name, comment }) => <Named name={name} note={comment} />],
          ['Keeps', ({ keep }) => keep],
          ['With tags', ({ withTags }) => withTags.map(pairText).join(', ')],
          ['Set on', (floor) => placeOf(floor, subject)],
          [
            '',
            ({ name, onKind }) =>
              manages(subject) &&
              onKind === subject.kind && (
                <ChangeDialog
                  title={`Drop the floor ${name}`}
                  label="Drop"
                  look="quiet danger"
                  submit="Drop"
                  done="The floor is dropped"
                  confirm={name}
                  change={() => request(DropFloorMutation, { on, name })}
                >
                  <p>What only it kept can then be deleted for good, also by scheduled runs.</p>
                </ChangeDialog>
              ),
          ],
        ]}
      />
    </Section>
  );
}
