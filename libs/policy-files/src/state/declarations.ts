import { describeFunction } from '#lib/policy';
import { grouped } from './grouped.js';
import { LISTS, SECTIONS, type List, type RowOf, type Section } from './sections.js';
import type { Authorship, State } from './state.js';
import type { World } from './world.js';

/** One thing that files can declare, such as a grant or a mask. */
export type Declaration<In extends List = List> = {
  [Each in In]: {
    readonly list: Each;
    readonly row: RowOf<Each>;
    readonly objectId: string;
    readonly key: string;
    /** Equal where two declarations with one key say the same. */
    readonly value: string;
  };
}[In];

export type Declarations = ReadonlyMap<string, Declaration>;

/** A declaration that comes, goes or changes. */
export type Edit<In extends List = List> = {
  [Each in In]: {
    readonly list: Each;
    readonly key: string;
    readonly objectId: string;
    readonly before?: Declaration<Each> | undefined;
    readonly after?: Declaration<Each> | undefined;
  };
}[In];

export function declarationKey(list: List, objectId: string, name: string): string {
  return `${list} ${objectId} ${name}`;
}

export function declarationOf<In extends List>(list: In, row: RowOf<In>): Declaration<In> {
  const section: Section<RowOf<In>> = SECTIONS[list];
  const objectId = section.objectOf(row);
  const value = section.contentOf ? JSON.stringify(section.contentOf(row)) : '';
  return { list, row, objectId, key: declarationKey(list, objectId, section.nameOf(row)), value };
}

export function sectionOf({ list }: { readonly list: List }): Section<RowOf<List>> {
  return SECTIONS[list];
}

export function describe(declaration: Declaration, world: World): string {
  return sectionOf(declaration).describe(declaration.row, world);
}

export function authorshipOf({ row }: Declaration): Authorship | undefined {
  return 'made' in row ? row.made : undefined;
}

/** What stands on the objects today: what files would declare, and apart from it what they keep. */
export function declarationsIn(
  world: World,
  objectIds: ReadonlySet<string>,
): { declared: Map<string, Declaration>; kept: Map<string, Declaration> } {
  const found = { declared: new Map<string, Declaration>(), kept: new Map<string, Declaration>() };
  for (const list of LISTS) {
    const section = sectionOf({ list });
    for (const row of world.state[list]) {
      if (!objectIds.has(section.objectOf(row))) continue;
      const declaration = declarationOf(list, row) as Declaration;
      found[section.keptBecause?.(row, world) ? 'kept' : 'declared'].set(declaration.key, declaration);
    }
  }
  return found;
}

export function editsBetween(current: Declarations, wanted: Declarations): Edit[] {
  const edits: Edit[] = [];
  const note = ({ list, key, objectId }: Declaration): void =>
    void edits.push({ list, key, objectId, before: current.get(key), after: wanted.get(key) } as Edit);
  for (const [key, before] of current) if (wanted.get(key)?.value !== before.value) note(before);
  for (const [key, after] of wanted) if (!current.has(key)) note(after);
  return edits;
}

/** Whether it changes more of an existing function than its comment. */
export function isRedefinition(edit: Edit): boolean {
  if (edit.list !== 'functions' || !edit.before || !edit.after) return false;
  return describeFunction(edit.before.row.definition) !== describeFunction(edit.after.row.definition);
}

/** The edits that lead from one state to another. Lists that the two share are not looked at. */
export function editsOfStates(before: State, after: State): Edit[] {
  return LISTS.filter((list) => before[list] !== after[list]).flatMap((list) => {
    const all = (state: State): Declarations =>
      new Map(
        state[list].map((row) => declarationOf(list, row) as Declaration).map((each) => [each.key, each]),
      );
    return editsBetween(all(before), all(after));
  });
}

export function withEdits(state: State, edits: readonly Edit[]): State {
  const lists = [...grouped(edits, ({ list }) => list)].map(([list, own]) => {
    const section = sectionOf({ list });
    const objectIds = new Set(own.map(({ objectId }) => objectId));
    const keys = new Set(own.map(({ key }) => key));
    const stays = (row: RowOf<List>): boolean =>
      !objectIds.has(section.objectOf(row)) || !keys.has(declarationOf(list, row).key);
    return [list, [...state[list].filter(stays), ...own.flatMap(({ after }) => after?.row ?? [])]];
  });
  return { ...state, ...Object.fromEntries(lists) };
}
