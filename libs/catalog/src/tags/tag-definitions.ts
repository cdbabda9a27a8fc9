import { Injectable } from '@nestjs/common';
import { AuditTrail, type Caller } from '#lib/audit';
import { didYouMean, WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { ADMINS_ID, MAX_TAG_VALUE_LENGTH, type Securable, type TagCondition } from '#lib/policy';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store';
import { In } from 'typeorm';
import { Authorizer } from '../access/authorizer.js';
import { Creator, type Creation } from '../namespace/creator.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf, METASTORE, storedName } from '../namespace/target.js';
import { TagHooks } from './tag-hooks.js';
import { TagDefinitionEntity } from './tag.entities.js';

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
      propagates?: boolean | undefined;
    },
  ): Promise<void> {
    return this.gatekeeper.change(caller, 'CREATE TAG', async (subject) => {
      const vacancy = await this.creator.vacancy(subject, 'TAG', creation);
      if (!vacancy) return;
      const allowedValues = storedValues(creation.allowedValues ?? null);
      const { propagates = false } = creation;
      const id = await this.creator.insert(caller, vacancy, {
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

  /** Turning it on carries the tag along all known lineage at once. Turning it off takes no tag away. */
  setPropagates(caller: Caller, name: Name, propagates: boolean): Promise<void> {
    return this.gatekeeper.change(caller, 'ALTER TAG', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, { kind: 'TAG', name });
      await this.database.repository(TagDefinitionEntity).update(securable.id, { propagates });
      await this.audit.recordChange(caller, {
        action: 'ALTER TAG',
        object: auditObjectOf(securable),
        after: { propagates },
      });
      for (const hook of propagates ? this.hooks.registered : []) await hook.madePropagating(securable.name);
    });
  }

  /** By tag id. */
  propagating(caller: Caller, ids: readonly string[]): Promise<Map<string, boolean>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async () => {
      const definitions = await this.database.repository(TagDefinitionEntity).findBy({ id: In(ids) });
      return new Map(definitions.map(({ id, propagates }) => [id, propagates]));
    });
  }

  /** By tag id; null where any value is allowed. Every principal may see the tags' definitions. */
  allowedValues(caller: Caller, ids: readonly string[]): Promise<Map<string, string[] | null>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async () => {
      const definitions = await this.database.repository(TagDefinitionEntity).findBy({ id: In(ids) });
      return new Map(definitions.map(({ id, allowedValues }) => [id, allowedValues]));
    });
  }

  /**
   * Checks a pair that is about to be set on something or matched by a policy, inside a change.
   * A new key becomes an ungoverned tag that the admins own.
   */
  async admit(caller: Caller, pair: TagCondition, use: 'set' | 'match'): Promise<TagCondition> {
    const key = storedName(pair.key, 'TAG');
    const value = pair.value === null ? null : storedValue(pair.value);
    const definitions = this.database.repository(TagDefinitionEntity);
    const tag = await this.securables.byName({ kind: 'TAG', name: [key] });
    if (!tag) {
      const parent = await this.securables.byName(METASTORE);
      if (!parent) throw new Error('The metastore is missing');
      await definitions.insert({
        id: await this.creator.insert(caller, { kind: 'TAG', name: key, parent }, { ownerId: ADMINS_ID }),
      });
      return { key, value };
    }
    const { allowedValues } = await definitions.findOneByOrFail({ id: tag.id });
    if (!allowedValues || (value === null ? use === 'match' : allowedValues.includes(value)))
      return { key, value };
    throw new WeirError(
      'INVALID_ARGUMENT',
      `The tag ${key} ${value === null ? 'needs a value' : `does not allow '${value}'`}`,
      {
        suggestion:
          didYouMean(value ?? '', allowedValues) ?? `It allows ${allowedValues.slice(0, 20).join(', ')}.`,
      },
    );
  }

  private async requireOnly(tag: Securable, allowed: string[]): Promise<void> {
    const [used] = await this.database.query<{ value: string | null }>(
      `SELECT value FROM tag_assignments WHERE key = $1 AND (value IS NULL OR value <> ALL($2))
       UNION ALL
       SELECT pair.value FROM (SELECT with_tags FROM policies UNION ALL SELECT with_tags FROM retention_floors) rules,
         jsonb_to_recordset(with_tags) AS pair(key text, value text)
       WHERE pair.key = $1 AND pair.value <> ALL($2) LIMIT 1`,
      [tag.name, allowed],
    );
    if (!used) return;
    throw new WeirError('IN_USE', `The tag ${tag.name} is in use with a value that the new list leaves out`, {
      suggestion: 'SEARCH for the tag, and change those uses first.',
    });
  }
}

function storedValue(value: string): string {
  if (value.length <= MAX_TAG_VALUE_LENGTH) return value;
  throw new WeirError('LIMIT_EXCEEDED', `A tag's value is limited to ${MAX_TAG_VALUE_LENGTH} characters`);
}

function storedValues(values: readonly string[] | null): string[] | null {
  if (values?.length === 0)
    throw new WeirError('INVALID_ARGUMENT', 'A governed tag needs at least one allowed value');
  return values && [...new Set(values.map(storedValue))];
}
