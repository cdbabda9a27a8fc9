import { ArgsType, Field, ID, InputType } from '@nestjs/graphql';
import type { GrantChange, MaskCreation } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import type { ProposedChange } from '#lib/policy-apply';
import { parseName, type Name, type PolicyKind } from '#lib/sql';
import { KeyValue, mapOf } from '../conventions/pairs.js';
import { GrantEntry, removalOf, WITH_USE } from '../grants/grant.resolver.js';
import { definitionOf, ProposedFunction } from '../namespace/function.args.js';
import { COLUMN_PATH, SecurableInput, targetOf } from '../namespace/target.js';
import {
  conditionOf,
  MaskInput,
  maskOf,
  MATCH_COLUMNS,
  PolicyEditInput,
  TO,
  WHEN,
  writtenOf,
} from '../policies/policy.args.js';
import { PolicyKinds } from '../policies/policy.model.js';
import { TagInput, tagPairOf } from '../tags/tag.model.js';

const [OPTIONAL, EMPTY] = [{ nullable: true }, { defaultValue: [] }];

@InputType()
class ProposedGrant {
  @Field(() => [String]) privileges!: string[];
  @Field(() => SecurableInput) on!: SecurableInput;
  @Field(() => [String]) principals!: string[];
  @Field(() => Boolean, WITH_USE) withUse?: boolean;
}

@InputType()
class ProposedMembers {
  @Field(() => String) group!: string;
  @Field(() => [String], EMPTY) add!: string[];
  @Field(() => [String], EMPTY) remove!: string[];
}

@InputType()
class ProposedTags {
  @Field(() => SecurableInput) on!: SecurableInput;
  @Field(() => String, COLUMN_PATH) column?: string;
  @Field(() => [TagInput], EMPTY) set!: TagInput[];
  @Field(() => [String], EMPTY) unset!: string[];
}

@InputType({ isAbstract: true })
class ProposedPolicy {
  @Field(() => String, { description: 'A policy of this name is replaced.' }) name!: string;
  @Field(() => SecurableInput) on!: SecurableInput;
  @Field(() => [TagInput], EMPTY) withTags!: TagInput[];
  @Field(() => String, WHEN) when?: string;
  @Field(() => [String], TO) to?: string[];
  @Field(() => [String], EMPTY) except!: string[];
  @Field(() => PolicyEditInput, { nullable: true }) edit?: PolicyEditInput;
}

@InputType()
class ProposedRowFilter extends ProposedPolicy {
  @Field(() => String) expression!: string;
  @Field(() => Boolean, { defaultValue: false }) restrictive!: boolean;
}

@InputType()
class ProposedColumnMask extends ProposedPolicy {
  @Field(() => String, COLUMN_PATH) column?: string;
  @Field(() => String, MATCH_COLUMNS) matchColumns?: string;
  @Field(() => MaskInput) mask!: MaskInput;
}

@InputType()
class ProposedDrop {
  @Field(() => PolicyKinds) kind!: PolicyKind;
  @Field(() => String) name!: string;
  @Field(() => SecurableInput) on!: SecurableInput;
}

@InputType()
class ProposedOwner {
  @Field(() => SecurableInput) on!: SecurableInput;
  @Field(() => String) owner!: string;
}

@InputType()
class ProposedReassignment {
  @Field(() => String) owner!: string;
  @Field(() => String) to!: string;
}

@InputType()
class ProposedAttributes {
  @Field(() => String) principal!: string;
  @Field(() => [KeyValue], EMPTY) set!: KeyValue[];
  @Field(() => [String], EMPTY) unset!: string[];
}

@InputType()
class ProposedActive {
  @Field(() => String) principal!: string;
  @Field(() => Boolean) active!: boolean;
}

@InputType()
class ProposedRename {
  @Field(() => String) principal!: string;
  @Field(() => String) to!: string;
}

@InputType()
class ProposedUnsharing {
  @Field(() => String) share!: string;
  @Field(() => String) table!: string;
}

@InputType()
class ProposedSharing extends ProposedUnsharing {
  @Field(() => String, OPTIONAL) as?: string;
  @Field(() => Boolean, { defaultValue: false }) history!: boolean;
}

