import { WeirError } from '#lib/errors';
import { tagPredicateOf, type Expr, type Scope, type TagPredicate } from '#lib/expr';

interface Finders {
  matching(condition: TagPredicate): Expr;
  /** Absent in a filter. */
  masked?: (() => Expr) | undefined;
}

/** Gives meaning to `column_matching()` and `masked_column()`. */
export function columnFinders({ matching, masked }: Finders): NonNullable<Scope['resolve']> {
  return (syntax) => {
    if (syntax.kind !== 'call') return undefined;
    const [name, { args }] = [syntax.name.toLowerCase(), syntax];
    if (name === 'column_matching') {
      if (args.length === 1) return matching(tagPredicateOf(args[0]!, 'column'));
      throw new WeirError('INVALID_ARGUMENT', 'column_matching() takes one condition on tags');
    }
    if (name !== 'masked_column') return undefined;
    if (masked && args.length === 0) return masked();
    throw new WeirError(
      'INVALID_ARGUMENT',
      'masked_column() takes no arguments, and is allowed only in a mask',
    );
  };
}
