import { WeirError } from '#lib/errors';
import { typeName } from '#lib/expr';
import {
  describeFunction,
  FUNCTION_LIMITS,
  type FunctionDefinition,
  type FunctionText,
  type Securable,
} from '#lib/policy';
import { bindFunction, shadowedParameters } from '#lib/query';
import { parseDataType, parseExpression, parseParameters } from '#lib/sql';
import { renewedFunction } from '../state/function-renewal.js';
import { isEmpty, placeWithin, type Entry, type Text, type YamlNode } from '../yaml/node.js';
import type { ValueReader } from '../yaml/values.js';
import type { Draft } from './draft.js';
import { FUNCTION } from './format.js';
import { resolveExpression } from './resolve-expression.js';

interface Written {
  readonly object: Securable;
  readonly name: Text;
  readonly body: Text;
  readonly text: FunctionText;
  readonly comment: string | null;
}

/** Declares the definitions, and leaves them in the draft for the policies that call them. */
export function readFunctions(draft: Draft, entries: readonly Entry[], managed: ReadonlySet<string>): void {
  const { yaml, world } = draft;
  const all = entries.flatMap((entry) => writtenIn(draft, entry, managed) ?? []);
  // One that is unchanged keeps what its names meant when it was made, as it does through renames.
  const keptFor = ({ object, text }: Written): FunctionDefinition | undefined => {
    const stored = world.functionRow(object.id)?.definition;
    return stored && describeFunction(stored) === describeFunction(text) ? stored : undefined;
  };
  const changed = new Map(all.filter((each) => !keptFor(each)).map((each) => [each.object.id, each]));

  const known = new Map<string, FunctionDefinition | undefined>();
  const open = new Set<string>();
  const define = (id: string): FunctionDefinition | undefined => {
    const [written, stored] = [changed.get(id), world.functionRow(id)?.definition];
    if (written) return bound(draft, written);
    if (!stored || stored.calls.length === 0 || changed.size === 0) return stored;
    try {
      return renewedFunction(world, stored, draft.definitionOf);
    } catch (error) {
      // The check of the functions' users reports it.
      if (error instanceof WeirError) return stored;
      throw error;
    }
  };
  draft.definitionOf = (id) => {
    if (known.has(id)) return known.get(id);
    if (open.has(id))
      throw new WeirError('INVALID_ARGUMENT', 'A function cannot call itself, directly or through others');
    if (open.size > FUNCTION_LIMITS.depth)
      throw new WeirError(
        'LIMIT_EXCEEDED',
        `Functions may call each other at most ${FUNCTION_LIMITS.depth} levels deep`,
      );
    open.add(id);
    known.set(id, define(id));
    open.delete(id);
    return known.get(id);
  };

  for (const written of all) {
    const { object, name, comment } = written;
    const definition =
      keptFor(written) ??
      (changed.get(object.id) === written ? draft.definitionOf(object.id) : bound(draft, written));
    if (definition) draft.add('functions', { definition, comment }, name);
  }

  const defined = new Set(all.map(({ object }) => object.id));
  for (const [name] of yaml.failed ? [] : entries) {
    const object = draft.names.object('FUNCTION', name, managed);
    if (object && managed.has(object.id) && !defined.has(object.id))
      yaml.error(
        name,
        `The function ${name.text} has no body`,
        'Add "as: …", as `weir policy export` writes it.',
      );
  }
}

function writtenIn(draft: Draft, [name, node]: Entry, managed: ReadonlySet<string>): Written | undefined {
  const { yaml, names } = draft;
  const object = names.object('FUNCTION', name, managed);
  const fields = yaml.fields(node, FUNCTION);
  const [body, comment] = [yaml.text(fields.as), draft.comment(fields.comment)];
  const lists = yaml.texts(fields.parameters);
  // YAML cuts `[n DECIMAL(9, 2)]` at the comma, so the items are read as one text.
  const list = lists[0] && { ...lists[0], text: lists.map(({ text }) => text).join(', ') };
  const parameters = list
    ? parsed(yaml, list, parseParameters, 'Write, for example, "region STRING, n INT".')
    : [];
  const returns = isEmpty(fields.returns)
    ? null
    : parsed(yaml, fields.returns, (text) => typeName(parseDataType(text)), 'Write a SQL type.');
  if (!body && (list ?? returns ?? comment))
    return yaml.error(name, `The function ${name.text} has no body`, 'Add "as: …".');
  if (!object || !managed.has(object.id) || !body || !parameters || returns === undefined) return undefined;
  return {
    object,
    name,
    body,
    comment,
    text: { name: object.name, parameters, returns, body: body.text.trim() },
  };
}

function parsed<T>(
  yaml: ValueReader,
  node: YamlNode | undefined,
  parse: (text: string) => T,
  advice: string,
): T | undefined {
  const written = yaml.text(node);
  return (
    written &&
    yaml.attempt(
      ({ position }) => placeWithin(written, position),
      () => parse(written.text),
      advice,
    )
  );
}

function bound(draft: Draft, { object, body, text }: Written): FunctionDefinition | undefined {
  const definition = parsed(
    draft.yaml,
    body,
    (written) => {
      const { syntax, setting } = resolveExpression(draft, object, parseExpression(written), body);
      return bindFunction(object.id, text, syntax, setting);
    },
    'Correct the expression: docs/expressions.md has the language.',
  );
  for (const warning of definition ? shadowedParameters(definition) : []) draft.yaml.warn(body, warning);
  return definition;
}
