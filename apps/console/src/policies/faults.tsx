import type { ReactNode } from 'react';
import { request } from '../api/client';
import { RebindColumnMutation, SecurableQuery, type PolicyFaultFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { manages } from '../explore/subject';
import { inputOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Field } from '../ui/form';
import { Callout } from '../ui/states';
import { ObjectLink } from '../ui/values';
import { columnPath } from './draft';
import { keyOf, type PolicyRef } from './policy-ref';

export type Fault = PolicyFaultFragment;

const REMEDIES: Partial<Record<string, string>> = {
  POLICY_UNBOUND: 'Edit the policy to fit the table, give the table what it lacks, or drop the policy.',
  POLICY_MATCHES_NOTHING: 'Tag what it should cover, or edit its tags.',
  UNKNOWN_GROUP: 'Create the group, or edit the policy and have its names looked up again.',
  MASK_CONFLICT: 'Edit or drop one of the masks.',
  MASK_UNFIT: "Edit the mask to give the column's type.",
  MASK_READS_MASKED_COLUMN: 'Edit the mask to read only its own column.',
};

export function faultsOf(policy: PolicyRef, faults: readonly Fault[]): Fault[] {
  return faults.filter(({ faultyPolicies }) => faultyPolicies?.some((each) => keyOf(each) === keyOf(policy)));
}

/** What is wrong with a policy, and how to mend it. */
export function FaultNote({ policy, fault }: { policy: PolicyRef & { propagated: boolean }; fault: Fault }) {
  const { kind, object, message, unbound } = fault;
  if (!unbound)
    return (
      <Callout tone="warning">
        {message} {REMEDIES[kind]}
      </Callout>
    );
  return (
    <Callout tone="danger">
      <p>
        <strong>{policy.name}</strong> is broken, so reads of <ObjectLink to={object} /> are refused:{' '}
        {unbound.reason}.{' '}
        {unbound.lostColumn
          ? 'If an engine renamed the column, rebind it. Otherwise edit or drop the policy.'
          : REMEDIES[kind]}
      </p>
      {unbound.lostColumn && (
        <ForStewardOf policy={policy}>
          <Rebind table={object.fullName} {...unbound.lostColumn} />
          {policy.propagated && <p>That needs MANAGE on the table that the policy was propagated from.</p>}
        </ForStewardOf>
      )}
    </Callout>
  );
}

/** Managing a table is not enough to change a policy that it inherits. */
function ForStewardOf({ policy: { on }, children }: { policy: PolicyRef; children: ReactNode }) {
  const { data, isPending } = useOperation(SecurableQuery, { on: inputOf(on) });
  if (isPending) return null;
  if (data?.securable && manages(data.securable)) return children;
  return <p>That needs MANAGE on {on.fullName}, where the policy is set.</p>;
}

export function Rebind({
  table,
  name,
  likelyName,
}: {
  table: string;
  name: string;
  likelyName: string | null;
}) {
  return (
    <ChangeDialog
      title={`Rebind ${name} of ${table}`}
      label="Rebind column"
      submit="Rebind"
      done="The column is rebound"
      confirm={name}
      change={(form) =>
        request(RebindColumnMutation, { table, column: name, to: columnPath(form.text('to')) })
      }
    >
      <p>
        The new column gets the tags and masks of <code>{name}</code>, and filters read it instead. This
        cannot be undone.
      </p>
      <Field
        label="New name"
        name="to"
        defaultValue={likelyName ?? ''}
        hint={
          likelyName ? 'This is a guess from the schema. Check that it holds the same values.' : undefined
        }
        required
      />
    </ChangeDialog>
  );
}
