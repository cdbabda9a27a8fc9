import { functionNameOf, walkSyntax, type Syntax } from '#lib/expr';
import { actsAs, expressionOf, groupNamesOf, type Policy, type Subject } from '#lib/policy';

/** All that an expression can ask about a principal, besides its name. */
export function traitsOf(subject: Subject): string {
  return JSON.stringify([groupNamesOf(subject).sort(), [...subject.attributes].sort()]);
}

export function asksAboutReader(expressions: readonly Syntax[]): boolean {
  return factsAskedBy([], expressions).length > 0;
}

/** A key that is equal for principals between whom the policies and the other expressions make no difference. */
export function distinctionBy(
  policies: readonly Policy[],
  others: readonly Syntax[],
): (subject: Subject) => string {
  const facts = factsAskedBy(policies, others);
  return (subject) => JSON.stringify(facts.map((read) => read(subject)));
}

function factsAskedBy(
  policies: readonly Policy[],
  others: readonly Syntax[],
): ((subject: Subject) => unknown)[] {
  const facts = new Map<string, (subject: Subject) => unknown>();
  for (const policy of policies) {
    const named = expressionOf(policy)?.names.groups.map(([, id]) => id) ?? [];
    for (const id of [...(policy.toIds ?? []), ...policy.exceptIds, ...named])
      facts.set(id, (subject) => actsAs(subject, id));
    if (policy.toIds) facts.set('recipient', ({ kind }) => kind === 'RECIPIENT');
  }
  const written = policies.flatMap((policy) => expressionOf(policy)?.syntax ?? []);
  for (const syntax of [...written, ...others]) {
    walkSyntax(syntax, (node) => {
      if (node.kind !== 'call') return;
      const [name, [first]] = [functionNameOf(node.name), node.args];
      const text =
        first?.kind === 'literal' && typeof first.value === 'string' ? first.value.toLowerCase() : undefined;
      if (name === 'current_user') facts.set(name, ({ userName }) => userName);
      else if (name === 'current_user_attribute')
        facts.set(`${name} ${text}`, ({ attributes }) =>
          text === undefined ? [...attributes] : attributes.get(text),
        );
      else if (name === 'is_member')
        facts.set(`${name} ${text}`, (subject) =>
          text === undefined ? groupNamesOf(subject).sort() : groupNamesOf(subject).includes(text),
        );
    });
  }
  return [...facts.values()];
}
