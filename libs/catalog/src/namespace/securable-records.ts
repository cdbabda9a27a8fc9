import { containersOf, type Securable, type SecurableKind } from '#lib/policy';
import { formatName } from '#lib/sql';
import { epochMs, type SnapshotPart } from '#lib/store';
import type { SecurableEntity } from './securable.entity.js';

type Details = Pick<
  SecurableEntity,
  'comment' | 'location' | 'hashKeyVersion' | 'createdBy' | 'createdAt' | 'updatedAt'
>;

export interface StoredSecurable extends Securable, Readonly<Details> {
  readonly ownerName: string;
  readonly parent?: StoredSecurable | undefined;
}

export interface SecurableRecord extends Readonly<Omit<SecurableEntity, 'createdAt' | 'updatedAt'>> {
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly tags: readonly [string, string | null][] | null;
}

export const childrenKey = (parentId: string | null, kind: SecurableKind): string => `${parentId}/${kind}`;

export const nameKey = (parentId: string | null, kind: SecurableKind, name: string): string =>
  [parentId, kind, name].join('/');

export const SECURABLE_RECORDS: SnapshotPart<SecurableRecord> = {
  name: 'securables',
  query: `
    SELECT id, kind, parent_id AS "parentId", name, owner_id AS "ownerId", comment, location,
      hash_key_version AS "hashKeyVersion", created_by AS "createdBy",
      ${epochMs('created_at')} AS "createdAt", ${epochMs('updated_at')} AS "updatedAt",
      (SELECT json_agg(json_build_array(key, value) ORDER BY key) FROM tag_assignments
        WHERE securable_id = securables.id AND column_id = '') AS tags
    FROM securables`,
  indexes: {
    name: { keyOf: ({ parentId, kind, name }) => nameKey(parentId, kind, name) },
    children: { keyOf: ({ parentId, kind }) => childrenKey(parentId, kind) },
    location: { keyOf: ({ location }) => location },
  },
};

/** Where a securable's containers and owners are found: the snapshot, or the rows of one query. */
export interface SecurableSource {
  record(id: string): SecurableRecord | undefined;
  ownerName(record: SecurableRecord): string | undefined;
}

const NO_TAGS: Securable['tags'] = new Map();
const built = new WeakMap<SecurableRecord, StoredSecurable>();

/**
 * Converts records. It gives the same object again until the record, its owner's name or a container changes.
 * Tables are too many to keep twice.
 */
export function securablesFrom(source: SecurableSource): (record: SecurableRecord) => StoredSecurable {
  const containers = new Map<string, StoredSecurable>();
  const containerOf = ({ id, parentId }: SecurableRecord): StoredSecurable => {
    const known = containers.get(parentId ?? '');
    if (known) return known;
    const record = parentId === null ? undefined : source.record(parentId);
    if (!record) throw new Error(`The container of ${id} is missing`);
    const container = convert(record);
    containers.set(record.id, container);
    return container;
  };
  const convert = (record: SecurableRecord): StoredSecurable => {
    const parent = containersOf(record.kind).length > 0 ? containerOf(record) : undefined;
    const ownerName = source.ownerName(record);
    if (ownerName === undefined) throw new Error(`The owner of ${record.id} is missing`);
    if (record.kind === 'TABLE') return toSecurable(record, ownerName, parent);
    const known = built.get(record);
    if (known && known.parent === parent && known.ownerName === ownerName) return known;
    const securable = toSecurable(record, ownerName, parent);
    built.set(record, securable);
    return securable;
  };
  return convert;
}

function toSecurable(record: SecurableRecord, ownerName: string, parent?: StoredSecurable): StoredSecurable {
  const { id, kind, name, ownerId, comment, location, hashKeyVersion, createdBy, tags } = record;
  return {
    id,
    kind,
    name,
    fullName: parent ? `${parent.fullName}.${formatName([name])}` : formatName([name]),
    parent,
    ownerId,
    ownerName,
    comment,
    location,
    hashKeyVersion,
    tags: tags ? new Map(tags) : NO_TAGS,
    createdBy,
    createdAt: new Date(record.createdAt),
    updatedAt: new Date(record.updatedAt),
  };
}
