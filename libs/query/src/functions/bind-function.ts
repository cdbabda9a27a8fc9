import { WeirError } from '#lib/errors';
import {
  check,
  column,
  formatName,
  inlineCall,
  scopeOfBody,
  subqueriesOf,
  typeName,
  walkSyntax,
  type Expr,
  type Scope,
  type Syntax,
} from '#lib/expr';
import {
  describeFunction,
  FUNCTION_LIMITS,
  MappingRecord,
  pathKey,
  type ExpressionSetting,
  type FunctionDefinition,
  type FunctionText,
} from '#lib/policy';
import { parseExpression } from '#lib/sql';
import { inlinedOf, withFunctions } from './with-functions.js';

/** Checks a function, and records what its names mean. `body` has the setting's functions attached. */
export function bindFunction(
  id: string,
  text: FunctionText,
  body: Syntax,
  setting: Omit<ExpressionSetting, 'table'>,
): FunctionDefinition {
  const { name, parameters, returns } = text;
  if (describeFunction(text).length > FUNCTION_LIMITS.length)
    throw new WeirError('LIMIT_EXCEEDED', `A function is limited to ${FUNCTION_LIMITS.length} characters`);
  if (/[\0\p{Cs}]/u.test(describeFunction(text)))
    throw new WeirError(
      'INVALID_ARGUMENT',
      'A function cannot hold a NUL character or an unpaired surrogate',
    );

  const mapping = new MappingRecord(setting);
  const around: Scope = { fields: [], ...mapping.scope };
  const inlined = inlinedOf(text, body);
  const valueFor = (given: readonly Expr[]): Expr =>
    inlineCall(inlined, given, (syntax, args) =>
      check(syntax, syntax === body ? scopeOfBody(inlined, args, around) : { fields: [] }),
    );
  const anyValues = inlined.parameters.map((each) => column([each.name], each.type));
  const { type } = valueFor(anyValues);
  valueFor(anyValues.filter((_, place) => !inlined.parameters[place]!.default));

  const definition: FunctionDefinition = {
    id,
    name,
    parameters,
    returns,
    body: text.body,
    resultType: typeName(type),
    calls: setting.functions?.calls ?? [],
    groups: [...setting.groups],
    mapping: mapping.finish() ?? null,
  };
  // A call of it shows a cycle or too large an expansion.
  const others = setting.functions?.definitions.filter((each) => each.id !== id) ?? [];
  withFunctions(
    { kind: 'call', name, args: [] },
    { calls: [[name, id]], definitions: [definition, ...others] },
  );
  return definition;
}

/** Warnings. In a subquery a column wins over a parameter, so that `m.region = region` holds for every row. */
export function shadowedParameters({ name, parameters, body, mapping }: FunctionDefinition): string[] {
  const columns = new Set(mapping?.columns.map(([key]) => key));
  const bare = new Set<string>();
  for (const { select, where } of subqueriesOf(parseExpression(body)))
    for (const part of [select ?? [], where ?? []].flat())
      walkSyntax(part, (node) => node.kind === 'name' && bare.add(pathKey(node.parts)));
  return parameters
    .filter((each) => bare.has(pathKey([each.name])) && columns.has(pathKey([each.name])))
    .map(
      (each) =>
        `In the subquery, ${each.name} is the mapping table's column and not the parameter. Write ${formatName([name, each.name])} for the parameter.`,
    );
}
