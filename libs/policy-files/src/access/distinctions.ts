import { expressionsIn, functionNameOf, walkSyntax } from '#lib/expr';
import { actsAs, expressionOf, type Policy, type Subject } from '#lib/policy';
import type { ViewQuery } from '#lib/query';

const groupNames = ({ groups }: Subject): string[] =>
  [...groups.values()].map(({ name }) => name.toLowerCase());

/** All that an expression can ask about a principal, besides its name. */
export function traitsOf(subject: Subject): string {
  return JSON.stringify([groupNames(subject).sort(), [...subject.attributes].sort()]);
}

/** A key that is equal for principals between whom the policies and the views make no difference. */
export function distinctionBy(
  policies: readonly Policy[],
  views: readonly ViewQuery[],
): (subject: Subject) => string {
  const facts = new Map<string, (subject: Subject) => unknown>();
  for (const policy of policies) {
    const named = expressionOf(policy)?.names.groups.map(([, id]) => id) ?? [];
    for (const id of [...policy.exceptIds, ...named]) facts.set(id, (subject) => actsAs(subject, id));
  }
  const written = policies.flatMap((policy) => expressionOf(policy)?.syntax ?? []);
  for (const syntax of [...written, ...views.flatMap(({ query }) => expressionsIn(query))]) {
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
          text === undefined ? groupNames(subject).sort() : groupNames(subject).includes(text),
        );
    });
  }
  const readers = [...facts.values()];
  return (subject) => JSON.stringify(readers.map((read) => read(subject)));
}
