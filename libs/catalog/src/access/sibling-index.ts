import { principalIdsOf, type Subject } from '#lib/policy';
import type { RecordLookup } from '#lib/store';
import type { SecurableRecord } from '../namespace/securable-records.js';
import type { GrantsRecord } from './grant-records.js';

type Block = readonly SecurableRecord[];

/** For each principal, the positions in a block of what it owns or has a grant or deny on. */
type Positions = ReadonlyMap<string, readonly number[]>;

/** A block is indexed when it is first listed, and again after it or any grant has changed. */
const indexes = new WeakMap<RecordLookup<GrantsRecord>, WeakMap<Block, Positions>>();

/** Those that the subject owns or has a grant or deny on, in their order. Expired grants count too. */
export function withOwnRights(block: Block, grants: RecordLookup<GrantsRecord>, subject: Subject): Block {
  const ofGrants = indexes.get(grants) ?? new WeakMap<Block, Positions>();
  const positions = ofGrants.get(block) ?? positionsIn(block, grants);
  indexes.set(grants, ofGrants.set(block, positions));
  const chosen = new Uint8Array(block.length);
  for (const id of principalIdsOf(subject))
    for (const position of positions.get(id) ?? []) chosen[position] = 1;
  return block.filter((_, position) => chosen[position]);
}

function positionsIn(block: Block, grants: RecordLookup<GrantsRecord>): Positions {
  const positions = new Map<string, number[]>();
  const add = (principalId: string, position: number): void => {
    if (!positions.get(principalId)?.push(position)) positions.set(principalId, [position]);
  };
  block.forEach(({ id, ownerId }, position) => {
    add(ownerId, position);
    for (const [principalId] of grants.get(id)?.grants ?? []) add(principalId, position);
  });
  return positions;
}
