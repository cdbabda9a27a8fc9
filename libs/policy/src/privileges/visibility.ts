import { containersOf, type SecurableKind } from '../securable.js';
import { privilegesOn, type Privilege } from './privilege.js';

/** Boolean operations over some representation of truth: plain Booleans, or SQL text. */
export interface Logic<Truth> {
  holds(privilege: Privilege, on: SecurableKind): Truth;
  all(parts: Truth[]): Truth;
  any(parts: Truth[]): Truth;
}

/** When a principal may know that a securable exists. */
export function visibility<Truth>(kind: SecurableKind, { holds, all, any }: Logic<Truth>): Truth {
  if (kind === 'METASTORE' || kind === 'TAG') return all([]);
  const privileges = privilegesOn(kind);
  const suffices = (privilege: Privilege): boolean => privilege === 'MANAGE' || privilege === 'BROWSE';
  const held = (list: Privilege[]): Truth => any(list.map((privilege) => holds(privilege, kind)));
  return any([
    held(privileges.filter(suffices)),
    all([
      ...containersOf(kind).map((container) => holds(`USE ${container}`, container)),
      held(privileges.filter((privilege) => !suffices(privilege))),
    ]),
  ]);
}
