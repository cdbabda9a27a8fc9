import { checkpointType } from './checkpoint-schema.js';
import { encodeRows } from './encode.js';

/** A classic checkpoint of these actions, each spelled as in a commit. */
export async function encodeCheckpoint(actions: readonly object[]): Promise<Uint8Array> {
  const type = checkpointType({ isV2: false, hasJsonStats: true });
  return (await encodeRows(type, actions.values())).bytes;
}
