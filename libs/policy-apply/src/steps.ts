import { actsAs, ADMINS_ID, calleesFirst, type Subject } from '#lib/policy';
import { isRedefinition, provisionalId, type Declaration, type Edit, type World } from '#lib/policy-files';

export interface Step {
  readonly does: 'create' | 'update' | 'remove';
  readonly declaration: Declaration;
}

/**
 * Each step is checked against the state that those before it left. So what a step needs comes before it,
 * and what could take privileges or visibility from the caller comes last.
 */
const PHASES = [
  'define',
  'open',
  'drop policies',
  'functions',
  'drop functions',
  'open new functions',
  'untag',
  'tag',
  'filters with mapping tables',
  'filters',
  'expression masks',
  'masks',
  'floors',
  'unshare',
  'share',
  'narrow tags',
  'close',
  'join',
  'leave',
  'join after leaving',
  'drop shares',
  'close for the caller',
] as const;

type Phase = (typeof PHASES)[number];

export function stepsOf(edits: readonly Edit[], current: World, caller: Subject): Step[] {
  const isObject = ({ list }: Edit): boolean => list === 'shares' || list === 'functions';
  const dropped = new Set(
    edits.filter((edit) => isObject(edit) && !edit.after).map(({ objectId }) => objectId),
  );
  const phased = [...edits.filter(({ list }) => list !== 'functions'), ...functionsInOrder(edits, current)]
    .filter((edit) => isObject(edit) || !dropped.has(edit.objectId))
    .flatMap((edit) => phasesOf(edit, current, caller));
  return PHASES.flatMap((phase) => phased.filter(([own]) => own === phase).map(([, step]) => step));
}

/** A function is defined after those that it calls, and dropped before them. */
function functionsInOrder(edits: readonly Edit[], current: World): Edit[] {
  const own = new Map(edits.flatMap((edit) => (edit.list === 'functions' ? [[edit.objectId, edit]] : [])));
  if (own.size === 0) return [];
  const rows = [...current.state.functions, ...[...own.values()].flatMap(({ after }) => after?.row ?? [])];
  const latest = new Map(rows.map(({ definition }) => [definition.id, definition]));
  const ordered = calleesFirst([...latest.values()]).flatMap(({ id }) => own.get(id) ?? []);
  return [...ordered.filter(({ after }) => after), ...ordered.filter(({ after }) => !after).reverse()];
}

function phasesOf(edit: Edit, current: World, caller: Subject): [Phase, Step][] {
  const removal = (phase: Phase): [Phase, Step][] =>
    edit.before ? [[phase, { does: 'remove', declaration: edit.before }]] : [];
  const making = (phase: Phase, does: Step['does'] = 'create'): [Phase, Step][] =>
    edit.after ? [[phase, { does, declaration: edit.after }]] : [];
  switch (edit.list) {
    case 'principals':
      return making('define');
    case 'shares':
      return edit.after ? making('define', edit.before ? 'update' : 'create') : removal('drop shares');
    case 'tags':
      // While its uses change, a tag allows any value.
      return edit.before ? [...removal('define'), ...making('narrow tags', 'update')] : making('define');
    case 'assignments':
      return edit.after ? making('tag') : removal('untag');
    case 'functions':
      if (!edit.after) return removal('drop functions');
      // Replaced in place, which keeps its owner, its grants and its users.
      return making('functions', edit.before && !isRedefinition(edit) ? 'update' : 'create');
    case 'filters':
      return [
        ...removal('drop policies'),
        ...making(edit.after?.row.names?.mapping ? 'filters with mapping tables' : 'filters'),
      ];
    case 'masks':
      return [
        ...removal('drop policies'),
        ...making(edit.after?.row.mask === 'EXPRESSION' ? 'expression masks' : 'masks'),
      ];
    case 'floors':
      // Replaced in place, since a drop would free the dropped tables that it still keeps.
      return edit.after ? making('floors') : removal('drop policies');
    case 'sharedTables':
      return [...removal('unshare'), ...making('share')];
    case 'grants': {
      const { effect, privilege, principalId } = (edit.before ?? edit.after)!.row;
      const closing =
        privilege === 'MANAGE' && actsAs(caller, principalId) ? 'close for the caller' : 'close';
      const isOnNewFunction = edit.objectId.startsWith(provisionalId('FUNCTION', ''));
      return effect === 'ALLOW'
        ? [...making(isOnNewFunction ? 'open new functions' : 'open'), ...removal(closing)]
        : [...removal('open'), ...making(closing)];
    }
    case 'members': {
      const { groupId, memberId } = (edit.before ?? edit.after)!.row;
      const group = current.roster.get(groupId);
      const keepsAdmin =
        actsAs(caller, memberId) && group !== undefined && actsAs(current.roster.subject(group), ADMINS_ID);
      // Groups that change places must part first, or they would make a cycle.
      const isGroup = (current.roster.get(memberId)?.kind ?? 'GROUP') === 'GROUP';
      const joining = isGroup ? 'join after leaving' : 'join';
      return [...making(joining), ...removal(keepsAdmin ? 'close for the caller' : 'leave')];
    }
  }
}
