import { didYouMean, WeirError } from '#lib/errors';
import { containersOf, type SecurableKind } from '../securable.js';
import { equivalentOfPrivilege, EXTERNAL_USE_SCHEMA } from './databricks-privileges.js';

interface PrivilegeTraits {
  /** The kinds of securable on which holding it allows something. */
  readonly on: readonly SecurableKind[];
  /** Gives access to data, so a DENY takes it from an owner too. */
  readonly data?: true;
  /** Must be named: ALL PRIVILEGES leaves it out. */
  readonly byNameOnly?: true;
}

const NAMESPACE = ['CATALOG', 'SCHEMA', 'TABLE', 'VIEW', 'VOLUME', 'FUNCTION'] as const;

const TRAITS = {
  'USE CATALOG': { on: ['CATALOG'], data: true },
  'USE SCHEMA': { on: ['SCHEMA'], data: true },
  BROWSE: { on: [...NAMESPACE, 'EXTERNAL LOCATION'] },
  SELECT: { on: ['TABLE', 'VIEW', 'SHARE'], data: true },
  MODIFY: { on: ['TABLE'], data: true },
  'READ VOLUME': { on: ['VOLUME'], data: true },
  'WRITE VOLUME': { on: ['VOLUME'], data: true },
  EXECUTE: { on: ['FUNCTION'], data: true },
  'READ FILES': { on: ['EXTERNAL LOCATION'], data: true },
  'WRITE FILES': { on: ['EXTERNAL LOCATION'], data: true },
  'APPLY TAG': { on: NAMESPACE },
  'CREATE CATALOG': { on: ['METASTORE'] },
  'CREATE SCHEMA': { on: ['CATALOG'] },
  'CREATE TABLE': { on: ['SCHEMA'] },
  'CREATE VOLUME': { on: ['SCHEMA'] },
  'CREATE FUNCTION': { on: ['SCHEMA'] },
  'CREATE TAG': { on: ['METASTORE'] },
  'CREATE SHARE': { on: ['METASTORE'] },
  'CREATE STORAGE CREDENTIAL': { on: ['METASTORE'] },
  'CREATE EXTERNAL LOCATION': { on: ['METASTORE', 'STORAGE CREDENTIAL'] },
  'CREATE EXTERNAL TABLE': { on: ['EXTERNAL LOCATION'] },
  'CREATE EXTERNAL VOLUME': { on: ['EXTERNAL LOCATION'] },
  MANAGE: { on: [...NAMESPACE, 'STORAGE CREDENTIAL', 'EXTERNAL LOCATION', 'TAG', 'SHARE'], byNameOnly: true },
  'READ AUDIT': { on: ['METASTORE', ...NAMESPACE], byNameOnly: true },
  'PLAN SCANS': { on: ['METASTORE'], byNameOnly: true },
} as const satisfies Record<string, PrivilegeTraits>;

export type Privilege = keyof typeof TRAITS;
export type GrantedPrivilege = Privilege | 'ALL PRIVILEGES' | typeof EXTERNAL_USE_SCHEMA;

export const PRIVILEGES = Object.keys(TRAITS) as readonly Privilege[];

export interface Grant {
  readonly securableId: string;
  readonly principalId: string;
  readonly privilege: GrantedPrivilege;
  readonly effect: 'ALLOW' | 'DENY';
}

export function traitsOf(privilege: Privilege): PrivilegeTraits {
  return TRAITS[privilege];
}

const BY_KIND = new Map<SecurableKind, Privilege[]>();
for (const privilege of PRIVILEGES)
  for (const kind of traitsOf(privilege).on) BY_KIND.set(kind, [...(BY_KIND.get(kind) ?? []), privilege]);

export function privilegesOn(kind: SecurableKind): readonly Privilege[] {
  return BY_KIND.get(kind) ?? [];
}

/** The names under which a grant or a deny covers the privilege. */
export function namesCovering(privilege: Privilege): GrantedPrivilege[] {
  return traitsOf(privilege).byNameOnly ? [privilege] : [privilege, 'ALL PRIVILEGES'];
}

export function grantableOn(kind: SecurableKind): Privilege[] {
  const inherits = (holder: SecurableKind): boolean => containersOf(holder).some((above) => above === kind);
  return PRIVILEGES.filter((privilege) => traitsOf(privilege).on.some((on) => on === kind || inherits(on)));
}

/** Reads a privilege as users spell it, such as `use_catalog`, and checks that it can be granted there. */
export function parsePrivilege(text: string, kind: SecurableKind): GrantedPrivilege {
  const name = text
    .trim()
    .toUpperCase()
    .replaceAll(/[\s_]+/g, ' ');
  if (name === 'ALL' || name === 'ALL PRIVILEGES') return 'ALL PRIVILEGES';
  if (name === 'USAGE' || name === EXTERNAL_USE_SCHEMA) {
    if (kind === 'CATALOG' || kind === 'SCHEMA') return name === 'USAGE' ? `USE ${kind}` : name;
    throw new WeirError('INVALID_ARGUMENT', `${name} cannot be granted ON ${kind}`, {
      suggestion: 'It goes on a catalog or a schema.',
    });
  }
  const grantable = grantableOn(kind);
  const privilege = grantable.find((candidate) => candidate === name);
  if (privilege) return privilege;
  const choices = `Choose from ${grantable.join(', ')}.`;
  throw Object.hasOwn(TRAITS, name)
    ? new WeirError('INVALID_ARGUMENT', `${name} cannot be granted ON ${kind}`, { suggestion: choices })
    : new WeirError('INVALID_ARGUMENT', `${name} is not a privilege`, {
        suggestion: equivalentOfPrivilege(name) ?? didYouMean(name, grantable) ?? choices,
      });
}
