import type { MissingFragment } from '../api/generated';

/** What a grant still needs, and who can mend that. */
export function MissingList({ missing }: { missing: readonly MissingFragment[] }) {
  return (
    <ul className="lines" aria-label="Missing privileges">
      {missing.map((each) => (
        <li key={JSON.stringify(each)}>
          {each.principal} {each.denied ? 'is denied' : 'lacks'} <strong>{each.privilege}</strong> on{' '}
          {each.on.fullName}. {remedyFor(each)}
        </li>
      ))}
    </ul>
  );
}

function remedyFor({ denied, mayGrant, owner }: MissingFragment): string {
  if (denied) return 'No grant helps until the deny is revoked.';
  return mayGrant ? '' : `Its owner${owner ? ` (${owner})` : ''} or an admin can grant that.`;
}
