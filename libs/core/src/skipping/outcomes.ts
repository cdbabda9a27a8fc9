// What a predicate may be on the rows of one file, as a set of bits. A set may hold more than really occurs,
// never less. Keeping FALSE and NULL apart is what makes NOT sound.

export const MAY_BE_TRUE = 1;
export const MAY_BE_FALSE = 2;
export const MAY_BE_NULL = 4;
export const TRUE_OR_FALSE = MAY_BE_TRUE | MAY_BE_FALSE;
export const ANYTHING = TRUE_OR_FALSE | MAY_BE_NULL;

/** One set for each file of a batch. Whoever is handed one may overwrite it. */
export type Outcomes = Uint8Array;

type Truth = boolean | null;
/** Indexed by a set, or by two sets of three bits each. */
export type TruthTable = Uint8Array;

const TRUTHS = [true, false, null];

export function outcomeOf(value: unknown): number {
  if (value === null) return MAY_BE_NULL;
  return value ? MAY_BE_TRUE : MAY_BE_FALSE;
}

function truthTable(operator: (left: Truth, right: Truth) => Truth): TruthTable {
  const members = (set: number): Truth[] => TRUTHS.filter((truth) => set & outcomeOf(truth));
  return new Uint8Array(64).map((_, index) => {
    const results = members(index >> 3).flatMap((left) =>
      members(index & 7).map((right) => operator(left, right)),
    );
    return results.reduce<number>((set, result) => set | outcomeOf(result), 0);
  });
}

export const AND = truthTable((left, right) => (left === false || right === false ? false : left && right));
export const OR = truthTable((left, right) => left || right || (left === null ? null : right));
export const COALESCE = truthTable((left, right) => left ?? right);
export const NOT = truthTable((value) => (value === null ? null : !value));
export const IS_NULL = truthTable((value) => value === null);
export const IS_TRUE = truthTable((value) => value === true);

export function combine(table: TruthTable, left: Outcomes, right: Outcomes): Outcomes {
  for (let row = 0; row < left.length; row++) left[row] = table[(left[row]! << 3) | right[row]!]!;
  return left;
}

/** For a table that looks at its left operand only. */
export function convert(table: TruthTable, outcomes: Outcomes): Outcomes {
  for (let row = 0; row < outcomes.length; row++) outcomes[row] = table[(outcomes[row]! << 3) | MAY_BE_TRUE]!;
  return outcomes;
}
