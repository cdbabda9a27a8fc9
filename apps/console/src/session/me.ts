import { createContext, useContext } from 'react';
import type { MeQuery } from '../api/generated';

/** It only chooses what to offer. The server decides what is allowed. */
export interface Me {
  readonly name: string;
  readonly isAdmin: boolean;
}

export const MeContext = createContext<Me>({ name: '', isAdmin: false });

export function meOf({ me, admins }: MeQuery): Me {
  // Only an admin is told a group's members.
  return { name: me.name, isAdmin: Boolean(admins?.members) };
}

export function useMe(): Me {
  return useContext(MeContext);
}
