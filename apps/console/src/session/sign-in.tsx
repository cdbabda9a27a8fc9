import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { getPublic } from '../api/http';
import logo from '../shell/logo.svg';
import { Field, onSubmit } from '../ui/form';
import { Callout, Loading } from '../ui/states';
import { leaveForProvider, returnFromProvider } from './oidc';
import { session } from './session';

// The demo's link fills the field in. It signs nobody in, or any link could swap one's identity.
let offeredToken = new URLSearchParams(location.hash.slice(1)).get('token') ?? '';
if (offeredToken) history.replaceState(null, '', location.pathname + location.search);

export function SignIn({ ending }: { ending: string | undefined }) {
  const methods = useQuery({
    queryKey: ['sign-in'],
    queryFn: () => getPublic<{ oidc: boolean }>('/console/sign-in/methods'),
  });
  const leave = useMutation({ mutationFn: leaveForProvider });
  const problem = leave.error?.message ?? ending;
  const offersOidc = methods.data?.oidc;
  return (
    <Doorway>
      {problem && <Callout tone="danger">{problem}</Callout>}
      {offersOidc && (
        <>
          <button className="primary" disabled={leave.isPending} onClick={() => leave.mutate()}>
            Continue with single sign-on
          </button>
          <p className="divider">or</p>
        </>
      )}
      <form
        className="stack"
        onSubmit={onSubmit((form) => {
          offeredToken = '';
          session.begin({ token: form.text('token') });
        })}
      >
        <Field
          label="Token"
          name="token"
          type="password"
          defaultValue={offeredToken}
          pattern="\s*[!-~]+\s*"
          hint="The first admin's is in admin.token, in the data directory."
          required
          autoFocus
        />
        <button className={offersOidc ? '' : 'primary'}>Sign in</button>
      </form>
    </Doorway>
  );
}

export function Callback() {
  const { data, error } = useQuery({ queryKey: ['callback'], queryFn: () => returnFromProvider() });
  useEffect(() => {
    if (data === null) close();
    if (!data) return;
    session.keep(data.credentials);
    location.replace(data.returnTo);
  }, [data]);
  return (
    <Doorway>
      {data === null && <Callout>Close this tab, and go on in the one that you came from.</Callout>}
      {error ? <Callout tone="danger">{error.message}</Callout> : data !== null && <Loading />}
      {error && <a href="/">Start again</a>}
    </Doorway>
  );
}

function Doorway({ children }: { children: ReactNode }) {
  return (
    <main className="doorway">
      <title>Sign in · Weir</title>
      <div className="card stack">
        <img src={logo} alt="" width={40} height={40} />
        <div>
          <h1>Sign in to Weir</h1>
          <p className="muted">The console for data stewards.</p>
        </div>
        {children}
      </div>
    </main>
  );
}
