import type { AccessChange, Change, ColumnChange, Plan } from '#lib/policy-files';
import { counted, problemLine } from './words.js';

/** Marks text that came from a user, so that it stays text. */
export type Quote = (text: string) => string;

export interface Item {
  readonly head: string;
  readonly details: readonly string[];
}

/** A part of a plan. `lines` are raw text, to be shown verbatim. */
export type Part = { readonly title: string } & (
  { readonly items: readonly Item[] } | { readonly lines: readonly string[] }
);

const DIRECTIONS = { SAME: 'the same', WIDER: 'wider', NARROWER: 'narrower', CHANGED: 'changed' } as const;
const DONE = { ADD: 'added', CHANGE: 'changed', REMOVE: 'removed' } as const;

export function summaryOf({ valid, access, changes }: Plan): string {
  if (!valid) return 'The files are not valid, so there is no plan.';
  if (changes.length === 0) return 'No changes.';
  const count = (action: Change['action']): number =>
    changes.filter((change) => change.action === action).length;
  const people = (some: readonly AccessChange[]): string =>
    counted(new Set(some.flatMap(({ principals }) => principals)).size, 'principal');
  const wider = access.filter(({ widens }) => widens);
  const effect =
    access.length === 0
      ? "Nobody's access changes."
      : `Access changes for ${people(access)}, and ${wider.length > 0 ? `may widen for ${people(wider)}` : 'widens for none'}.`;
  return `${count('ADD')} to add, ${count('CHANGE')} to change, ${count('REMOVE')} to remove. ${effect}`;
}

/** What text and Markdown both show, with at most `maxNames` names in a list. */
export function outlineOf(folder: string, plan: Plan, quote: Quote, maxNames: number): Part[] {
  const names = (all: readonly string[]): string =>
    all.slice(0, maxNames).map(quote).join(', ') +
    (all.length > maxNames ? ` and ${all.length - maxNames} more` : '');
  const made = (by: string | null, at: string | null): string => (by === null ? '' : ` by ${by} at ${at}`);
  const parts: Part[] = [
    { title: 'Effective access', items: plan.access.map((change) => accessItem(change, quote, names)) },
    {
      title: 'Changes',
      lines: plan.changes.flatMap(({ before, after, madeBy, madeAt }) => [
        ...(before === null ? [] : [`- ${before}${madeBy === null ? '' : ` (made${made(madeBy, madeAt)})`}`]),
        ...(after === null ? [] : [`+ ${after}`]),
      ]),
    },
    {
      title: 'Drift, made outside the files',
      lines: plan.drift.map(
        ({ action, description, by, at, undone }) =>
          `! ${description}: ${DONE[action]}${made(by, at)}; ${undone ? 'apply undoes it' : 'the files agree'}`,
      ),
    },
    {
      title: 'Kept, though not in the files',
      lines: plan.kept.map(({ description, reason }) => `= ${description} (${reason})`),
    },
    {
      title: 'Scope',
      lines: [
        ...plan.released.map((label) => `- stop managing ${label}, which stays as it is`),
        ...plan.adopted.map((label) => `+ start managing ${label}`),
      ],
    },
    { title: 'Problems', lines: plan.problems.map((problem) => `! ${problemLine(folder, problem)}`) },
  ];
  return parts.filter((part) => ('items' in part ? part.items : part.lines).length > 0);
}

function accessItem(change: AccessChange, quote: Quote, names: (all: readonly string[]) => string): Item {
  const { principals, objects, gained, lost, rows, rowsBefore, rowsAfter, columns, sensitiveTags } = change;
  const verb = (word: string): string => (principals.length === 1 ? `${word}s` : word);
  const deeds = [
    ...(gained.length > 0 ? [`${verb('gain')} ${gained.join(', ')}`] : []),
    ...(lost.length > 0 ? [`${verb('lose')} ${lost.join(', ')}`] : []),
  ];
  const sensitive = (tags: readonly string[]): string => `SENSITIVE: ${names(tags)}`;
  const columnLine = ({ name, before, after, direction, sensitiveTags: tags }: ColumnChange): string =>
    `column ${quote(name)}: ${transition(before, after, DIRECTIONS[direction], quote)}${tags.length > 0 ? `. ${sensitive(tags)}` : ''}`;
  const who =
    principals.length > 3
      ? `${counted(principals.length, 'principal')} (${names(principals)})`
      : names(principals);
  return {
    head: `${change.widens ? 'WIDENS: ' : ''}${who} ${deeds.join(' and ') || `${verb('get')} another view`} ${deeds.length > 0 ? 'on' : 'of'} ${names(objects)}`,
    details: [
      ...(sensitiveTags.length > 0 ? [sensitive(sensitiveTags)] : []),
      ...(rows === 'SAME' && (rowsBefore === null) === (rowsAfter === null)
        ? []
        : [`rows: ${transition(rowsBefore, rowsAfter, DIRECTIONS[rows], quote)}`]),
      ...columns.map(columnLine),
      ...(change.restrictsWriter
        ? ['RESTRICTED WRITER: under a filter or mask, MODIFY allows only appending']
        : []),
    ],
  };
}

function transition(before: string | null, after: string | null, direction: string, quote: Quote): string {
  if (before === null || after === null) return before === null ? quote(after ?? '') : `was ${quote(before)}`;
  return before === after
    ? `${direction} (${quote(after)})`
    : `${direction}, from ${quote(before)} to ${quote(after)}`;
}
