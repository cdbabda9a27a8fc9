import { type Parameters, type ParameterText, parameterValue } from '#lib/sql';
import type { Parameter, ParameterArgument } from './thrift/cli-types.js';

export function parametersOf(sent: readonly Parameter[] = []): Parameters {
  // JDBC numbers them, in any order. Python gives them all one number, in the order of their markers.
  const ordered = sent.toSorted((a, b) => (a.ordinal ?? 0) - (b.ordinal ?? 0));
  const values = ordered.map((each) => ({ name: each.name, value: parameterValue(textOf(each)) }));
  const unnamed = ordered.filter(({ name }) => !name);
  // A number that is left out would give each later marker its neighbour's value.
  const gap = unnamed.findIndex(({ ordinal = 0 }, i) => ordinal > i + 1);
  const positional = values.flatMap(({ name, value }) => (name ? [] : [value]));
  return {
    named: new Map(values.flatMap(({ name, value }) => (name ? [[name, value]] : []))),
    positional: gap < 0 ? positional : positional.slice(0, gap),
  };
}

function textOf({
  type,
  value: { stringValue, doubleValue, booleanValue } = {},
  arguments: items,
}: Parameter): ParameterText {
  return {
    type: type ?? (doubleValue !== undefined ? 'DOUBLE' : booleanValue === undefined ? 'STRING' : 'BOOLEAN'),
    text: (stringValue ?? doubleValue ?? booleanValue)?.toString(),
    items: items?.map(itemOf),
  };
}

function itemOf({ type, value, arguments: items }: ParameterArgument): ParameterText {
  return { type, text: value, items: items?.map(itemOf) };
}
