import { Link } from 'wouter';
import { ReviewDialog } from '../access/review';
import type { PolicyFieldsFragment, PreviewLimitFieldsFragment } from '../api/generated';
import { useMe } from '../session/me';
import { inputOf } from '../shell/address';
import { inWords } from '../ui/format';
import { Callout } from '../ui/states';
import { Changes } from './changes';
import { Reload } from './conflict';
import { draftOf } from './draft';
import { fieldsOf } from './fields';
import { addressOfPolicy, keyOf, type PolicyRef } from './policy-ref';

export type Limit = PreviewLimitFieldsFragment;

interface LimitProps {
  limit: Limit;
  principal: string;
  /** The table's. */
  policies: readonly PolicyFieldsFragment[];
  onChanged(): void;
}

/** Which of the steward's own policies keeps the preview from being what the principal gets, and the remedy. */
export function LimitNote({ limit, principal, policies, onChanged }: LimitProps) {
  const effect = {
    NO_ROWS: `You see none of the rows of ${principal}`,
    FEWER_ROWS: `You may not see all the rows of ${principal}`,
    MASKED_COLUMNS: `You do not see ${limit.columns.join(', ')} as ${principal} does`,
  }[limit.effect];
  const managed = new Set(limit.managed.map(keyOf));
  const editable = policies.filter((policy) => managed.has(keyOf(policy)) && !policy.propagated);
  return (
    <Callout tone="warning">
      <p>
        {effect}, because you yourself are under
        {limit.policies.map((policy, index) => (
          <span key={keyOf(policy)}>
            {index > 0 && ' and'} the <Label policy={policy} isManaged={managed.has(keyOf(policy))} />
          </span>
        ))}
        .
        {editable.length === 0 &&
          ' Ask whoever manages it where it was set to add you, or a group of yours, to Except.'}
      </p>
      <div className="row">
        {editable.map((policy) => (
          <ExceptMe key={keyOf(policy)} policy={policy} onSaved={onChanged} />
        ))}
      </div>
    </Callout>
  );
}

function Label({ policy, isManaged }: { policy: PolicyRef; isManaged: boolean }) {
  return (
    <>
      {inWords(policy.kind).toLowerCase()}{' '}
      {isManaged ? <Link href={addressOfPolicy(policy)}>{policy.name}</Link> : policy.name} on{' '}
      {policy.on.fullName}
    </>
  );
}

function ExceptMe({ policy, onSaved }: { policy: PolicyFieldsFragment; onSaved(): void }) {
  const { name } = useMe();
  const fields = { ...fieldsOf(policy), except: [...policy.except, name] };
  return (
    <ReviewDialog
      title={`Except ${name} from ${policy.name}`}
      label={`Except me from ${policy.name}`}
      managedBy={policy.source}
      propose={() => draftOf(policy.kind, inputOf(policy.on), fields, policy)}
      extras={() => ({ comment: policy.comment ?? undefined })}
      onSaved={onSaved}
      remedies={{ EDIT_CONFLICT: <Reload>Cancel, and start again from the new version.</Reload> }}
    >
      <p>The policy will no longer bind you, in previews or in any other read.</p>
      <Changes label="Your changes" policy={policy} fields={fields} />
    </ReviewDialog>
  );
}
