import { didYouMean, WeirError } from '#lib/errors';
import { formatName } from '#lib/expr';
import {
  containersOf,
  isAdmin,
  labelOf,
  MAX_NAME_LENGTH,
  pathKey,
  type Securable,
  type SecurableKind,
  type Subject,
} from '#lib/policy';
import { parseName } from '#lib/sql';
import { Readings } from '../access/readings.js';
import { droppedFrom } from '../state/dropped-names.js';
import type { ColumnRow, PrincipalRow } from '../state/state.js';
import type { World } from '../state/world.js';
import type { Text } from '../yaml/node.js';
import type { ValueReader } from '../yaml/values.js';

const LEVELS = ['CATALOG', 'SCHEMA', 'TABLE'] as const;

/** As in SQL, but backticks are needed only around a part that holds a dot. */
export function partsOf(name: string): readonly string[] {
  return name.includes('`') ? parseName(name) : name.trim().split('.');
}

/** Finds what the names in files stand for. What the viewer may not see does not exist. */
export class Names {
  constructor(
    readonly world: World,
    readonly yaml: ValueReader,
    /** Absent offline, where the snapshot is all that there is to see. */
    readonly viewer: Subject | undefined,
    /** The state whose grants say what the viewer may do. */
    private readonly granted = world,
  ) {}

  sees(object: Securable): boolean {
    return !this.viewer || this.granted.access(this.viewer, object).visible;
  }

  /** Files name a share's tables, so managing one takes seeing them all. */
  manages(object: Securable): boolean {
    const { viewer, granted } = this;
    if (!viewer) return true;
    const entries =
      object.kind === 'SHARE'
        ? granted.state.sharedTables.filter(({ shareId }) => shareId === object.id)
        : [];
    return (
      granted.access(viewer, object).manages &&
      entries.every(({ tableId }) => this.sees(granted.object(tableId)))
    );
  }

  requireManage(object: Securable): void {
    if (this.manages(object)) return;
    const problem = `${this.viewer?.name} lacks MANAGE on ${labelOf(object)}${object.kind === 'SHARE' ? ', or may not see all its tables' : ''}`;
    const { id, kind, fullName: name } = object;
    throw new WeirError('PERMISSION_DENIED', problem, {
      refusal: { reason: problem, object: { id, kind, name } },
    });
  }

  /** For a mapping table: messages about it would name columns that may be hidden from the viewer. */
  requireColumns(table: Securable): void {
    const { viewer, granted } = this;
    if (!viewer || this.manages(table)) return;
    if (new Readings(granted).of(table.id, viewer)?.tables[0]?.decision.masks.length !== 0)
      this.requireManage(table);
  }

  /** `known` spares the check of what the viewer sees. */
  object(kind: SecurableKind, name: Text, known?: ReadonlySet<string>): Securable | undefined {
    const parts = this.yaml.attempt(name, () => partsOf(name.text));
    if (!parts) return undefined;
    const levels = [...containersOf(kind), kind].map((level) => level.toLowerCase());
    if (parts.length !== levels.length) {
      const problem = `${name.text} is not the full name of a ${levels.at(-1)}`;
      return this.yaml.error(name, problem, `Write it as ${levels.join('.')}.`);
    }
    const found = this.world.named(kind, parts);
    if (found && (known?.has(found.id) || this.sees(found))) return found;
    if (this.wasDropped(kind, parts)) return this.skipDropped(kind, name);
    const problem = `The ${levels.at(-1)} ${name.text} does not exist${this.viewer ? ', or you may not see it' : ''}`;
    return this.yaml.error(name, problem, () => this.nearest(kind, parts));
  }

  /** The view of that name, or else the table. */
  tableOrView(name: Text): Securable | undefined {
    const parts = this.yaml.attempt(name, () => partsOf(name.text));
    const view = parts && this.world.named('VIEW', parts);
    if (view && this.sees(view)) return view;
    if (parts && this.wasDropped('VIEW', parts)) return this.skipDropped('VIEW', name);
    return parts && this.object('TABLE', name);
  }

