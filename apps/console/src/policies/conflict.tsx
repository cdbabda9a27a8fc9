import { useEffect } from 'react';
import { cache } from '../api/cache';
import { PoliciesQuery, type PolicyFieldsFragment } from '../api/generated';
import { Callout } from '../ui/states';
import { Changes } from './changes';
import { fieldsOf, type Fields } from './fields';

/** The remedy for EDIT_CONFLICT: it fetches the version that the edit has run into. */
export function Reload({
  query = PoliciesQuery,
  children = 'Loading the new version…',
}: {
  query?: string;
  children?: string;
}) {
  useEffect(() => void cache.invalidateQueries({ queryKey: [query] }), [query]);
  return children;
}

interface ConflictProps {
  base: PolicyFieldsFragment;
  mine: Fields;
  theirs: PolicyFieldsFragment;
  carryOver(): void;
  close(): void;
}

// Not a button, which the next key of someone who is still typing would press.
const focus = (element: HTMLElement | null) => element?.focus();

export function Conflict({ base, mine, theirs, carryOver, close }: ConflictProps) {
  return (
    <div ref={focus} className="stack brought" tabIndex={-1}>
      <Callout tone="danger">
        This policy has changed since you opened it, so your edit is not saved. Carry it over to the new
        version, and review it again. Where you both changed a field, yours is kept.
      </Callout>
      <Changes label="Their changes" policy={base} fields={fieldsOf(theirs)} />
      <Changes label="Your changes" policy={base} fields={mine} />
      <div className="buttons">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button type="button" className="primary" onClick={carryOver}>
          Carry my changes over
        </button>
      </div>
    </div>
  );
}
