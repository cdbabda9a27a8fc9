import { request } from '../api/client';
import {
  ChangeAttributesMutation,
  ChangeMembersMutation,
  ChangeTagsMutation,
  CreateColumnMaskMutation,
  CreateFunctionMutation,
  CreateRowFilterMutation,
  DenyMutation,
  DropPolicyMutation,
  DropPrincipalMutation,
  GrantMutation,
  ReassignOwnedMutation,
  RemoveGrantMutation,
  SetActiveMutation,
  SetOwnerMutation,
  ShareTableMutation,
  UnshareTableMutation,
  type PreviewAccessQueryVariables,
} from '../api/generated';

/** Exactly one change to access. The same value is previewed and then saved. */
export type Proposal = PreviewAccessQueryVariables;

/** What a policy has besides its effect on access. */
export interface PolicyExtras {
  readonly comment: string | undefined;
  /** For a function. */
  readonly orReplace?: boolean;
  readonly replacedBody?: string;
}

export function save(proposal: Proposal, extras?: PolicyExtras): Promise<unknown> {
  const { grant, deny, removeGrant, members, tags, rowFilter, columnMask, dropPolicy } = proposal;
  if (grant) return request(GrantMutation, grant);
  if (deny) return request(DenyMutation, deny);
  if (removeGrant) return request(RemoveGrantMutation, removeGrant);
  if (members) return request(ChangeMembersMutation, members);
  if (tags) return request(ChangeTagsMutation, tags);
  if (rowFilter) return request(CreateRowFilterMutation, { ...rowFilter, ...extras });
  if (columnMask) return request(CreateColumnMaskMutation, { ...columnMask, ...extras });
  if (dropPolicy) return request(DropPolicyMutation, dropPolicy);
  const { owner, attributes, active, dropPrincipal, shareTable, unshareTable } = proposal;
  if (owner) return request(SetOwnerMutation, owner);
  if (proposal.reassignOwned) return request(ReassignOwnedMutation, proposal.reassignOwned);
  if (attributes) return request(ChangeAttributesMutation, attributes);
  if (active) return request(SetActiveMutation, active);
  if (dropPrincipal) return request(DropPrincipalMutation, { principal: dropPrincipal });
  if (shareTable) return request(ShareTableMutation, { ...shareTable, history: shareTable.history ?? false });
  if (unshareTable) return request(UnshareTableMutation, unshareTable);
  if (proposal.function) return request(CreateFunctionMutation, { ...proposal.function, ...extras });
  throw new Error('There is no change to save.');
}
