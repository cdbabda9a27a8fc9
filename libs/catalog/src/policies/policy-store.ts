import { Injectable } from '@nestjs/common';
import { compareScalars, Types, type Syntax } from '#lib/expr';
import {
  expressionOf,
  pathOf,
  tagKeysUsedBy,
  type Mask,
  type Policy,
  type PolicyExpression,
  type Securable,
} from '#lib/policy';
import { withFunctions } from '#lib/query';
import { parseExpression } from '#lib/sql';
import { andThen, epochMs, type Eventually, type SnapshotPart } from '#lib/store';
import { Database } from '#lib/store/internal';
import { LRUCache } from 'lru-cache';
import { IDS_INSIDE } from '../namespace/dependents.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { PolicyEntity } from './policy.entity.js';

export type StoredPolicy = Policy &
  Readonly<Pick<PolicyEntity, 'comment' | 'createdBy' | 'createdAt'>> & { readonly sourceId?: string | null };

type PolicyJson = Omit<PolicyEntity, 'createdAt'> & { readonly createdAt: number };

/** The policies that are attached to each securable. */
const POLICY_RECORDS: SnapshotPart<{ readonly id: string; readonly policies: readonly PolicyJson[] }> = {
  name: 'policies',
  query: `
    SELECT "securableId" AS id, json_agg(p) AS policies FROM (
      SELECT id, securable_id AS "securableId", kind, name, restrictive, column_id AS "columnId", mask, mask_count AS "maskCount",
        expression, names, with_tags AS "withTags", tag_keys AS "tagKeys", except_ids AS "exceptIds", comment, author_id AS "authorId",
        to_ids AS "toIds", table_condition AS "when", match_columns AS "matchColumns",
        created_by AS "createdBy", ${epochMs('created_at')} AS "createdAt", source_id AS "sourceId", managed_at_id AS "managedAtId"
      FROM policies) p
    GROUP BY "securableId"`,
};

/** A policy is converted again only when it has changed. */
const converted = new WeakMap<PolicyJson, StoredPolicy>();

function policyFrom(json: PolicyJson, on: Securable): StoredPolicy {
  const known = converted.get(json);
  if (known?.on === on) return known;
  const policy = known ? { ...known, on } : toPolicy({ ...json, createdAt: new Date(json.createdAt) }, on);
  converted.set(json, policy);
  return policy;
}

/** Filters before masks, and then by name. */
function comparePolicies(a: Policy, b: Policy): number {
  const compare = (x: string, y: string): number => compareScalars(Types.string, x, y);
  return compare(b.kind, a.kind) || compare(a.name, b.name) || compare(a.id, b.id);
}

const parsed = new LRUCache<string, Syntax>({
  maxSize: 8_000_000,
  sizeCalculation: (_, text) => text.length + 100,
  memoMethod: (text) => parseExpression(text),
});

function maskOf(
  { id, mask: kind, maskCount: count }: PolicyEntity,
  expression: PolicyExpression | undefined,
): Mask {
  if (kind === 'HIDE' || kind === 'NULL' || kind === 'HASH') return { kind };
  if (kind === 'REDACT') return { kind, expression };
  if (kind === 'LAST' && count !== null) return { kind, count };
  if (kind === 'EXPRESSION' && expression) return { kind, expression };
  throw new Error(`The stored mask ${id} is incomplete`);
}

export function toPolicy(row: PolicyEntity, on: Securable): StoredPolicy {
  const {
    id,
    name,
    withTags,
    exceptIds,
    comment,
    authorId,
    createdBy,
    createdAt,
    expression: text,
    names,
    sourceId,
    managedAtId,
  } = row;
  const common = {
    id,
    name,
    on,
    withTags,
    when: row.when,
    matchColumns: row.matchColumns,
    toIds: row.toIds,
    exceptIds,
    comment,
    authorId,
    createdBy,
    createdAt,
    sourceId,
    managedAtId,
  };
  const expression =
    text !== null && names
      ? { text, names, syntax: withFunctions(parsed.memo(text), names.functions) }
      : undefined;
  if (row.kind === 'COLUMN MASK')
    return { ...common, kind: row.kind, columnId: row.columnId ?? undefined, mask: maskOf(row, expression) };
  if (!expression) throw new Error(`The stored filter ${id} is incomplete`);
  return { ...common, kind: row.kind, restrictive: row.restrictive, expression };
}

function toRow(policy: StoredPolicy): PolicyEntity {
  const { id, kind, name, withTags, comment, createdBy, createdAt } = policy;
  const mask = policy.kind === 'COLUMN MASK' ? policy : undefined;
  return {
    id,
    kind,
    name,
    withTags,
    comment,
    authorId: policy.authorId ?? null,
    sourceId: policy.sourceId ?? null,
    managedAtId: policy.managedAtId ?? null,
    createdBy,
    createdAt,
    securableId: policy.on.id,
    restrictive: policy.kind === 'ROW FILTER' && policy.restrictive,
    columnId: mask?.columnId ?? null,
    mask: mask?.mask.kind ?? null,
    maskCount: mask?.mask.kind === 'LAST' ? mask.mask.count : null,
    expression: expressionOf(policy)?.text ?? null,
    names: expressionOf(policy)?.names ?? null,
    tagKeys: tagKeysUsedBy(policy),
    when: policy.when ?? null,
    matchColumns: policy.matchColumns ?? null,
    toIds: policy.toIds ? [...policy.toIds] : null,
    exceptIds: [...policy.exceptIds],
  };
}

/** Loads and saves policies. It checks no access. */
@Injectable()
export class PolicyStore {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
  ) {
    database.keepInMemory(POLICY_RECORDS);
  }

  attachedTo(securables: readonly Securable[]): Eventually<StoredPolicy[]> {
    const byId = new Map<string, Securable>();
    for (const securable of securables) byId.set(securable.id, securable);
    return andThen(this.database.lookUp(POLICY_RECORDS, 'id', [...byId.keys()]), (records) => {
      const found: StoredPolicy[] = [];
      for (const { id, policies } of records)
        for (const json of policies) found.push(policyFrom(json, byId.get(id)!));
      return found.length > 1 ? found.sort(comparePolicies) : found;
    });
  }

  /** Those attached to the securable, to its containers and to anything inside it. */
  async around(scope: Securable): Promise<StoredPolicy[]> {
    const inside = await this.database.query<{ id: string }>(
      `SELECT DISTINCT securable_id AS id FROM policies WHERE securable_id IN (${IDS_INSIDE})`,
      [scope.id],
    );
    return this.attachedTo([...pathOf(scope), ...(await this.securables.byIds(inside.map(({ id }) => id)))]);
  }

  async byId(id: string): Promise<StoredPolicy | undefined> {
    const row = await this.database.repository(PolicyEntity).findOneBy({ id });
    const on = row && (await this.securables.byId(row.securableId));
    return row && on ? toPolicy(row, on) : undefined;
  }

  async save(policy: StoredPolicy): Promise<void> {
    await this.database.repository(PolicyEntity).save(toRow(policy), { transaction: false });
  }

  async delete({ id }: Policy): Promise<void> {
    await this.database.repository(PolicyEntity).delete(id);
  }
}
