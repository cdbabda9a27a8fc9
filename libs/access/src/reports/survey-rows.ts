import { formatName } from '#lib/expr';
import type { PrincipalKind, Securable, SecurableKind, Subject } from '#lib/policy';
import { compareTexts, remembered, type ReadPath, type ReadPaths, type World } from '#lib/policy-files';
import type { Knowledge } from './access-knowledge.js';
import { AccessPaths, doubtAbout, type PathInfo, type ReaderInfo } from './access-paths.js';
import type { Tagged } from './tagged.js';

interface AboutObject {
  /** The full name of a table, a view or a volume. */
  readonly table: string;
  readonly objectKind: SecurableKind;
  /** What could not be told. The row then counts as giving more, never less. */
  readonly note: string | null;
}

/** One path of a principal to one object. */
export interface ReadableInfo extends AboutObject, ReaderInfo {}

interface TaggedColumn extends Pick<AboutObject, 'note'> {
  /** Null for a volume, and where a path gives no column. */
  readonly column: string | null;
  /** The tag's. */
  readonly value: string | null;
  /** The mask's kind. Null where the column is clear. */
  readonly mask: string | null;
}

/** One path of a principal to one column under a tag. */
export interface TagReaderInfo extends AboutObject, TaggedColumn, Omit<PathInfo, 'via'> {
  readonly principal: string;
  readonly kind: PrincipalKind;
}

const DROPPED =
  'The column was dropped. Whether it is read in earlier versions, and under which mask, cannot be told.';
const UNKNOWN_MASKS = 'The view rests on a table that you may not audit, so its masks cannot be told.';
const NO_COLUMN = 'No column is given, though counts may be.';
const WHOLE_VOLUME = { through: null, rows: 'ALL', note: null } as const;

const about = ({ fullName, kind }: Securable): Omit<AboutObject, 'note'> => ({
  table: fullName,
  objectKind: kind,
});
const who = ({ name, kind }: Subject): Pick<ReaderInfo, 'principal' | 'kind'> => ({ principal: name, kind });

/** The rows of the reports that span objects, from the same paths as the report on one table. */
export class SurveyRows {
  constructor(
    private readonly world: World,
    private readonly paths: ReadPaths,
    private readonly knows: Knowledge,
  ) {}

  readable(object: Securable): Iterable<ReadableInfo[]> {
    if (object.kind === 'VOLUME')
      return this.ofVolume(object, { ...WHOLE_VOLUME, predicate: 'TRUE', masks: [], via: [] });
    const paths = new AccessPaths(this.world, object, this.paths, this.knows);
    return this.byPrincipal(object, (path) => [
      { ...about(object), ...paths.readerOf(path), note: doubtAbout(path) },
    ]);
  }

  tagged(object: Securable, tagged: Tagged): Iterable<TagReaderInfo[]> {
    if (object.kind === 'VOLUME')
      return this.ofVolume(object, {
        ...WHOLE_VOLUME,
        column: null,
        value: tagged.whole?.value ?? null,
        mask: null,
      });
    const paths = new AccessPaths(this.world, object, this.paths, this.knows);
    // Principals whom the policies do not tell apart share a reading.
    const known = new Map<object, TaggedColumn[]>();
    return this.byPrincipal(object, (path) => {
      const { through, rows } = paths.wayOf(path);
      const { name: principal, kind } = path.subject;
      const { fullName: table, kind: objectKind } = object;
      const given = paths.tree ? path.tables[0]!.columns : path.reading;
      return remembered(known, given, () => this.columnsOf(paths, path, tagged)).map(
        ({ column, value, mask, note }) => ({
          principal,
          kind,
          table,
          objectKind,
          column,
          value,
          mask,
          through,
          rows,
          note,
        }),
      );
    });
  }

  private columnsOf(paths: AccessPaths, path: ReadPath, { whole, columns }: Tagged): TaggedColumn[] {
    const { world } = this;
    const { asked, tree } = paths;
    const doubt = doubtAbout(path);
    const found: TaggedColumn[] = [];
    const add = (
      column: string,
      value: string | null,
      mask: string | null | undefined,
      note = doubt,
    ): void => {
      if (mask !== undefined) found.push({ column, value, mask, note });
    };
    for (const each of tree?.all ?? []) {
      const tag = columns.get(each.id) ?? (each.path.length === 1 ? whole : undefined);
      if (tag) add(formatName(each.path), tag.value, paths.maskOn(path, each));
    }
    for (const [id, { value }] of path.object.kind === 'TABLE' || doubt ? columns : [])
      if (!tree?.byId(id)) add(world.columnName(asked.id, id), value, null, DROPPED);
    if (!whole) return found;
    for (const { name } of world.viewRow(asked.id)?.query?.fields ?? []) {
      const column = formatName([name]);
      add(column, whole.value, paths.viewMaskOn(path, column), paths.overseesTables ? doubt : UNKNOWN_MASKS);
    }
    return found.length > 0
      ? found
      : [{ column: null, value: whole.value, mask: null, note: doubt ?? NO_COLUMN }];
  }

  private *byPrincipal<Row extends Pick<PathInfo, 'through'>>(
    object: Securable,
    rowsOf: (path: ReadPath) => Row[],
  ): Iterable<Row[]> {
    const byName = new Map<string, ReadPath[]>();
    for (const path of this.paths.to(object.id)) {
      remembered(byName, path.subject.name.toLowerCase(), () => []).push(path);
      yield [];
    }
    for (const name of [...byName.keys()].sort()) {
      const own = byName.get(name)!;
      const rows = own.flatMap(rowsOf);
      // Hidden paths that look alike are one, so that their number stays hidden too.
      const distinct =
        own.length > 1 ? [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()] : rows;
      yield distinct.sort((a, b) => compareTexts(a.through ?? '', b.through ?? ''));
    }
  }

  private ofVolume<Rest>(
    volume: Securable,
    rest: Rest,
  ): (Omit<AboutObject, 'note'> & Pick<ReaderInfo, 'principal' | 'kind'> & Rest)[][] {
    return this.paths
      .holders(volume.id, 'READ VOLUME')
      .sort((a, b) => compareTexts(a.name.toLowerCase(), b.name.toLowerCase()))
      .map((subject) => [{ ...about(volume), ...who(subject), ...rest }]);
  }
}