@ArgsType()
export class PreviewArgs {
  @Field(() => ProposedGrant, OPTIONAL) grant?: ProposedGrant;
  @Field(() => ProposedGrant, OPTIONAL) deny?: ProposedGrant;
  @Field(() => ProposedGrant, OPTIONAL) revoke?: ProposedGrant;
  @Field(() => ProposedGrant, OPTIONAL) revokeDeny?: ProposedGrant;
  @Field(() => GrantEntry, OPTIONAL) removeGrant?: GrantEntry;
  @Field(() => ProposedMembers, OPTIONAL) members?: ProposedMembers;
  @Field(() => ProposedTags, OPTIONAL) tags?: ProposedTags;
  @Field(() => ProposedRowFilter, OPTIONAL) rowFilter?: ProposedRowFilter;
  @Field(() => ProposedColumnMask, OPTIONAL) columnMask?: ProposedColumnMask;
  @Field(() => ProposedFunction, OPTIONAL) function?: ProposedFunction;
  @Field(() => ProposedDrop, OPTIONAL) dropPolicy?: ProposedDrop;
  @Field(() => ID, { ...OPTIONAL, description: 'Of an access request.' }) approval?: string;
  @Field(() => ProposedOwner, OPTIONAL) owner?: ProposedOwner;
  @Field(() => ProposedReassignment, OPTIONAL) reassignOwned?: ProposedReassignment;
  @Field(() => ProposedAttributes, OPTIONAL) attributes?: ProposedAttributes;
  @Field(() => ProposedActive, OPTIONAL) active?: ProposedActive;
  @Field(() => ProposedRename, OPTIONAL) renamePrincipal?: ProposedRename;
  @Field(() => String, OPTIONAL) dropPrincipal?: string;
  @Field(() => ProposedSharing, OPTIONAL) shareTable?: ProposedSharing;
  @Field(() => ProposedUnsharing, OPTIONAL) unshareTable?: ProposedUnsharing;
}

export function onlyChangeIn(args: PreviewArgs): ProposedChange {
  const [change, another] = changesIn(args).filter((each) => each !== undefined);
  if (!change || another) throw new WeirError('INVALID_ARGUMENT', 'Give exactly one change to preview');
  return change;
}

function changesIn({
  grant,
  deny,
  revoke,
  revokeDeny,
  removeGrant,
  members,
  tags,
  rowFilter,
  columnMask,
  function: routine,
  dropPolicy,
  approval,
  owner,
  reassignOwned,
  attributes,
  active,
  renamePrincipal,
  dropPrincipal,
  shareTable,
  unshareTable,
}: PreviewArgs): (ProposedChange | undefined)[] {
  const grants = (
    change: GrantChange['change'],
    given?: ProposedGrant,
    effect?: 'DENY',
  ): ProposedChange | undefined =>
    given && {
      withUse: change === 'GRANT' && given.withUse,
      grants: {
        change,
        effect,
        privileges: given.privileges,
        principals: given.principals,
        on: targetOf(given.on),
      },
    };
  const columnOf = ({ column }: { column?: string }): Name | undefined =>
    column === undefined ? undefined : parseName(column);
  const common = ({
    name,
    on,
    withTags,
    when,
    to,
    except,
    edit,
  }: ProposedPolicy): Omit<MaskCreation, 'mask'> => ({
    name,
    to,
    except,
    edit,
    when: conditionOf(when, 'table'),
    on: targetOf(on),
    withTags: withTags.map(tagPairOf),
    onExisting: 'replace',
  });
  return [
    grants('GRANT', grant),
    grants('DENY', deny),
    grants('REVOKE', revoke),
    grants('REVOKE', revokeDeny, 'DENY'),
    removeGrant && { grants: removalOf(removeGrant) },
    members && { members },
    approval === undefined ? undefined : { approval },
    tags && {
      tags: {
        target: targetOf(tags.on),
        column: columnOf(tags),
        set: tags.set.map(tagPairOf),
        unset: tags.unset,
      },
    },
    rowFilter && {
      policy: {
        ...common(rowFilter),
        restrictive: rowFilter.restrictive,
        expression: writtenOf(rowFilter.expression),
      },
    },
    columnMask && {
      policy: {
        ...common(columnMask),
        matchColumns: conditionOf(columnMask.matchColumns, 'column'),
        column: columnOf(columnMask),
        mask: maskOf(columnMask.mask),
      },
    },
    routine && {
      function: { name: parseName(routine.name), onExisting: 'replace', ...definitionOf(routine) },
    },
    dropPolicy && { dropPolicy: { ...dropPolicy, on: targetOf(dropPolicy.on) } },
    owner && { owner: { ...owner, on: targetOf(owner.on) } },
    reassignOwned && { reassignOwned },
    attributes && { attributes: { ...attributes, set: mapOf(attributes.set) } },
    active && { active },
    renamePrincipal && { renamePrincipal },
    dropPrincipal === undefined ? undefined : { dropPrincipal },
    shareTable && {
      shareTable: {
        share: parseName(shareTable.share),
        table: parseName(shareTable.table),
        as: shareTable.as === undefined ? undefined : parseName(shareTable.as),
        history: shareTable.history,
      },
    },
    unshareTable && {
      unshareTable: { share: parseName(unshareTable.share), table: parseName(unshareTable.table) },
    },
  ];
}
