import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useId } from 'react';
import { ErrorNote } from '../ui/error-note';
import { useStore } from '../ui/store';
import { ANSWERS, beginAttempt, finishAttempt, type Attempt } from './oidc';
import { awaitedSignIn } from './renewal';
import { session, type Credentials } from './session';

/** Where a token cannot be refreshed, the user signs in in another tab, and this page stays as it is. */
export function SignInAgain() {
  const resume = useStore(awaitedSignIn);
  return resume && <Prompt resume={resume} />;
}

function Prompt({ resume }: { resume(next: Credentials): void }) {
  const id = useId();
  const start = useQuery({
    queryKey: ['attempt', id],
    queryFn: () => beginAttempt(),
    staleTime: 'static',
    gcTime: 0,
  });
  const { mutate, error } = useMutation({
    mutationFn: ([attempt, answer]: [Attempt, URLSearchParams]) => finishAttempt(attempt, answer),
  });
  const attempt = start.data;
  useEffect(() => {
    const channel = new BroadcastChannel(ANSWERS);
    channel.addEventListener('message', ({ data }: MessageEvent<string>) => {
      const answer = new URLSearchParams(data);
      if (answer.get('state') === attempt?.state)
        mutate([attempt, answer], { onSuccess: (next) => resume(next) });
    });
    return () => channel.close();
  }, [attempt, mutate, resume]);
  return (
    <dialog ref={show} aria-labelledby={id} onClose={({ currentTarget }) => show(currentTarget)}>
      <h2 id={id}>Your sign-in has expired</h2>
      <div className="stack">
        <p>Sign in again in a new tab. This page then goes on where it was, with all that you entered.</p>
        <ErrorNote error={error ?? start.error} />
        <div className="buttons">
          <button onClick={() => session.end()}>Sign out</button>
          <button
            className="primary"
            disabled={start.isFetching}
            onClick={() => (attempt ? open(attempt.address, '_blank', 'noopener') : start.refetch())}
          >
            {start.error ? 'Try again' : 'Sign in again'}
          </button>
        </div>
      </div>
    </dialog>
  );
}

function show(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}
