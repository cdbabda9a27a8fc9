import type { ColumnReference, Condition, Term } from '../reference/expression.js';
import type { Masking, Scalar } from '../reference/world.js';
import type { Random } from './random.fixture.js';

export type ScalarType = 'string' | 'long';

/** What an expression may name. */
export interface Vocabulary {
  readonly columns: Readonly<Record<ScalarType, readonly ColumnReference[]>>;
  readonly users: readonly string[];
  readonly groups: readonly string[];
  readonly subqueries: boolean;
}

/** Few enough to collide often. The last is longer than file statistics keep. */
const TEXTS = ['a', 'ab', 'B', 'eu', '12', "o'h\\", 'é😀z', `${'x'.repeat(40)}y`];
const NUMBERS = [-7, 0, 1, 2, 3, 25];
const COMPARISONS = ['=', '=', '<>', '<', '<=', '>', '>=', '<=>'] as const;

export function randomValue(random: Random, type: ScalarType, names: readonly string[]): Scalar {
  if (random.chance(0.15)) return null;
  return type === 'long' ? random.pick(NUMBERS) : random.pick(random.chance(0.25) ? names : TEXTS);
}

const literal = (value: Scalar): Term => ({ op: 'literal', value });

export class RandomExpressions {
  constructor(
    private readonly random: Random,
    private readonly words: Vocabulary,
  ) {}

  condition(depth = 2): Condition {
    const { random } = this;
    if (depth > 0 && random.chance(0.4)) {
      if (random.chance(0.3)) return { op: 'not', of: this.condition(depth - 1) };
      const op = random.pick(['AND', 'OR', 'OR']);
      return { op, left: this.condition(depth - 1), right: this.condition(depth - 1) };
    }
    const type = random.pick(['string', 'long']);
    if (this.words.subqueries && random.chance(0.25)) return this.subquery(type);
    const of = this.term(type, depth);
    return random.oneOf<Condition>(
      () => ({ op: random.pick(COMPARISONS), left: of, right: this.constant(type) }),
      () => ({ op: random.pick(COMPARISONS), left: of, right: this.term(type, depth) }),
      () => ({ op: 'isNull', of }),
      () => ({ op: 'between', of, low: this.constant(type), high: this.constant(type) }),
      () => ({
        op: 'in',
        of,
        negated: random.chance(0.4),
        list: random.several(1, 4, () => this.value(type)),
      }),
      () => ({ op: 'startsWith', of: this.term('string', depth), prefix: random.pick(['a', 'x', 'é']) }),
      () => (random.chance(0.7) ? this.membership() : { op: 'member', of: this.column('string') }),
    );
  }

  /** Expressions that differ in text differ in meaning here, so that it is plain when two masks conflict. */
  masking(type: ScalarType, own: ColumnReference | undefined): Masking {
    const { random } = this;
    const read = own && random.chance(0.6) ? own : this.column(type);
    const changed: Term =
      type === 'long'
        ? { op: '%', left: read, right: literal(2) }
        : { op: '||', left: read, right: literal('!') };
    const byGroup: Term = { op: 'case', when: this.membership(), yes: read, no: changed };
    return random.oneOf<Masking>(
      () => ({ kind: random.pick(['HIDE', 'NULL']) }),
      () => ({ kind: random.pick(['HIDE', 'HASH', 'HASH']) }),
      () =>
        type === 'string' && random.chance(0.5) ? { kind: 'REDACT', constant: 'n/a' } : { kind: 'REDACT' },
      () => ({ kind: 'LAST', count: random.below(3) }),
      () => ({ kind: 'EXPRESSION', type, term: changed }),
      () => ({ kind: 'EXPRESSION', type, term: byGroup }),
    );
  }

  private subquery(type: ScalarType): Condition {
    const { random } = this;
    const mapped = (of: ScalarType): Term => ({
      op: 'mapped',
      column: of === 'long' ? 'level' : random.pick(['who', 'unit']),
    });
    const conjunct = (): Condition => {
      const of = random.pick(['string', 'long']);
      return random.oneOf<Condition>(
        () => ({ op: '=', left: { op: 'mapped', column: 'who' }, right: { op: 'user' } }),
        () => ({ op: '=', left: mapped(of), right: this.column(of) }),
        () => ({ op: random.pick(COMPARISONS), left: mapped(of), right: this.constant(of) }),
      );
    };
    const where: Condition = random.chance(0.3)
      ? { op: 'AND', left: conjunct(), right: conjunct() }
      : conjunct();
    if (random.chance(0.35)) return { op: 'exists', where };
    const of = random.chance(0.6) ? this.column(type) : this.constant(type);
    const test = { op: 'inMapping', of, negated: random.chance(0.4), select: mapped(type) } as const;
    return random.chance(0.7) ? { ...test, where } : test;
  }

  private term(type: ScalarType, depth: number): Term {
    const { random } = this;
    if (depth === 0 || random.chance(0.7)) return this.column(type);
    const left = this.term(type, depth - 1);
    return random.oneOf<Term>(
      () => ({ op: 'coalesce', left, right: this.constant(type) }),
      () => ({ op: 'case', when: this.condition(0), yes: left, no: this.constant(type) }),
      () => ({ op: type === 'long' ? random.pick(['+', '-']) : '||', left, right: this.term(type, 0) }),
      () => (type === 'long' ? { op: 'length', of: this.column('string') } : { op: 'upper', of: left }),
    );
  }

  private membership(): Condition {
    return { op: 'member', of: literal(this.random.pick(this.words.groups)) };
  }

  private column(type: ScalarType): ColumnReference {
    return this.random.pick(this.words.columns[type]);
  }

  private constant(type: ScalarType): Term {
    if (type === 'long' || this.random.chance(0.6)) return literal(this.value(type));
    return this.random.chance(0.4) ? { op: 'user' } : { op: 'attribute', key: 'unit' };
  }

  private value(type: ScalarType): Scalar {
    return randomValue(this.random, type, this.words.users);
  }
}
