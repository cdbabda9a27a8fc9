import {
  planFiles,
  readSnapshot,
  testFiles,
  validateFiles,
  World,
  type Drift,
  type Engine,
} from '#lib/policy-files';
import { tell } from '../output/messages.js';
import { readScript } from '../sql/script.js';
import type { Reviewer } from './server.js';

/** DuckDB is loaded only for an expression that Weir cannot evaluate by itself. */
const engine: Engine = async (...parts) => {
  const { Lakehouse, selectOver } = await import('#lib/core');
  const lakehouse = new Lakehouse();
  return selectOver(lakehouse, ...parts).finally(() => lakehouse.close());
};

export async function offlineReviewer(path: string): Promise<Reviewer> {
  const { takenAt, state, drift } = readSnapshot(await readScript(path), path);
  const world = new World(state);
  tell(`Working offline, from the state of ${takenAt}.`);
  const driftOf = (name: string): Drift[] => drift.filter(({ folder }) => folder === name);
  return {
    validate: ({ files, allowEmpty }) => validateFiles(files, { world, allowEmpty }),
    test: ({ files, allowEmpty }) => testFiles(files, { world, allowEmpty }, engine),
    plan: async ({ files, allowEmpty }) => (await planFiles(files, { world, allowEmpty }, driftOf)).plan,
  };
}
