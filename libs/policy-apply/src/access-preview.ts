import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  Functions,
  Grants,
  Namespace,
  Ownership,
  Policies,
  Prerequisites,
  Tags,
  type FilterCreation,
  type FunctionCreation,
  type GrantChange,
  type MaskCreation,
  type MissingPrivilege,
  type PolicyName,
  type TagChange,
} from '#lib/catalog';
import { loadLists, loadWorld } from '#lib/catalog/internal';
import { Gatekeeper, Principals } from '#lib/identity';
import type { Subject } from '#lib/policy';
import {
  clearanceOf,
  compareAccess,
  editsOfStates,
  World,
  type AccessChange,
  type State,
} from '#lib/policy-files';
import { Shares, type TableSharing } from '#lib/sharing';
import type { Name, Target } from '#lib/sql';
import { AccessRequests } from '#lib/stewardship';
import { Database } from '#lib/store/internal';
import { FROM_CATALOG } from './step-runner.js';
import { tried } from './trial.js';
import { uncomparedIn } from './uncompared.js';

const ACTION = 'PREVIEW ACCESS';

export type ProposedChange =
  | { readonly grants: GrantChange; readonly withUse?: boolean | undefined }
  | {
      readonly members: {
        readonly group: string;
        readonly add: readonly string[];
        readonly remove: readonly string[];
      };
    }
  | { readonly approval: string }
  | { readonly tags: TagChange }
  | { readonly policy: FilterCreation | MaskCreation }
  | { readonly function: FunctionCreation }
  | { readonly dropPolicy: PolicyName }
  | { readonly owner: { readonly on: Target; readonly owner: string } }
  | {
      readonly attributes: {
        readonly principal: string;
        readonly set: ReadonlyMap<string, string>;
        readonly unset: readonly string[];
      };
    }
  | { readonly active: { readonly principal: string; readonly active: boolean } }
  | { readonly renamePrincipal: { readonly principal: string; readonly to: string } }
  | { readonly reassignOwned: { readonly owner: string; readonly to: string } }
  | { readonly dropPrincipal: string }
  | { readonly shareTable: TableSharing & { readonly share: Name } }
  | { readonly unshareTable: { readonly share: Name; readonly table: Name } };

type List = Exclude<keyof State, 'revision'>;

export interface Preview {
  readonly widens: boolean;
  readonly access: readonly AccessChange[];
  /** Those that making the change would give. */
  readonly warnings: readonly string[];
  /** For a grant, the USE privileges that would still be lacking. */
  readonly missing: readonly MissingPrivilege[];
  /** Those granted, denied or revoked whose effect `access` does not show in full. */
  readonly uncompared: readonly string[];
}

/** Who would gain and lose from one change. It is really made and rolled back, so it is refused where saving it would be. */
@Injectable()
export class AccessPreview {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly principals: Principals,
    private readonly grants: Grants,
    private readonly prerequisites: Prerequisites,
    private readonly ownership: Ownership,
    private readonly tags: Tags,
    private readonly policies: Policies,
    private readonly functions: Functions,
    private readonly namespace: Namespace,
    private readonly shares: Shares,
    private readonly requests: AccessRequests,
  ) {}

  async of(caller: Caller, change: ProposedChange): Promise<Preview> {
    const known = await this.gatekeeper.read(caller, ACTION, () => loadWorld(this.database));
    const [subject, before, after, warnings, missing] = await tried<
      [Subject, World, World, string[], MissingPrivilege[]]
    >((rollBack) =>
      this.gatekeeper.change(caller, ACTION, async (viewer) => {
        const world =
          this.database.revision === known.state.revision + 1 ? known : await loadWorld(this.database);
        const [lists, warned] = await this.make(caller, change);
        return rollBack([
          viewer,
          world,
          new World({ ...world.state, ...(await loadLists(this.database, lists)) }),
          warned,
          'grants' in change && change.grants.change === 'GRANT'
            ? await this.prerequisites.missingFor(caller, change.grants)
            : [],
        ]);
      }),
    );
    const edits = editsOfStates(before.state, after.state);
    const access = await compareAccess({ before, after, edits, ...clearanceOf(subject, before) });
    const uncompared = 'grants' in change ? uncomparedIn(change.grants) : [];
    return { widens: access.some(({ widens }) => widens), access, warnings, missing, uncompared };
  }

  /** Only the warnings, or the refusal. It compares no access, so it is quick enough to follow typing. */
  check(caller: Caller, change: ProposedChange): Promise<string[]> {
    return tried<string[]>((rollBack) =>
      this.gatekeeper.change(caller, ACTION, async () => rollBack((await this.make(caller, change))[1])),
    );
  }

  /** Resolves to the lists that may have changed, and the warnings. */
  private async make(caller: Caller, change: ProposedChange): Promise<[List[], string[]]> {
    if ('grants' in change && change.withUse)
      return [['grants'], await this.prerequisites.grantWithUse(caller, change.grants)];
    if ('grants' in change) return [['grants'], await this.grants.change(caller, change.grants)];
    if ('approval' in change) return [['grants'], await this.requests.approve(caller, change.approval, {})];
    if ('tags' in change) return [['assignments'], await this.tags.change(caller, change.tags, FROM_CATALOG)];
    if ('policy' in change)
      return [
        ['filters', 'masks', 'assignments'],
        await this.policies.create(caller, change.policy, FROM_CATALOG),
      ];
    if ('function' in change)
      return [
        ['objects', 'functions', 'filters', 'masks', 'views', 'assignments'],
        await this.functions.create(caller, change.function, FROM_CATALOG),
      ];
    if ('dropPolicy' in change)
      return [['filters', 'masks'], await this.policies.drop(caller, change.dropPolicy)];
    if ('owner' in change) {
      await this.namespace.setOwner(caller, change.owner.on, change.owner.owner);
      return [['objects'], []];
    }
    if ('reassignOwned' in change) {
      const { owner, to } = change.reassignOwned;
      return [['objects'], [...(await this.ownership.reassign(caller, owner, to)).warnings]];
    }
    if ('shareTable' in change) {
      await this.shares.addTable(caller, change.shareTable.share, change.shareTable);
      return [['sharedTables'], []];
    }
    if ('unshareTable' in change) {
      await this.shares.removeTable(caller, change.unshareTable.share, change.unshareTable.table);
      return [['sharedTables'], []];
    }
    if ('members' in change) {
      await this.principals.changeMembers(caller, change.members.group, change.members);
      return [['members'], []];
    }
    if ('dropPrincipal' in change) {
      await this.principals.drop(caller, { name: change.dropPrincipal });
      return [['principals', 'members', 'grants'], []];
    }
    if ('attributes' in change)
      await this.principals.changeAttributes(
        caller,
        { name: change.attributes.principal },
        change.attributes,
      );
    else if ('active' in change)
      await this.principals.setActive(caller, { name: change.active.principal }, change.active.active);
    else
      await this.principals.rename(
        caller,
        { name: change.renamePrincipal.principal },
        change.renamePrincipal.to,
      );
    return [['principals'], []];
  }
}
