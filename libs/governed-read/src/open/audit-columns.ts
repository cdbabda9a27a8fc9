import { hash } from 'node:crypto';
import type { AuditColumn, ReadStart } from '#lib/audit';
import type { RegisteredTable } from '#lib/catalog';
import type { Field } from '#lib/expr';
import {
  type Column,
  ColumnTree,
  effectiveTagSetOf,
  letsValuesThrough,
  otherInputsOf,
  pathsOverlap,
  type ResolvedMask,
  type Securable,
} from '#lib/policy';
import { formatName } from '#lib/sql';
import type { GovernedScan } from '../deciding/decider.js';

type Path = readonly string[];

type ColumnTags = Pick<AuditColumn, 'tags' | 'sourceTags'>;

type Tagged = Pick<GovernedScan, 'table'> & Partial<Pick<GovernedScan, 'under'>>;

export const tagsOn = (securable: Securable): ReadStart['tags'] =>
  Object.fromEntries(effectiveTagSetOf(securable));

export function viewTagsOf(views: readonly Securable[] = []): ReadStart['viewTags'] {
  const tagged = views.filter((view) => effectiveTagSetOf(view).size > 0);
  return tagged.length > 0 ? Object.fromEntries(tagged.map((view) => [view.id, tagsOn(view)])) : undefined;
}

/** A shallow clone's data also has the tags of its sources, even where it gives them other values. */
export function auditTagsOf({ table, under }: Tagged): Pick<ReadStart, 'tags' | 'viewTags' | 'sourceTags'> {
  const ofSources = table.sources.map(({ securable }) => tagsOn(securable));
  return {
    tags: Object.fromEntries([...ofSources, tagsOn(table.securable)].flatMap((tags) => Object.entries(tags))),
    viewTags: viewTagsOf(under),
    sourceTags: ofSources.length > 0 ? ofSources : undefined,
  };
}

const tagKeys = new WeakMap<RegisteredTable, string>();

/** Equal while a record of the read would have the same tags. */
export function tagsKeyOf({ table, under }: Tagged): string {
  const key =
    tagKeys.get(table) ?? hash('sha256', JSON.stringify([auditTagsOf({ table }), [...tagsByColumn(table)]]));
  tagKeys.set(table, key);
  return key + JSON.stringify(viewTagsOf(under) ?? {});
}

/** The served `fields` that a statement uses. A nested field is listed where it has a tag or a mask of its own. */
export function auditColumnsOf(
  table: RegisteredTable,
  fields: readonly Field[],
  used: readonly Path[],
  masks: readonly ResolvedMask[] = [],
): AuditColumn[] {
  const paths = [
    ...used,
    ...masks.flatMap((mask) => (touches(used, mask.column) ? otherInputsOf(mask) : [])),
  ];
  const masked = new Map(masks.map((mask) => [mask.column.id, !letsValuesThrough(mask)]));
  const tags = tagsByColumn(table);
  const isRead = (column: Column): boolean => touches(paths, column);
  // A map's keys stay clear, whatever masks its values.
  const isMasked = ({ id, field, children }: Column): boolean =>
    masked.get(id) === true ||
    (children.length > 0 && field.type.kind !== 'map' && children.filter(isRead).every(isMasked));
  const entriesOf = (column: Column, isInMasked: boolean): AuditColumn[] => {
    const { id, path, children } = column;
    const hidesAll = isInMasked || isMasked(column);
    const inner = children.filter(isRead).flatMap((child) => entriesOf(child, hidesAll));
    if (path.length > 1 && !tags.has(id) && !masked.has(id)) return inner;
    return [
      { name: formatName(path), served: hidesAll ? 'MASKED' : 'CLEAR', tags: {}, ...tags.get(id) },
      ...inner,
    ];
  };
  return new ColumnTree(fields).roots.filter(isRead).flatMap((root) => entriesOf(root, false));
}

/** For keys to the storage, whose files still hold the tagged columns that were dropped. */
export function droppedColumnsOf(table: RegisteredTable): AuditColumn[] {
  return table.columns
    .filter(({ dropped, tags }) => dropped && tags.size > 0)
    .map(({ path, tags }) => ({ name: formatName(path), served: 'CLEAR', tags: Object.fromEntries(tags) }));
}

const touches = (paths: readonly Path[], column: Column): boolean =>
  paths.some((path) => pathsOverlap(path, column.path));

function tagsByColumn(table: RegisteredTable): Map<string, ColumnTags> {
  const byId = new Map<string, ColumnTags>();
  for (const { columns } of [...table.sources, table])
    for (const { id, tags } of columns) {
      if (tags.size === 0) continue;
      const { tags: earlier = {}, sourceTags = [] } = byId.get(id) ?? {};
      const lost = Object.entries(earlier).filter(([key, value]) => tags.has(key) && tags.get(key) !== value);
      const overridden = lost.length > 0 ? [...sourceTags, Object.fromEntries(lost)] : sourceTags;
      byId.set(id, {
        tags: { ...earlier, ...Object.fromEntries(tags) },
        ...(overridden.length > 0 && { sourceTags: overridden }),
      });
    }
  return byId;
}
