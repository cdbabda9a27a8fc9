import { WeirError } from '#lib/errors';
import type { Syntax } from '#lib/expr';
import { type Parameters, type ParameterText, parameterValue, SQL_LIMITS } from '#lib/sql';
import type { Parameter, ParameterArgument } from './thrift/cli-types.js';

/** What a value costs besides its text. */
const VALUE_SIZE = 8;

/** A value counts each time that its name is used, since the query holds a copy for each. */
class NamedValues extends Map<string, Syntax> {
  private readonly sizes = new Map<string, number>();

  constructor(private readonly spend: (size: number) => void) {
    super();
  }

  add(name: string, text: ParameterText): void {
    this.set(name, parameterValue(text));
    this.sizes.set(name, sizeOf(text));
  }

  override get(name: string): Syntax | undefined {
    this.spend(this.sizes.get(name) ?? 0);
    return super.get(name);
  }
}

/** Together they may be as long as a script. */
export function parametersOf(sent: readonly Parameter[] = []): Parameters {
  assertWithinLimit(sent.reduce((sum, each) => sum + sizeOf(textOf(each)), 0));
  let used = 0;
  const named = new NamedValues((size) => assertWithinLimit((used += size)));
  for (const each of sent) if (each.name) named.add(each.name, textOf(each));

  // JDBC numbers them, in any order. Python gives them all one number, in the order of their markers.
  const unnamed = sent.filter(({ name }) => !name).sort((a, b) => (a.ordinal ?? 0) - (b.ordinal ?? 0));
  // A number that is left out would give each later marker its neighbour's value.
  const gap = unnamed.findIndex(({ ordinal = 0 }, i) => ordinal > i + 1);
  const positional = unnamed.map((each) => parameterValue(textOf(each)));
  return { named, positional: gap < 0 ? positional : positional.slice(0, gap) };
}

function sizeOf({ type = '', text = '', items = [] }: ParameterText): number {
  return items.reduce((sum, item) => sum + sizeOf(item), Math.max(VALUE_SIZE, type.length) + text.length);
}

function assertWithinLimit(size: number): void {
  if (size <= SQL_LIMITS.scriptLength) return;
  const limit = SQL_LIMITS.scriptLength.toLocaleString('en-US');
  throw new WeirError('LIMIT_EXCEEDED', `Parameters hold at most ${limit} characters, counting each use`);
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
