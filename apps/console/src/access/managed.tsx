import type { SourceFragment } from '../api/generated';
import { Callout } from '../ui/states';
import { Time } from '../ui/values';

const SHORT_COMMIT = 10;

export function ManagedNote({ source }: { source: SourceFragment | null | undefined }) {
  if (!source) return null;
  return (
    <Callout>
      Managed by the policy files <Origin source={source} />, which {source.appliedBy} applied on{' '}
      <Time at={source.appliedAt} />. The next apply may undo a change made here.
    </Callout>
  );
}

export function Origin({ source: { folder, commit, author } }: { source: SourceFragment }) {
  return (
    <>
      <strong>{folder}</strong>
      {commit && (
        <>
          {' '}
          at commit <code title={commit}>{commit.slice(0, SHORT_COMMIT)}</code>
        </>
      )}
      {author && ` by ${author}`}
    </>
  );
}
