import { remembered } from '../state/grouped.js';
import { digestOf } from '../state/snapshot-file.js';
import type { TableRow } from '../state/state.js';
import type { World } from '../state/world.js';

const ofSchemas = new WeakMap<TableRow, string>();
const ofWorlds = new WeakMap<World, Map<string, string>>();

/** Equal for tables and views of which every principal gets the same, in one state or in two. */
export function readingSignature(world: World, id: string): string {
  if (!world.tableRow(id)) {
    // A view's text stays the same from one state to the next, but its functions may not.
    const functions = world.withBases(id).flatMap((each) => world.viewRow(each)?.query?.functions ?? []);
    const tables = world.tablesBehind(id).map((each) => readingSignature(world, each));
    return [id, ...functions.map(digestOf), ...tables].join(' ');
  }
  const ids = world.withSources(id);
  return ids.map((each) => (ids.length > 1 ? each : '') + signatureOf(world, each)).join();
}

function signatureOf(world: World, id: string): string {
  return remembered(
    remembered(ofWorlds, world, () => new Map()),
    id,
    () => {
      const { parent } = world.object(id);
      const table = world.tableRow(id);
      const tags = world.assignmentsOn(id).map(({ columnId, key, value }) => [columnId, key, value]);
      const policies = world.policyRowsOn(id).map((row) => ({
        ...row,
        securableId: undefined,
        made: undefined,
        names: { ...row.names, qualifiers: undefined },
      }));
      const own = [parent && signatureOf(world, parent.id), tags, policies];
      return table ? schemaSignature(table) + JSON.stringify(own) : digestOf(own);
    },
  );
}

/** What a policy makes of a lost column depends on the table's own history. */
function schemaSignature(table: TableRow): string {
  return remembered(ofSchemas, table, () =>
    table.columns.some(([, , dropped, , , successorId]) => dropped || successorId)
      ? table.id
      : JSON.stringify(table.fields),
  );
}
