import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { requireManage, roleOf, tableNamed, type PolicyInfo } from '#lib/catalog';
import { Authorizer, loadWorldAround, LogMirror, SecurableStore } from '#lib/catalog/internal';
import { hasCode } from '#lib/errors';
import { describe, simplifyPredicate, TRUE } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import {
  describeGround,
  describeMask,
  explainPrivilege,
  findingsOn,
  type Access,
  type Decision,
  type Ground,
  type PolicyPart,
  type Privilege,
  type Securable,
  type Subject,
} from '#lib/policy';
import { Readings, ReadPaths, type World } from '#lib/policy-files';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { knowledgeOf } from './access-knowledge.js';
import { AccessPaths, type PathInfo } from './access-paths.js';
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
  /** By any of `paths`. */
  readonly allowed: boolean;
  readonly paths: readonly PathInfo[];
  readonly restricted: boolean;
  /** Why reads are refused although the privileges may be there. */
  readonly obstacles: readonly string[];
  /** Those that reading the object itself needs. */
  readonly privileges: readonly PrivilegeExplanation[];
  /** These three are for stewards, and null for anyone else. */
  readonly policies: readonly PolicyExplanation[] | null;
  readonly masks: readonly MaskExplanation[] | null;
  readonly predicate: string | null;
}

const ACTION = 'EXPLAIN ACCESS';
const OR_VIEW = { orView: true };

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

/** Undefined where a policy does not bind. */
function decisionOf(world: World, tableId: string, reader: Subject, now: Date): Decision | undefined {
  try {
    return new Readings(world, now).decide(tableId, reader);
  } catch (error) {
    if (hasCode(error, 'POLICY_UNBOUND')) return undefined;
    throw error;
  }
}

function unboundPolicies(world: World, tableId: string, forSteward: boolean): string[] {
  const messages = forSteward
    ? findingsOn(world.table(tableId))
        .filter(({ kind }) => kind === 'POLICY_UNBOUND')
        .map(({ message }) => message)
    : [];
  return messages.length > 0 ? messages : ['A policy does not bind, so reads are refused.'];
}

/** What stops a reader of the object itself, besides its privileges and the policies. It names no other object. */
function obstaclesTo(world: World, access: Access, isBound: boolean): string[] {
  const { subject, securable } = access;
  const { name } = subject;
  if (!subject.active) return [`${name} is disabled.`];
  if (subject.kind === 'RECIPIENT') return [`${name} is a recipient, which reads only through shares.`];
  if (securable.kind === 'TABLE') {
    const sources = world.withSources(securable.id).slice(1);
    return sources.every((id) => world.access(subject, world.object(id)).can('SELECT'))
      ? []
      : [`The table borrows files from one that ${name} may not read.`];
  }
  if (!world.givesRows(securable.id))
    return ['Weir cannot run the view: it is for engines, or rests on something that was dropped.'];
  return access.can('SELECT') && isBound
    ? [`The view needs something that its owner may not read, or that has changed or is kept from ${name}.`]
    : [];
}

/** Says why a principal can or cannot read a table or a view. Anyone may ask about themselves, and stewards about anyone. */
@Injectable()
export class AccessExplainer {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly mirror: LogMirror,
  ) {}

  async explain(caller: Caller, name: Name, principal?: string): Promise<AccessExplanation> {
    const target = tableNamed(name);
    const seen = await this.gatekeeper.read(caller, ACTION, (subject) =>
      this.authorizer.see(subject, target, OR_VIEW),
    );
    if (seen.securable.kind === 'TABLE') await this.mirror.refreshIfReadable(caller, ACTION, target);
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const asker = await this.authorizer.see(subject, target, OR_VIEW);
      const forOther = principal !== undefined && principal.toLowerCase() !== subject.name.toLowerCase();
      if (forOther) requireManage(asker, "to explain another principal's access");
      const { id: readerId } = forOther ? await this.directory.require(principal) : subject;
      const world = await loadWorldAround(this.database, asker.securable.id);
      const knows = await knowledgeOf(subject, world, this.securables, this.authorizer);

      const [object, person, now] = [
        world.object(asker.securable.id),
        world.roster.get(readerId)!,
        new Date(),
      ];
      const reader = world.roster.subject(person);
      const access = world.access(reader, object);
      const paths = new AccessPaths(world, object, new ReadPaths(world, [person], now), knows);
      const direct = paths.all.find((path) => path.object === object && !path.share);
      const tables = world
        .tablesBehind(object.id)
        .map((id) => ({ id, decision: decisionOf(world, id, reader, now) }));
      const bound = tables.flatMap(({ id, decision }) => (decision ? { id, decision } : []));
      const isBound = world.givesRows(object.id) && bound.length === tables.length;
      const forSteward = asker.manages && tables.every(({ id }) => knows.manages(id));
      const obstacles = [
        ...(direct ? [] : obstaclesTo(world, access, isBound)),
        ...new Set(
          tables.flatMap(({ id, decision }) => (decision ? [] : unboundPolicies(world, id, forSteward))),
        ),
      ];
      const shown = forSteward && isBound ? bound : undefined;
      const masksOf = ({ id, decision }: (typeof bound)[number]): MaskExplanation[] => {
        const prefix = tables.length > 1 ? `${world.object(id).fullName}.` : '';
        return decision.masks.map(explainMask).map((mask) => ({ ...mask, column: prefix + mask.column }));
      };
      const predicateOf = (): string =>
        direct
          ? paths.predicateOf(direct)
          : paths.byTable(bound, ({ decision }) => describe(decision.predicate)) || describe(TRUE);
      const infos = paths.all.map((path) => paths.infoOf(path));
      return {
        table: object.fullName,
        principal: reader.name,
        allowed: infos.length > 0,
        paths: [...new Map(infos.map((info) => [JSON.stringify(info), info])).values()],
        restricted: !isBound || bound.some(({ decision }) => decision.restricted),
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
        policies: shown?.flatMap(({ decision }) => decision.parts.map(explainPart)) ?? null,
        masks: shown?.flatMap(masksOf) ?? null,
        predicate: shown ? predicateOf() : null,
      };
    });
  }
}
