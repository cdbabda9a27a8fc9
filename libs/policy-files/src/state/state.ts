import type {
  FunctionBindings,
  FunctionDefinition,
  Grant,
  Mask,
  NameBindings,
  Policy,
  PrincipalKind,
  SecurableKind,
  TableShape,
  TagClauses,
  TagCondition,
} from '#lib/policy';
import type { ViewQuery, ViewSource } from '#lib/query';

/** All that decides who sees what, as plain JSON. It holds no rows of data, locations, tokens or keys. */
export interface State {
  readonly revision: number;
  readonly principals: readonly PrincipalRow[];
  readonly members: readonly MemberRow[];
  readonly objects: readonly ObjectRow[];
  readonly tables: readonly TableRow[];
  readonly views: readonly ViewRow[];
  readonly tags: readonly TagRow[];
  readonly assignments: readonly AssignmentRow[];
  readonly grants: readonly GrantRow[];
  readonly functions: readonly FunctionRow[];
  readonly filters: readonly PolicyRow[];
  readonly masks: readonly PolicyRow[];
  readonly floors: readonly FloorRow[];
  readonly shares: readonly ShareRow[];
  readonly sharedTables: readonly SharedTableRow[];
  readonly folders: readonly FolderRow[];
  /** Absent in older snapshots. */
  readonly dropped?: readonly DroppedRow[];
}

/** Who made a change, and when, as an ISO time. */
export interface Authorship {
  readonly by: string;
  readonly at: string;
}

export interface PrincipalRow {
  readonly id: string;
  readonly name: string;
  readonly kind: PrincipalKind;
  readonly source: string;
  readonly active: boolean;
  readonly userName: string;
  readonly attributes: Readonly<Record<string, string>>;
}

export interface MemberRow {
  readonly groupId: string;
  readonly memberId: string;
  readonly fromClaims: boolean;
}

export interface ObjectRow {
  readonly id: string;
  readonly kind: SecurableKind;
  readonly parentId: string | null;
  readonly name: string;
  readonly ownerId: string;
}

/** A name that a dropped object has had. */
export interface DroppedRow extends Omit<ObjectRow, 'ownerId'> {
  /** No other object has had the name since. */
  readonly isLast: boolean;
}

export type ColumnRow = readonly [
  id: string,
  path: readonly string[],
  dropped: boolean,
  firstDeltaId: string,
  firstVersion: number,
  successorId?: string | null,
];

export interface TableRow extends TableShape {
  readonly id: string;
  /** Changes with the schema and the properties. */
  readonly digest: string;
  /** Its retention properties, if it has any. */
  readonly retention?: Readonly<Record<string, string>> | null;
  readonly sourceIds: readonly string[];
  /** Column lineage leads on from it. */
  readonly hasCopies?: boolean;
  readonly columns: readonly ColumnRow[];
}

export interface ViewRow {
  readonly id: string;
  /** The tables and views that it names. Null where only engines can read it. */
  readonly sources: readonly ViewSource[] | null;
  /** Null for engines' views. Absent in the snapshots of release 0.1.0. */
  readonly query?:
    | (Omit<ViewQuery, 'query'> & {
        readonly sql: string;
        readonly functions?: FunctionBindings | null | undefined;
      })
    | null;
}

export interface TagRow {
  readonly id: string;
  readonly name: string;
  readonly allowedValues: readonly string[] | null;
  /** False is the default, under which it propagates where a mask matches it. */
  readonly propagates: boolean | 'never';
  readonly comment: string | null;
}

export interface AssignmentRow extends TagCondition {
  readonly securableId: string;
  /** Empty for a tag on the object itself. */
  readonly columnId: string;
  /** For a propagated tag: the ids of the table and the column that it came from, with a space between. */
  readonly source?: string | null;
}

export interface GrantRow extends Grant {
  /** What made it, such as an access request, if no steward did. */
  readonly origin: string | null;
  readonly made?: Authorship;
}

export interface FunctionRow {
  readonly definition: FunctionDefinition;
  readonly comment: string | null;
}

export interface PolicyRow extends TagClauses {
  readonly securableId: string;
  readonly kind: Policy['kind'];
  readonly name: string;
  readonly restrictive: boolean;
  readonly columnId: string | null;
  readonly mask: Mask['kind'] | null;
  readonly maskCount: number | null;
  readonly expression: string | null;
  readonly names: NameBindings | null;
  readonly toIds?: readonly string[] | null | undefined;
  readonly exceptIds: readonly string[];
  /** For a propagated mask: the id of the table and the name of the mask that it came from, with a space between. */
  readonly source?: string | null;
  readonly comment: string | null;
  readonly made?: Authorship;
}

export interface FolderRow {
  readonly name: string;
  /** The ids of the catalogs, schemas, groups, tags, shares and functions that it manages. */
  readonly claims: readonly string[];
}

export interface FloorRow extends Pick<PolicyRow, 'securableId' | 'name' | 'withTags' | 'comment' | 'made'> {
  readonly keep: string;
}

export interface ShareRow {
  readonly id: string;
  readonly name: string;
  readonly comment: string | null;
}

export interface SharedTableRow {
  readonly shareId: string;
  readonly tableId: string;
  readonly as: readonly string[];
  readonly history: boolean;
  readonly made?: Authorship;
}

/** The id of a group, tag, share or function that exists only in the files so far. */
export function provisionalId(kind: string, name: string): string {
  return `new ${kind} ${name.toLowerCase()}`;
}
