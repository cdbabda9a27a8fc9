import { createContext, useContext, useLayoutEffect } from 'react';

/** What closing a dialog would lose. Its content writes here, and the dialog reads before it closes. */
export interface DialogGuard {
  /** How many changes are under way. Their outcome must be seen, so the dialog stays open. */
  changes: number;
  holds: 'nothing' | 'typing' | 'result';
  /** The user, or the form at its end, has closed it. */
  isClosed: boolean;
}

export const DialogGuardContext = createContext<DialogGuard | null>(null);

/** Once there is a result that is not shown again, the dialog asks before Escape closes it. */
export function useGuardedResult(): void {
  const guard = useContext(DialogGuardContext);
  useLayoutEffect(() => {
    if (guard) guard.holds = 'result';
  }, [guard]);
}
