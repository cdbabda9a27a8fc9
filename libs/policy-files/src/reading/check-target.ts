import {
  findingsOn,
  pathOf,
  policyApplies,
  policyLabelOf,
  tagsMentionedBy,
  type PolicyFinding,
} from '#lib/policy';
import { readingSignature } from '../access/signatures.js';
import { declarationKey, type Edit } from '../state/declarations.js';
import { grouped } from '../state/grouped.js';
import type { World } from '../state/world.js';
import type { Draft } from './draft.js';

type Policy = PolicyFinding['policies'][number];

const keyOf = ({ kind, on, name }: Policy): string =>
  declarationKey(kind === 'ROW FILTER' ? 'filters' : 'masks', on.id, name);

/** Reports what is wrong with the state that the files ask for, taken as a whole. */
export function checkTarget(
  draft: Draft,
  target: World,
  edits: readonly Edit[],
  managed: ReadonlySet<string>,
): void {
  for (const edit of edits) {
    const place = draft.places.get(edit.key);
    if (edit.list === 'members' && edit.after) {
      const group = target.roster.get(edit.after.row.groupId);
      if (group && target.roster.subject(group).groups.has(edit.after.row.memberId))
        draft.yaml.error(place, `This makes ${group.name} a member of itself`, 'Break the cycle.');
    }
    if (edit.list === 'tags' && edit.after?.row.allowedValues) {
      const { name, allowedValues } = edit.after.row;
      const { assignments, filters, masks, floors } = target.state;
      const elsewhere = ({ securableId }: { securableId: string }): boolean => !managed.has(securableId);
      const matched = [...filters, ...masks, ...floors].filter(elsewhere).flatMap(tagsMentionedBy);
      const uses = [...assignments.filter(elsewhere), ...matched.filter(({ value }) => value !== null)];
      if (uses.some(({ key, value }) => key === name && (value === null || !allowedValues.includes(value))))
        draft.yaml.error(
          place,
          `Outside this folder, the tag ${name} has a value that the list leaves out`,
          'Change those uses first.',
        );
    }
  }
  checkPolicies(draft, target, new Set(edits.map(({ key }) => key)), managed);
}

/** Tries every policy on one of each sort of table that it reaches. */
function checkPolicies(
  draft: Draft,
  target: World,
  edited: ReadonlySet<string>,
  managed: ReadonlySet<string>,
): void {
  const { yaml, places, world } = draft;

  const governed = [...managed].filter((id) => target.tableRow(id) && target.isUnderPolicies(id));
  const reached = new Set<string>();
  for (const ids of grouped(governed, (id) => readingSignature(target, id)).values()) {
    const table = target.table(ids[0]!);
    for (const policy of table.policies.filter((each) => policyApplies(each, table))) {
      // Tables that are alike have policies of the same names at each level.
      const holders = new Set(
        ids.map((id) => pathOf(target.object(id)).find(({ kind }) => kind === policy.on.kind)!),
      );
      for (const on of holders) reached.add(keyOf({ ...policy, on }));
    }

    for (const { kind, policies, message } of findingsOn(table)) {
      const keys = policies.map(keyOf);
      const place = places.get(
        keys.find((key) => edited.has(key)) ?? keys.find((key) => places.has(key)) ?? '',
      );
      const others = ids.length > 1 ? ` and ${ids.length - 1} more like it` : '';
      const problem = `In ${table.securable.fullName}${others}: ${message}`;
      const [policy] = policies;
      const misfit =
        kind === 'MASK_UNFIT' &&
        policy?.kind === 'COLUMN MASK' &&
        policy.columnId &&
        policy.mask.kind === 'EXPRESSION';
      // What is broken already must not stop every other change.
      const wasFine = (id: string): boolean =>
        !findingsOn(world.table(id)).some(
          (old) => old.kind === kind && old.policies[0]?.name === policy?.name,
        );
      const isNew = (): boolean => keys.some((key) => edited.has(key)) || ids.some(wasFine);
      if ((kind === 'POLICY_UNBOUND' || misfit) && isNew()) yaml.error(place, problem, ADVICE[kind]);
      else yaml.warn(place, problem, ADVICE[kind]);
    }
  }
  for (const id of [...managed].filter((each) => target.policyRowsOn(each).length > 0)) {
    for (const policy of target.policiesOn(id).filter((each) => !reached.has(keyOf(each))))
      yaml.warn(places.get(keyOf(policy)), `The ${policyLabelOf(policy)} matches nothing`, 'Check its tags.');
  }
}

const ADVICE: Record<PolicyFinding['kind'], string> = {
  POLICY_UNBOUND: 'Correct the expression, or narrow the policy by with_tags.',
  MASK_CONFLICT: 'Let one mask cover the column, by narrowing with_tags.',
  MASK_UNFIT: "Use NULL or HIDE, or an expression of the column's type.",
  MASK_READS_MASKED_COLUMN: 'Let it read only its own column.',
};
