import { isAdmin, type Securable, type Subject } from '#lib/policy';
import type { AccessEffect } from '../plan/plan.js';
import type { World } from '../state/world.js';

/** Stands for a name that the viewer may not know. */
export const WITHHELD = '(hidden)';

export interface Clearance {
  /** Whether the viewer may be told who has access to the object. */
  readonly shows: (object: Securable) => boolean;
  /** Of other objects, whether the viewer may know that they exist. */
  readonly sees?: (object: Securable) => boolean;
}

/** `managed` holds the objects of the viewer's folder. Offline there is no viewer, and no secret. */
export function clearanceOf(
  viewer: Subject | undefined,
  world: World,
  managed?: ReadonlySet<string>,
): Clearance {
  if (!viewer || isAdmin(viewer)) return { shows: () => true };
  return {
    shows: (object) => managed?.has(object.id) || world.access(viewer, object).manages,
    sees: (object) => world.access(viewer, object).visible,
  };
}

/** What the viewer of a plan or a preview is told. */
export class Audience {
  constructor(
    private readonly world: World,
    private readonly clearance: Clearance,
  ) {}

  /** It gives the data of something that the viewer manages, or lies in such a share in either state. */
  hearsOf(id: string, after: World): boolean {
    const { world } = this;
    return (
      world
        .withBases(id)
        .some((base) => world.withSources(base).some((each) => this.clearance.shows(world.object(each)))) ||
      [world, after].some((state) =>
        state.sharingsOf(id).some(({ shareId }) => this.clearance.shows(state.object(shareId))),
      )
    );
  }

  /** Whether columns, policies and tags may be named. */
  knowsDetailsOf(id: string): boolean {
    const { world } = this;
    const tables = world.tablesBehind(id);
    const isShown = (each: string): boolean => this.clearance.shows(world.object(each));
    return this.sees(world.object(id)) && (tables.length > 0 ? tables : [id]).every(isShown);
  }

  nameOf(id: string): string {
    const object = this.world.object(id);
    return this.sees(object) ? object.fullName : `a ${object.kind.toLowerCase()} that you may not see`;
  }

  private sees(object: Securable): boolean {
    return this.clearance.shows(object) || (this.clearance.sees?.(object) ?? false);
  }
}

/** Keeps which way rows and columns change, and names none of them. */
export function withoutDetails(effect: AccessEffect): AccessEffect {
  const rows = (words: string | null): string | null =>
    words?.startsWith('rows filtered') ? 'some rows' : words;
  const staysReadable = effect.rowsBefore !== null && effect.rowsAfter !== null;
  const directions = new Set(staysReadable ? effect.columns.map(({ direction }) => direction) : []);
  return {
    ...effect,
    rowsBefore: rows(effect.rowsBefore),
    rowsAfter: rows(effect.rowsAfter),
    sensitiveTags: [],
    columns: [...directions].sort().map((direction) => ({
      name: WITHHELD,
      before: WITHHELD,
      after: WITHHELD,
      direction,
      sensitiveTags: [],
    })),
  };
}
