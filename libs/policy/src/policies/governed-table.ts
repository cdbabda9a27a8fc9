import type { Field } from '#lib/expr';
import type { Securable } from '../securable.js';
import type { TagSet } from '../tags/tag-set.js';
import type { Policy } from './policy.js';

/** A table's schema at one version of its log. */
export interface TableShape {
  /** The id in the log, which changes when the table is deleted and made again. */
  readonly deltaId: string;
  readonly version: number;
  readonly columnMapping: boolean;
  readonly fields: readonly Field[];
}

/** A column that the catalog has seen. It stays known after it is dropped, since old versions hold it. */
export interface KnownColumn {
  readonly id: string;
  readonly path: readonly string[];
  readonly tags: TagSet;
  readonly dropped: boolean;
  readonly firstSeen: Pick<TableShape, 'deltaId' | 'version'>;
  /** The column that holds its values since an engine renamed it, as a steward has declared. */
  readonly successorId?: string | null | undefined;
}

/** All that the catalog knows that bears on who sees what of one table. */
export interface GovernedTable {
  readonly securable: Securable;
  /** As last copied from the log. */
  readonly shape: TableShape;
  readonly columns: readonly KnownColumn[];
  /** Those attached to the table, its schema and its catalog, whether they apply or not. */
  readonly policies: readonly Policy[];
  readonly hashKeyId: string;
  /** The fields of the mapping tables that its filters use, by table id. A dropped one is absent. */
  readonly mappingFields: ReadonlyMap<string, readonly Field[]>;
}
