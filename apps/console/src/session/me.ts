import { createContext, useContext } from 'react';
import type { MeQuery } from '../api/generated';

/** It only chooses what to offer. The server decides what is allowed. */
export interface Me {
  readonly name: string;
  readonly isAdmin: boolean;
  /** Those held on the metastore. */
  readonly privileges: readonly string[];
}

export const MeContext = createContext<Me>({ name: '', isAdmin: false, privileges: [] });

export function meOf({ me, admins, metastore }: MeQuery): Me {
  // Only an admin is told a group's members.
  return { name: me.name, isAdmin: Boolean(admins?.members), privileges: metastore.privileges };
}

export function useMe(): Me {
  return useContext(MeContext);
}