  /** A catalog, a schema, or a table or a view, by the number of its parts. */
  inNamespace(name: Text, deepest: 'SCHEMA' | 'TABLE'): Securable | undefined {
    const parts = this.yaml.attempt(name, () => partsOf(name.text));
    const kind = parts && (LEVELS[Math.min(parts.length - 1, LEVELS.indexOf(deepest))] ?? deepest);
    return kind === 'TABLE' ? this.tableOrView(name) : kind && this.object(kind, name);
  }

  principal(name: Text): PrincipalRow | undefined {
    return (
      this.world.roster.named(name.text) ??
      this.yaml.error(name, `No user, service principal, recipient or group is named ${name.text}`, () => {
        if (name.text.includes(',')) return 'Write several names as [a, b].';
        const names = this.world.state.principals.map((principal) => principal.name);
        return didYouMean(name.text, names) ?? 'Declare it under groups, or create it with SQL.';
      })
    );
  }

  /** A dropped column is found only where no other has its name, or where its id is `preferred`. */
  column(table: Securable, name: Text, preferred?: string | null): ColumnRow | undefined {
    const parts = this.yaml.attempt(name, () => partsOf(name.text));
    if (!parts) return undefined;
    const columns = this.world.tableRow(table.id)?.columns ?? [];
    const [last, key] = [parts.at(-1)?.toLowerCase(), pathKey(parts)];
    const namesakes = columns.filter(
      ([, path]) => path.at(-1)?.toLowerCase() === last && pathKey(path) === key,
    );
    return (
      namesakes.find(([id]) => id === preferred) ??
      namesakes.find(([, , dropped]) => !dropped) ??
      namesakes[0] ??
      this.yaml.error(
        name,
        `${table.fullName} has no column ${name.text}`,
        () =>
          didYouMean(
            name.text,
            columns.map(([, path]) => formatName(path)),
          ) ?? 'If it was just added, run REFRESH TABLE.',
      )
    );
  }

  /** The name of something that files can create. */
  fresh(name: Text, { slashes = false } = {}): string | undefined {
    const { text } = name;
    const odd = /[\p{Cc}\p{Cs}]/u.test(text) || (!slashes && /\/|^\.\.?$/.test(text));
    if (text !== '' && text === text.trim() && text.length <= MAX_NAME_LENGTH && !odd) return text;
    const advice = `Use 1 to ${MAX_NAME_LENGTH} printable characters, with no ${slashes ? '' : 'slash, and no '}space at either end.`;
    return this.yaml.error(name, 'This cannot be a name', advice);
  }

  /** Only the stewards of its container learn that it was there. They would also see a namesake. */
  private wasDropped(kind: SecurableKind, parts: readonly string[]): boolean {
    const { world, viewer } = this;
    // What the files say of a dropped table may be meant for the view that has taken its name.
    const rivals = kind === 'TABLE' || kind === 'VIEW' ? (['TABLE', 'VIEW'] as const) : [kind];
    if (parts.length !== containersOf(kind).length + 1 || rivals.some((each) => world.named(each, parts)))
      return false;
    const id = droppedFrom(world, kind, parts);
    if (id === undefined) return false;
    return !viewer || isAdmin(viewer) || this.manages(world.object(id));
  }

  private skipDropped(kind: SecurableKind, name: Text): undefined {
    const problem = `The ${kind.toLowerCase()} ${name.text} was dropped, so what the files say of it is ignored`;
    return this.yaml.warn(name, problem, 'Take it out of the files, or create it again and apply them.');
  }

  private nearest(kind: SecurableKind, parts: readonly string[]): string {
    const container = containersOf(kind).at(-1);
    const parent = container && this.world.named(container, parts.slice(0, -1));
    const wanted = formatName(parts);
    const near = this.world.state.objects
      .filter((row) => row.kind === kind && (!parent || row.parentId === parent.id))
      .map(({ id }) => this.world.object(id))
      .filter((object) => didYouMean(wanted, [object.fullName]))
      .filter((object) => this.sees(object));
    const names = near.map(({ fullName }) => fullName);
    return didYouMean(wanted, names) ?? 'Create or register it first, or take it out of the files.';
  }
}
