import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  Authorizer,
  decideFromCatalog,
  LogMirror,
  requireManage,
  roleOf,
  tableNamed,
  TableStore,
  type PolicyInfo,
  type RegisteredTable,
} from '#lib/catalog';
import { describe, simplifyPredicate } from '#lib/expr';
import { Directory, Gatekeeper } from '#lib/identity';
import {
  describeGround,
  describeMask,
  explainPrivilege,
  findingsOn,
  type Ground,
  type PolicyPart,
  type Privilege,
  type Securable,
} from '#lib/policy';
import type { Name } from '#lib/sql';
import { Admission } from '../deciding/admission.js';
import { explainMask, type MaskExplanation } from './mask-explanation.js';

type Named = Pick<Securable, 'kind' | 'fullName'>;

export interface PrivilegeExplanation {
  readonly privilege: Privilege;
  readonly on: Named;
  readonly held: boolean;
  readonly grounds: readonly (Omit<Ground, 'on'> & { readonly on: Named; readonly text: string })[];
}

export interface PolicyExplanation extends Pick<PolicyInfo, 'kind' | 'name' | 'on' | 'role'> {
  readonly excepted: boolean;
  /** A filter as it is for this principal, or the mask. Null where the principal is excepted. */
  readonly effect: string | null;
}

export interface AccessExplanation {
  readonly table: string;
  readonly principal: string;
  readonly allowed: boolean;
  readonly restricted: boolean;
  /** Why reads are refused although the privileges may be there. */
  readonly obstacles: readonly string[];
  readonly privileges: readonly PrivilegeExplanation[];
  /** These three are for stewards, and null for anyone else. */
  readonly policies: readonly PolicyExplanation[] | null;
  readonly masks: readonly MaskExplanation[] | null;
  readonly predicate: string | null;
}

const ACTION = 'EXPLAIN ACCESS';

const named = ({ kind, fullName }: Named): Named => ({ kind, fullName });

function explainPart({ policy, excepted, predicate }: PolicyPart): PolicyExplanation {
  const effect =
    policy.kind === 'COLUMN MASK'
      ? describeMask(policy.mask)
      : predicate && describe(simplifyPredicate(predicate));
  return {
    kind: policy.kind,
    name: policy.name,
    on: named(policy.on),
    role: roleOf(policy),
    excepted,
    effect: (!excepted && effect) || null,
  };
}

function unboundPolicies(table: RegisteredTable, forSteward: boolean): string[] {
  const messages = forSteward
    ? findingsOn(table)
        .filter(({ kind }) => kind === 'POLICY_UNBOUND')
        .map(({ message }) => message)
    : [];
  return messages.length > 0 ? messages : ['A policy does not bind, so reads are refused.'];
}

/** Says why a principal can or cannot read a table. Anyone may ask about themselves, and stewards about anyone. */
@Injectable()
export class AccessExplainer {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly admission: Admission,
  ) {}

  async explain(caller: Caller, name: Name, principal?: string): Promise<AccessExplanation> {
    await this.mirror.refreshIfReadable(caller, ACTION, tableNamed(name));
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const asker = await this.authorizer.see(subject, tableNamed(name));
      const forOther = principal !== undefined && principal.toLowerCase() !== subject.name.toLowerCase();
      if (forOther) requireManage(asker, "to explain another principal's access");
      const reader = forOther
        ? await this.directory.subject((await this.directory.require(principal)).id)
        : subject;
      const access = await this.authorizer.accessTo(reader, asker.securable);
      const table = await this.tables.get(asker.securable);
      const decision = decideFromCatalog(reader, table);
      const obstacles = [
        ...(reader.active ? [] : [`${reader.name} is disabled.`]),
        ...((await this.admission.readsSources(access, table))
          ? []
          : [`The table borrows files from one that ${reader.name} may not read.`]),
        ...(decision ? [] : unboundPolicies(table, asker.manages)),
      ];
      const shown = asker.manages ? decision : undefined;
      return {
        table: table.securable.fullName,
        principal: reader.name,
        allowed: access.can('SELECT') && obstacles.length === 0,
        restricted: decision?.restricted ?? true,
        obstacles,
        privileges: explainPrivilege(access, 'SELECT').map(({ privilege, on, held, grounds }) => ({
          privilege,
          on: named(on),
          held,
          grounds: grounds.map((ground) => ({
            ...ground,
            on: named(ground.on),
            text: describeGround(ground),
          })),
        })),
        policies: shown?.parts.map(explainPart) ?? null,
        masks: shown?.masks.map(explainMask) ?? null,
        predicate: shown ? describe(shown.predicate) : null,
      };
    });
  }
}
