import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { misleadingValue, type Securable, type Subject } from '#lib/policy';
import type { Name } from '#lib/sql';
import type { Eventually } from '#lib/store';
import { Database } from '#lib/store/internal';
import { In } from 'typeorm';
import { Authorizer } from '../access/authorizer.js';
import { denied } from '../access/refusals.js';
import { Creator, type Creation } from '../namespace/creator.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import { MASKED_TAGS, MENTIONED_TAGS } from '../policies/tag-clauses-sql.js';
import { storedValue } from './tag-admission.js';
import { TagHooks } from './tag-hooks.js';
import { refuse, requirePlainKey, valuesInUse } from './tag-spelling.js';
import { type TagAssignmentEntity, TagDefinitionEntity } from './tag.entities.js';

/** SQL for whether a tag passes to derived columns, over its rows in `securables` and `tag_definitions`. */
export const TAG_FOLLOWS = `coalesce(propagates, EXISTS (SELECT FROM policies WHERE policies.kind = 'COLUMN MASK'
  AND securables.name = ANY(tag_keys) AND ${MASKED_TAGS} @> jsonb_build_array(jsonb_build_object('key', securables.name))))`;

/** Tag keys, and for governed tags the values that they allow. */
@Injectable()
export class TagDefinitions {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
  ) {}

  create(
    caller: Caller,
    creation: Creation & {
      allowedValues?: readonly string[] | null | undefined;
      propagates?: boolean | null | undefined;
    },
  ): Promise<void> {
    return this.gatekeeper.change(caller, 'CREATE TAG', async (subject) => {
      const key = creation.name.at(-1) ?? '';
      if (!(await this.named(key))) await requirePlainKey(this.database, key);
      const freeName = await this.creator.freeName(subject, 'TAG', creation);
      if (!freeName) return;
      const allowedValues = storedValues(creation.allowedValues ?? null);
      await this.requirePlainValues(freeName.name, allowedValues ?? []);
      const { propagates = null } = creation;
      const id = await this.creator.insert(caller, freeName, {
        comment: creation.comment,
        audited: { allowedValues, propagates },
      });
      await this.database.repository(TagDefinitionEntity).insert({ id, allowedValues, propagates });
    });
  }

  /** Null allows any value. */
  setAllowedValues(caller: Caller, name: Name, values: readonly string[] | null): Promise<void> {
    return this.gatekeeper.change(caller, 'ALTER TAG', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, { kind: 'TAG', name });
      const allowedValues = storedValues(values);
      if (allowedValues) await this.requireOnly(securable, allowedValues);
      await this.requirePlainValues(securable.name, allowedValues ?? []);
      const definitions = this.database.repository(TagDefinitionEntity);
      const before = await definitions.findOneByOrFail({ id: securable.id });
      await definitions.update(securable.id, { allowedValues });
      await this.audit.recordChange(caller, {
        action: 'ALTER TAG',
        object: auditObjectOf(securable),
        before: { allowedValues: before.allowedValues },
        after: { allowedValues },
      });
    });
  }

  /** Null is the default. Turning it on carries the tag along all known lineage at once. Turning it off takes no tag away. */
  setPropagates(caller: Caller, name: Name, propagates: boolean | null): Promise<void> {
    return this.gatekeeper.change(caller, 'ALTER TAG', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, { kind: 'TAG', name });
      const definitions = this.database.repository(TagDefinitionEntity);
      if (
        propagates === false &&
        (await definitions.findOneByOrFail({ id: securable.id })).propagates !== false
      )
        await this.requireMasksManaged(subject, securable);
      await definitions.update(securable.id, { propagates });
      await this.audit.recordChange(caller, {
        action: 'ALTER TAG',
        object: auditObjectOf(securable),
        after: { propagates },
      });
      for (const hook of this.hooks.registered) await hook.madePropagating(securable.name);
    });
  }

  /** By tag id. */
  propagating(caller: Caller, ids: readonly string[]): Promise<Map<string, boolean>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async () => {
      const rows = await this.database.query<{ id: string; follows: boolean }>(
        `SELECT id, ${TAG_FOLLOWS} AS follows FROM securables JOIN tag_definitions USING (id) WHERE id = ANY($1::uuid[])`,
        [ids],
      );
      return new Map(rows.map(({ id, follows }) => [id, follows]));
    });
  }

  /** By tag id; null where any value is allowed. Every principal may see the tags' definitions. */
  allowedValues(caller: Caller, ids: readonly string[]): Promise<Map<string, string[] | null>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async () => {
      const definitions = await this.database.repository(TagDefinitionEntity).findBy({ id: In(ids) });
      return new Map(definitions.map(({ id, allowedValues }) => [id, allowedValues]));
    });
  }

  private named(key: string): Eventually<Securable | undefined> {
    return this.securables.byName({ kind: 'TAG', name: [key] });
  }

  /** Those in use may stay in the list. */
  private async requirePlainValues(key: string, values: readonly string[]): Promise<void> {
    const { matched, assigned } = await valuesInUse(this.database, key);
    for (const value of values.filter((each) => !matched.includes(each) && !assigned.includes(each)))
      refuse(misleadingValue(value, { matched: [], assigned: values }));
  }

  private async requireMasksManaged(subject: Subject, tag: Securable): Promise<void> {
    const places = await this.database.query<{ id: string }>(
      `SELECT DISTINCT securable_id AS id FROM policies WHERE kind = 'COLUMN MASK' AND ${MASKED_TAGS} @> $1`,
      [JSON.stringify([{ key: tag.name }])],
    );
    const accesses = await this.authorizer.accessToEach(
      subject,
      await this.securables.byIds(places.map(({ id }) => id)),
    );
    if (accesses.every(({ manages }) => manages)) return;
    throw denied(
      tag,
      `NO PROPAGATE would keep masks from copies, which needs MANAGE wherever a mask uses the tag ${tag.name}`,
    );
  }

  private async requireOnly(tag: Securable, allowed: string[]): Promise<void> {
    const [used] = await this.database.query<Pick<TagAssignmentEntity, 'value'>>(
      `SELECT value FROM tag_assignments WHERE key = $1 AND (value IS NULL OR value <> ALL($2))
       UNION ALL
       SELECT pair.value FROM (${MENTIONED_TAGS}) rules, jsonb_to_recordset(pairs) AS pair(key text, value text)
       WHERE pair.key = $1 AND pair.value <> ALL($2) LIMIT 1`,
      [tag.name, allowed],
    );
    if (!used) return;
    throw new WeirError('IN_USE', `The tag ${tag.name} is in use with a value that the new list leaves out`, {
      suggestion: 'Change those uses first. A search for the tag finds them.',
    });
  }
}

function storedValues(values: readonly string[] | null): string[] | null {
  if (values?.length === 0)
    throw new WeirError('INVALID_ARGUMENT', 'A governed tag needs at least one allowed value');
  return values && [...new Set(values.map(storedValue))];
}
