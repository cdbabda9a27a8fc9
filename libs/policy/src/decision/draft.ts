import { hasCode, WeirError } from '#lib/errors';
import { and, bind, or, TRUE, type Bindings, type Expr } from '#lib/expr';
import { checkFilter, checkMask, type CheckedMask, type TableVersion } from '../policies/checked-policy.js';
import { expressionOf, isAlternative, policyLabelOf, type Policy } from '../policies/policy.js';
import { rebindAdvice } from '../policies/rebind-advice.js';
import { isExcepted, policyApplies } from '../policies/reach.js';
import { groupNamesOf, type Subject } from '../subject.js';
import { withGeneratedColumns } from './mask-resolution.js';

/** The part that one policy plays for one principal. */
export interface PolicyPart {
  readonly policy: Policy;
  readonly excepted: boolean;
  /** A filter's expression with the principal bound. */
  readonly predicate?: Expr;
}

/** One table's policies, bound to one principal but not yet weighed against each other. */
export interface Draft {
  readonly predicate: Expr;
  readonly masks: readonly CheckedMask[];
  readonly parts: readonly PolicyPart[];
  readonly readsClock: boolean;
}

const groupNames = new WeakMap<Subject, ReadonlySet<string>>();

/** A group that the policy names is known by its id, whatever it is called today. */
function groupNamesIn(subject: Subject, policy: Policy): ReadonlySet<string> {
  let current = groupNames.get(subject);
  if (!current) {
    current = new Set(groupNamesOf(subject));
    groupNames.set(subject, current);
  }
  let corrected: Set<string> | undefined;
  for (const [name, id] of expressionOf(policy)?.names.groups ?? []) {
    if (subject.groups.has(id) === (corrected ?? current).has(name)) continue;
    corrected ??= new Set(current);
    if (!corrected.delete(name)) corrected.add(name);
  }
  return corrected ?? current;
}

/** A class, since V8 keeps an object literal's getter, and all that it holds, until a major collection. */
class PolicyBindings implements Bindings {
  readonly user: string;
  readonly attributes: Bindings['attributes'];

  constructor(
    subject: Subject,
    readonly groups: Bindings['groups'],
    private readonly readClock: () => Date,
  ) {
    this.user = subject.userName;
    this.attributes = subject.attributes;
  }

  get now(): Date {
    return this.readClock();
  }
}

/** A reader is told which policy stops the read, but nothing that quotes the policy's text. */
function refusal(policy: Policy, version: TableVersion, error: WeirError): WeirError {
  const { table, shape } = version;
  const advice = rebindAdvice(policy, version, 'reader');
  const { id, kind, fullName } = table.securable;
  const why = hasCode(error, 'POLICY_UNBOUND', 'UNKNOWN_COLUMN') ? error.problem : 'its types no longer fit';
  const problem = `Version ${shape.version} cannot be read, because ${policyLabelOf(policy)} does not bind: ${why}`;
  return new WeirError('POLICY_UNBOUND', problem, {
    suggestion: `A steward can see the cause with SHOW FINDINGS.${advice ? ` ${advice}` : ''}`,
    refusal: { reason: problem, object: { id, kind, name: fullName } },
    cause: error,
  });
}

export function draftFor(subject: Subject, version: TableVersion, now: Date): Draft {
  const masks: CheckedMask[] = [];
  let readsClock = false;
  const readClock = (): Date => {
    readsClock = true;
    return now;
  };
  const partOf = (policy: Policy): PolicyPart => {
    if (isExcepted(subject, policy)) return { policy, excepted: true };
    const bindings = new PolicyBindings(subject, groupNamesIn(subject, policy), readClock);
    if (policy.kind === 'ROW FILTER') {
      return { policy, excepted: false, predicate: bind(checkFilter(policy, version), bindings) };
    }
    for (const mask of checkMask(policy, version)) {
      const { effect } = mask;
      masks.push(
        effect.kind === 'expression'
          ? { ...mask, effect: { ...effect, expr: bind(effect.expr, bindings) } }
          : mask,
      );
    }
    return { policy, excepted: false };
  };

  const parts = version.table.policies
    .filter((policy) => policyApplies(policy, version.table))
    .map((policy) => {
      try {
        return partOf(policy);
      } catch (error) {
        throw error instanceof WeirError ? refusal(policy, version, error) : error;
      }
    });

  const predicates = (alternative: boolean): Expr[] =>
    parts
      .filter(({ policy }) => policy.kind === 'ROW FILTER' && isAlternative(policy) === alternative)
      .map(({ predicate }) => predicate ?? TRUE);
  const alternatives = predicates(true);
  return {
    predicate: and(alternatives.length > 0 ? or(...alternatives) : TRUE, ...predicates(false)),
    masks: withGeneratedColumns(masks, version.tree),
    parts,
    readsClock,
  };
}
