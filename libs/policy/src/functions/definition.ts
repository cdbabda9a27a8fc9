import { formatName, type ParameterSyntax } from '#lib/expr';
import type { NameBindings } from '../policies/policy.js';

/** Function ids, by the lower-case names that a text calls them by. */
export type Calls = readonly (readonly [string, string])[];

/** A function as it is written. Types are in their SQL spelling. */
export interface FunctionText {
  /** What the body may put before a parameter. A rename does not change it. */
  readonly name: string;
  readonly parameters: readonly ParameterSyntax[];
  /** Null where it is inferred. */
  readonly returns: string | null;
  readonly body: string;
}

/** A function, with what the names in its body meant when it was written. */
export interface FunctionDefinition extends FunctionText, Pick<NameBindings, 'groups'> {
  readonly id: string;
  readonly resultType: string;
  readonly calls: Calls;
  /** Its own mapping table, or that of a function which it calls. */
  readonly mapping: NonNullable<NameBindings['mapping']> | null;
}

/**
 * The functions of a policy or a view. It keeps a copy of each that it reaches, which replacing the function renews.
 * So its own row says all that it does: now, at any past time, and after its table has been dropped.
 */
export interface FunctionBindings {
  readonly calls: Calls;
  readonly definitions: readonly FunctionDefinition[];
}

/** As between the parentheses of CREATE FUNCTION. */
export function parameterListOf(parameters: readonly ParameterSyntax[]): string {
  const quoted = (text: string): string => `'${text.replaceAll(/['\\]/g, '\\$&')}'`;
  return parameters
    .map(
      ({ name, type, default: value, comment }) =>
        `${formatName([name])} ${type}${value === null ? '' : ` DEFAULT ${value}`}${comment === null ? '' : ` COMMENT ${quoted(comment)}`}`,
    )
    .join(', ');
}

/** What follows the name in CREATE FUNCTION. */
export function describeFunction({ parameters, returns, body }: FunctionText): string {
  return `(${parameterListOf(parameters)})${returns === null ? '' : ` RETURNS ${returns}`} RETURN ${body}`;
}

export function functionTextsOf(bindings: FunctionBindings | null | undefined): string[] {
  return bindings?.definitions.map((each) => each.name + describeFunction(each)) ?? [];
}

export function usesFunction(bindings: FunctionBindings | null | undefined, id: string): boolean {
  return bindings?.definitions.some((each) => each.id === id) ?? false;
}

/** Undefined where nothing is called. */
export function functionBindingsOf(
  calls: Calls,
  definitionOf: (id: string) => FunctionDefinition | undefined,
): FunctionBindings | undefined {
  if (calls.length === 0) return undefined;
  const ids = new Set(calls.map(([, id]) => id));
  const definitions: FunctionDefinition[] = [];
  // The loop also visits what it adds.
  for (const id of ids) {
    const definition = definitionOf(id);
    if (!definition) throw new Error(`The function ${id} is missing`);
    definitions.push(definition);
    for (const [, callee] of definition.calls) ids.add(callee);
  }
  return { calls, definitions };
}

/** Each after those that it calls. */
export function calleesFirst<Item extends Pick<FunctionDefinition, 'id' | 'calls'>>(
  items: readonly Item[],
): Item[] {
  const pending = new Map(items.map((item) => [item.id, item]));
  const visit = (id: string): Item[] => {
    const item = pending.get(id);
    if (!item) return [];
    pending.delete(id);
    return [...item.calls.flatMap(([, callee]) => visit(callee)), item];
  };
  return items.flatMap(({ id }) => visit(id));
}
