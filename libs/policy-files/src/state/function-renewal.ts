import { WeirError } from '#lib/errors';
import { bindNewExpression, calleesFirst, type FunctionBindings, type FunctionDefinition } from '#lib/policy';
import { bindFunction, bodyOf, mentionKeyOf, mentionsIn, ownSourcesOf, queryOfView } from '#lib/query';
import { parseExpression } from '#lib/sql';
import { functionsCalled, resolvedAgain, type Definitions } from './expression-setting.js';
import type { PolicyRow, ViewRow } from './state.js';
import { World } from './world.js';

/** A function, view or policy that reaches a replaced function. */
export interface Renewal {
  /** The function or the view, or what the policy is attached to. */
  readonly objectId: string;
  readonly policy?: PolicyRow | undefined;
  /** The id of the replaced function. */
  readonly cause: string;
  /** Set where it would no longer work. It then stays as it was. */
  readonly error?: WeirError | undefined;
}

/** Does to the users of the functions what CREATE OR REPLACE FUNCTION does. `world` has the new definitions. */
export function withUsersRenewed(
  world: World,
  replacedIds: readonly string[],
): { world: World; renewals: Renewal[] } {
  const renewals: Renewal[] = [];
  if (replacedIds.length === 0) return { world, renewals };
  const causes = new Map(replacedIds.map((id) => [id, id]));
  const causeAmong = (ids: readonly string[]): string | undefined =>
    ids.flatMap((id) => causes.get(id) ?? [])[0];
  const renewing = <Row>(row: Row, renewal: Renewal, renew: () => Row): Row => {
    try {
      const renewed = renew();
      renewals.push(renewal);
      return renewed;
    } catch (error) {
      if (!(error instanceof WeirError)) throw error;
      renewals.push({ ...renewal, error });
      return row;
    }
  };

  const { state } = world;
  const functions = new Map(state.functions.map((row) => [row.definition.id, row]));
  const definitionOf: Definitions = (id) => functions.get(id)?.definition;
  for (const stored of calleesFirst(state.functions.map(({ definition }) => definition))) {
    const { id, calls } = stored;
    const cause = causeAmong(calls.map(([, callee]) => callee));
    if (cause === undefined) continue;
    causes.set(id, causes.get(id) ?? cause);
    const definition = renewing(stored, { objectId: id, cause }, () =>
      renewedFunction(world, stored, definitionOf),
    );
    functions.set(id, { ...functions.get(id)!, definition });
  }

  const user = <Row>(
    row: Row,
    copies: FunctionBindings | null | undefined,
    who: Pick<Renewal, 'objectId' | 'policy'>,
    renew: (today: FunctionBindings) => Row,
  ): Row => {
    const cause = copies?.definitions.find(({ id }) => causes.get(id) === id)?.id;
    if (!copies || !cause) return row;
    // A policy that came back with its table may hold the only copy of a dropped function.
    const orCopy: Definitions = (id) => definitionOf(id) ?? copies.definitions.find((each) => each.id === id);
    return renewing(row, { ...who, cause }, () => renew(functionsCalled(copies.calls, orCopy)!));
  };
  const policy = (row: PolicyRow): PolicyRow =>
    user(row, row.names?.functions, { objectId: row.securableId, policy: row }, (today) =>
      renewedPolicy(world, row, today),
    );
  const lists = {
    functions: [...functions.values()],
    filters: state.filters.map(policy),
    masks: state.masks.map(policy),
    views: state.views.map((row) =>
      user(row, row.query?.functions, { objectId: row.id }, (today) => renewedView(world, row, today)),
    ),
  };
  return { world: new World({ ...state, ...lists }), renewals };
}

export function renewedFunction(
  world: World,
  stored: FunctionDefinition,
  definitionOf: Definitions,
): FunctionDefinition {
  const { syntax, setting } = resolvedAgain(
    world,
    bodyOf(stored),
    functionsCalled(stored.calls, definitionOf),
    stored,
  );
  return bindFunction(stored.id, stored, syntax, setting);
}

function renewedPolicy(world: World, row: PolicyRow, functions: FunctionBindings): PolicyRow {
  const { securableId, kind, expression, names } = row;
  const { syntax, setting } = resolvedAgain(world, parseExpression(expression!), functions, names!);
  const table = world.tableRow(securableId) && world.table(securableId);
  const purpose = kind === 'ROW FILTER' ? 'filter' : 'mask';
  return { ...row, names: bindNewExpression(syntax, purpose, { ...setting, table }, names!) };
}

/** The mapping tables of its functions are among its sources. */
function renewedView(world: World, row: ViewRow, functions: FunctionBindings): ViewRow {
  const query = row.query!;
  const own = ownSourcesOf(queryOfView(query.sql, query.functions)!, row.sources!);
  const sources = mentionsIn(queryOfView(query.sql, functions)!).map(([mention]) => {
    if (!mention.tableId) return own.get(mentionKeyOf(mention))!;
    const table = world.tableRow(mention.tableId);
    if (!table) throw new WeirError('NOT_FOUND', 'Its mapping table was dropped');
    return { id: table.id, name: mention.name, columns: table.fields.map(({ name }) => name) };
  });
  return { ...row, sources, query: { ...query, functions } };
}
