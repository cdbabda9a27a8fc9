import { Types, type Syntax } from '#lib/expr';
import type { Cursor } from '../reading/cursor.js';

/** The only function whose parameters have names. The last has no default that needs writing. */
const OF_MASK = ['STR', 'UPPERCHAR', 'LOWERCHAR', 'DIGITCHAR', 'OTHERCHAR'];
const DEFAULTS = [undefined, 'X', 'x', 'n'];

/** The arguments of `mask()` in their order, where some may be written as `lowerChar => '*'`. */
export function maskArguments(cursor: Cursor, item: () => Syntax): Syntax[] {
  const given: (Syntax | undefined)[] = [];
  let hasNamed = false;
  cursor.list(() => {
    const isNamed = cursor.peek(1).key === '=' && cursor.peek(2).key === '>';
    if (hasNamed && !isNamed)
      throw cursor.error('INVALID_ARGUMENT', 'An argument without a name cannot follow one with a name');
    hasNamed = isNamed;
    const index = isNamed ? OF_MASK.indexOf(cursor.peek().key) : given.length;
    if (index < 0 || given[index])
      throw cursor.error(
        'INVALID_ARGUMENT',
        'mask takes str, upperChar, lowerChar, digitChar and otherChar, each once',
      );
    if (isNamed) cursor.index += 3;
    given[index] = item();
  });
  if (!given[0]) throw cursor.error('INVALID_ARGUMENT', 'mask needs the text to mask');
  return Array.from(
    given,
    (each, index) => each ?? { kind: 'literal', type: Types.string, value: DEFAULTS[index]! },
  );
}
