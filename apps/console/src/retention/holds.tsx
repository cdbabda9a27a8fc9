import type { ReactNode } from 'react';
import { request } from '../api/client';
import { HoldsQuery, LiftHoldMutation, PlaceHoldMutation, type HoldFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { manages, type About } from '../explore/subject';
import { inputOf, partsOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Field } from '../ui/form';
import { Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Named, ObjectLink, Time } from '../ui/values';

export function AllHolds() {
  return (
    <Section title="Legal holds" about="On everything that you manage. Under a hold, Weir deletes no file.">
      <Loaded query={useOperation(HoldsQuery, {})}>
        {({ legalHolds }) => (
          <HoldsTable holds={legalHolds} empty={<Empty title="No hold on what you manage" />} />
        )}
      </Loaded>
    </Section>
  );
}

export function Holds({ subject }: About) {
  const on = inputOf(subject);
  return (
    <Loaded query={useOperation(HoldsQuery, { on })}>
      {({ legalHolds }) =>
        (manages(subject) || legalHolds.length > 0) && (
          <Section
            title="Legal holds"
            about={
              manages(subject)
                ? 'Under a hold, Weir deletes no file.'
                : 'Only those on what you manage in it. There may be others.'
            }
            actions={
              manages(subject) && (
                <ChangeDialog
                  title={`Place a hold on ${subject.fullName}`}
                  label="Place hold"
                  submit="Place hold"
                  done="The hold is placed"
                  change={(form) =>
                    request(PlaceHoldMutation, {
                      on,
                      name: form.text('name'),
                      comment: form.optional('comment'),
                    })
                  }
                >
                  <Field label="Name" name="name" required />
                  <Field label="Comment" name="comment" />
                </ChangeDialog>
              )
            }
          >
            <HoldsTable holds={legalHolds} from={subject.fullName} empty={<Empty title="No hold" />} />
          </Section>
        )
      }
    </Loaded>
  );
}

interface HoldsProps {
  holds: readonly HoldFragment[];
  /** The full name of the object whose page this is. */
  from?: string;
  empty: ReactNode;
}

function HoldsTable({ holds, from = '', empty }: HoldsProps) {
  const depthOf = ({ onName }: HoldFragment) => partsOf(onName).length - partsOf(from).length;
  return (
    <Table
      label="Legal holds"
      items={holds}
      empty={empty}
      columns={[
        ['Name', ({ name, comment }) => <Named name={name} note={comment} />],
        [
          'Set on',
          (hold) =>
            depthOf(hold) === 0 ? (
              'Here'
            ) : (
              <>
                <ObjectLink to={{ kind: hold.onKind, fullName: hold.onName }} tab="retention" />
                {from && <small>{depthOf(hold) > 0 ? 'Inside, and covers only that' : 'Inherited'}</small>}
              </>
            ),
        ],
        ['By', ({ createdBy }) => createdBy],
        ['Since', ({ createdAt }) => <Time at={createdAt} />],
        // An inherited hold is listed also for those who do not manage its place.
        ['', (hold) => depthOf(hold) >= 0 && <Lift {...hold} />],
      ]}
    />
  );
}

function Lift({ name, onKind: kind, onName: fullName }: HoldFragment) {
  return (
    <ChangeDialog
      title={`Lift the hold ${name} on ${fullName}`}
      label="Lift"
      look="quiet danger"
      submit="Lift"
      done="The hold is lifted"
      confirm={name}
      change={() => request(LiftHoldMutation, { on: inputOf({ kind, fullName }), name })}
    >
      <p>What it kept can then be deleted for good, also by scheduled runs and waiting erasures.</p>
    </ChangeDialog>
  );
}
