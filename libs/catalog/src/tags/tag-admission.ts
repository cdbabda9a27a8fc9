import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { didYouMean, WeirError } from '#lib/errors';
import {
  ADMINS_ID,
  MAX_TAG_VALUE_LENGTH,
  misleadingKey,
  refusedValue,
  tagsMaskedBy,
  type Policy,
  type TagCondition,
} from '#lib/policy';
import { Database } from '#lib/store/internal';
import { Creator } from '../namespace/creator.js';
import { SecurableStore } from '../namespace/securable-store.js';
import type { SecurableEntity } from '../namespace/securable.entity.js';
import { METASTORE, storedName } from '../namespace/target.js';
import { refuse, requirePlainKey, TagsInUse } from './tag-spelling.js';
import { TagAssignmentEntity, TagDefinitionEntity } from './tag.entities.js';

/** Checks uses of tags against their definitions. It checks no access. */
@Injectable()
export class TagAdmission {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly creator: Creator,
  ) {}

  /**
   * Checks a pair that is about to be set on something or matched by a policy, inside a change.
   * A new key becomes an ungoverned tag that the admins own.
   */
  async admit(
    caller: Caller,
    pair: TagCondition,
    use: 'set' | 'match',
    inUse = new TagsInUse(this.database),
  ): Promise<TagCondition> {
    const definitions = this.database.repository(TagDefinitionEntity);
    const lowerKey = pair.key.toLowerCase();
    const tag = inUse.definitions.has(lowerKey)
      ? undefined
      : await this.securables.byName({ kind: 'TAG', name: [pair.key] });
    if (tag)
      inUse.definitions.set(lowerKey, (await definitions.findOneByOrFail({ id: tag.id })).allowedValues);
    const isDefined = inUse.definitions.has(lowerKey);
    // UNDROP brings assignments back before their tags, however they were spelled.
    const isStored =
      isDefined ||
      (use === 'match' && (await this.database.repository(TagAssignmentEntity).existsBy({ key: pair.key })));
    if (!isStored) await requirePlainKey(this.database, pair.key);
    else if (use === 'set') refuse(misleadingKey(pair.key, []));
    const key = storedName(pair.key, 'TAG');
    const value = pair.value === null ? null : storedValue(pair.value);
    const allowedValues = inUse.definitions.get(key);
    if (value !== null && !allowedValues)
      refuse(refusedValue(value, await inUse.valuesLike(key, value), use));
    if (!isDefined) {
      const parent = await this.securables.byName(METASTORE);
      if (!parent) throw new Error('The metastore is missing');
      await definitions.insert({
        id: await this.creator.insert(caller, { kind: 'TAG', name: key, parent }, { ownerId: ADMINS_ID }),
      });
      return { key, value };
    }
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

  /** For the author of a mask that goes by tags which will not reach copies. */
  async warningsFor(policy: Policy): Promise<string[]> {
    const keys = tagsMaskedBy(policy).map(({ key }) => key);
    if (policy.kind !== 'COLUMN MASK' || keys.length === 0) return [];
    const stopped = await this.database.query<Pick<SecurableEntity, 'name'>>(
      'SELECT name FROM securables JOIN tag_definitions USING (id) WHERE NOT propagates AND name = ANY($1) ORDER BY 1',
      [keys],
    );
    return stopped.map(
      ({ name }) => `The tag ${name} says NO PROPAGATE, so this mask does not follow it into copies.`,
    );
  }
}

export function storedValue(value: string): string {
  if (value.length <= MAX_TAG_VALUE_LENGTH) return value;
  throw new WeirError('LIMIT_EXCEEDED', `A tag's value is limited to ${MAX_TAG_VALUE_LENGTH} characters`);
}
