import { WeirError } from '#lib/errors';
import {
  mapSyntax,
  walkSyntax,
  withoutPositions,
  type InlinedFunction,
  type Syntax,
  type SyntaxOf,
} from '#lib/expr';
import {
  FUNCTION_LIMITS,
  pathKey,
  type Calls,
  type FunctionBindings,
  type FunctionDefinition,
  type FunctionText,
} from '#lib/policy';
import { parseDataType, parseExpression, type Name } from '#lib/sql';

/** What a call stands for, and the size of that with every function under it inlined. */
interface Expansion {
  readonly inlined: InlinedFunction;
  readonly terms: number;
  readonly levels: number;
}

/** The lower-case names of the calls in an expression, a query or a statement that stand for no function yet. */
export function namesCalledIn(tree: unknown): string[] {
  const names = new Set<string>();
  mapSyntax(tree, ['call'], (call) => {
    if (!call.definition) names.add(call.name.toLowerCase());
    return call;
  });
  return [...names];
}

export function inlinedOf({ name, parameters, returns }: FunctionText, body: Syntax): InlinedFunction {
  return {
    name,
    parameters: parameters.map((parameter) => ({
      name: parameter.name,
      type: parseDataType(parameter.type),
      default: parameter.default === null ? undefined : withoutPositions(parseExpression(parameter.default)),
    })),
    returns: returns === null ? undefined : parseDataType(returns),
    body,
  };
}

const overLimit = (problem: string): WeirError => new WeirError('LIMIT_EXCEEDED', problem);

/** Gives each call its function's body, for the checker to inline. `tableNames` are today's, by id. */
export function withFunctions<Tree>(
  tree: Tree,
  bindings: FunctionBindings | null | undefined,
  tableNames?: ReadonlyMap<string, Name>,
): Tree {
  if (!bindings) return tree;
  const definitions = new Map(bindings.definitions.map((each) => [each.id, each]));
  const expansions = new Map<string, Expansion>();
  const open = new Set<string>();

  const attach = <Part>(part: Part, calls: Calls): { part: Part; terms: number; levels: number } => {
    const ids = new Map(calls);
    let [terms, levels] = [0, 0];
    const attached = mapSyntax(part, ['call'], (call) => {
      const id = ids.get(call.name.toLowerCase());
      if (id === undefined) return call;
      const expansion = expansions.get(id) ?? expand(definitions.get(id)!);
      terms += expansion.terms;
      levels = Math.max(levels, expansion.levels);
      if (terms > FUNCTION_LIMITS.terms)
        throw overLimit(`Inlining functions may add at most ${FUNCTION_LIMITS.terms} terms`);
      return { ...call, definition: expansion.inlined };
    });
    return { part: attached, terms, levels };
  };

  const expand = (definition: FunctionDefinition): Expansion => {
    if (open.has(definition.id))
      throw new WeirError('INVALID_ARGUMENT', 'A function cannot call itself, directly or through others');
    open.add(definition.id);
    const body = bodyOf(definition, tableNames);
    const { part, terms, levels } = attach(body, definition.calls);
    open.delete(definition.id);
    if (levels >= FUNCTION_LIMITS.depth)
      throw overLimit(`Functions may call each other at most ${FUNCTION_LIMITS.depth} levels deep`);
    const inlined = inlinedOf(definition, part);
    let own = 0;
    for (const syntax of [body, ...inlined.parameters.flatMap((each) => each.default ?? [])])
      walkSyntax(syntax, () => own++);
    const expansion = { inlined, terms: terms + own, levels: levels + 1 };
    expansions.set(definition.id, expansion);
    return expansion;
  };

  return attach(tree, bindings.calls).part;
}

/** A stored body, whose subqueries keep their meaning whatever becomes of the mapping table's name and columns. */
export function bodyOf(definition: FunctionDefinition, tableNames?: ReadonlyMap<string, Name>): Syntax {
  const body = withoutPositions(parseExpression(definition.body));
  const { mapping } = definition;
  if (!mapping) return body;
  const columns = new Set(mapping.columns.map(([key]) => key));
  return mapSyntax(body, ['exists', 'inSubquery'], (subquery) => {
    const select = subquery.query.body;
    if (select.kind !== 'select' || select.from?.kind !== 'table') return subquery;
    const { from } = select;
    const qualifiers =
      from.alias === undefined ? from.name.map((_, i) => from.name.slice(i)) : [[from.alias]];
    // Unlike the function's name, so that no later column can take a parameter's place.
    const alias = definition.name === 'mapping' ? 'mapping_table' : 'mapping';

    const qualified = (name: SyntaxOf<'name'>): Syntax => {
      const { parts } = name;
      const unqualified = qualifiers
        .filter((prefix) => pathKey(prefix) === pathKey(parts.slice(0, prefix.length)))
        .map((prefix) => parts.slice(prefix.length));
      const path = [parts, ...unqualified].find((each) => columns.has(pathKey(each)));
      if (path) return { ...name, parts: [alias, ...path] };
      const isQualified = parts.length > 1 && parts[0]!.toLowerCase() === definition.name;
      return isQualified ? name : { ...name, parts: [definition.name, ...parts] };
    };
    const { tableId } = mapping;
    const bound = {
      ...select,
      // EXISTS does not look at what is selected, so those names were never recorded.
      items: subquery.kind === 'exists' ? [ANY_VALUE] : mapSyntax(select.items, ['name'], qualified),
      where: mapSyntax(select.where, ['name'], qualified),
      from: { ...from, name: tableNames?.get(tableId) ?? from.name, alias, tableId },
    };
    return { ...subquery, query: { ...subquery.query, body: bound } };
  });
}

const ANY_VALUE = { kind: 'expression', expression: { text: '1', syntax: parseExpression('1') } } as const;
