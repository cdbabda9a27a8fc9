import { useContext, useEffect, useRef, type ReactNode } from 'react';
import { session } from '../session/session';
import { Modal } from './dialog';
import { DialogGuardContext, useGuardedResult } from './dialog-guard';
import { createStore, useStore } from './store';

/** Results whose dialog has gone, with its page or its row, before the user had closed it. */
const stranded = createStore<readonly { title: string; content: ReactNode }[]>([]);

session.subscribe(() => stranded.set([]));

/** Gives a function to call with a result that is shown only once, so that it outlives its dialog. */
export function useRescue(title: string): (content: ReactNode) => void {
  const guard = useContext(DialogGuardContext);
  const { current: state } = useRef({ session: session.get(), isGone: false, onGone: () => {} });
  useEffect(
    () => () => {
      state.isGone = true;
      state.onGone();
    },
    [state],
  );
  return (content) => {
    const { href } = location;
    state.onGone = () => {
      // Whoever has seen the result and moves to another page is done with it.
      if (session.get() === state.session && !guard?.isClosed && location.href === href)
        stranded.set([...stranded.get(), { title, content }]);
    };
    if (state.isGone) state.onGone();
  };
}

export function StrandedResults() {
  const [first, ...others] = useStore(stranded);
  if (!first) return null;
  return (
    <Modal key={others.length} title={first.title} wide={false} onClose={() => stranded.set(others)}>
      {(close) => <OneTimeResult close={close}>{first.content}</OneTimeResult>}
    </Modal>
  );
}

export function OneTimeResult({ children, close }: { children: ReactNode; close(): void }) {
  useGuardedResult();
  return (
    <div className="stack">
      {children}
      <div className="buttons">
        <button className="primary" autoFocus onClick={close}>
          Done
        </button>
      </div>
    </div>
  );
}
