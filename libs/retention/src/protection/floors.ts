import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, storedComment, storedName } from '#lib/catalog';
import { Authorizer, TableStore, TagAdmission } from '#lib/catalog/internal';
import { parseDuration } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Subject, TagCondition } from '#lib/policy';
import type { Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Mender } from '../enforcing/mender.js';
import {
  absent,
  attached,
  requireAttachable,
  taken,
  type Attachment,
  type NewAttachment,
} from './attachments.js';
import { FlooredDropEntity, RetentionFloorEntity } from './protection.entities.js';
import { describeFloor, type RetentionFloor } from './protection.js';
import { Protections } from './protections.js';

const WHAT = 'retention floor';

export interface NewFloor extends NewAttachment {
  /** Such as '365 days' or '7 years'. */
  readonly keep: string;
  readonly withTags?: readonly TagCondition[] | undefined;
}

const summaryOf = ({ name, keep, withTags, comment }: RetentionFloor): object => ({
  name,
  keep,
  withTags,
  comment,
});

/** Changing a floor needs MANAGE where it is attached. A caller that joins a change calls `Mender.applyFloors` after it. */
@Injectable()
export class Floors {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly tags: TagAdmission,
    private readonly protections: Protections,
    private readonly mender: Mender,
    private readonly audit: AuditTrail,
  ) {}

  create(caller: Caller, { on, onExisting = 'fail', ...given }: NewFloor): Promise<void> {
    const action = 'CREATE RETENTION FLOOR';
    return this.change(caller, action, async (subject) => {
      requireAttachable(WHAT, on);
      const { securable } = await this.authorizer.manage(subject, on);
      const [name, comment] = [storedName(given.name, WHAT), storedComment(given.comment)];
      const keep = given.keep.trim();
      const millis = parseDuration(keep)?.millis;
      if (millis === undefined) {
        throw new WeirError('INVALID_ARGUMENT', `A floor cannot keep '${keep.slice(0, 100)}'`, {
          suggestion: "Give a positive duration of at most 1000 years, such as '365 days' or '7 years'.",
        });
      }
      const existing = attached(await this.protections.allFloors(), securable, name);
      if (existing && onExisting === 'keep') return securable.id;
      if (existing && onExisting === 'fail') throw taken(describeFloor(existing));
      const withTags: TagCondition[] = [];
      for (const pair of given.withTags ?? []) withTags.push(await this.tags.admit(caller, pair, 'match'));
      const id = existing?.id ?? randomUUID();
      const floor = { id, securableId: securable.id, name, comment, keep, millis, withTags };
      await this.database
        .repository(RetentionFloorEntity)
        .upsert({ ...floor, createdBy: caller.principalName, createdAt: new Date() }, ['id']);
      await this.database.repository(FlooredDropEntity).update({ floorId: id }, { millis });
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(securable),
        before: existing && summaryOf(existing),
        after: { name, keep, withTags, comment },
      });
      return securable.id;
    });
  }

  drop(caller: Caller, { name, on }: Attachment, { ifExists = false } = {}): Promise<void> {
    const action = 'DROP RETENTION FLOOR';
    return this.change(caller, action, async (subject) => {
      const { securable } = await this.authorizer.manage(subject, on);
      const all = await this.protections.allFloors();
      const floor = attached(all, securable, name);
      if (!floor && ifExists) return securable.id;
      if (!floor) throw absent(WHAT, all, securable, name);
      await this.database.repository(RetentionFloorEntity).delete({ id: floor.id });
      await this.database.repository(FlooredDropEntity).delete({ floorId: floor.id });
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(securable),
        before: summaryOf(floor),
      });
      return securable.id;
    });
  }

  /** Those over a securable, and for a table only those whose tags match. Otherwise all that the caller manages. */
  list(caller: Caller, on?: Target): Promise<RetentionFloor[]> {
    return this.gatekeeper.read(caller, 'SHOW RETENTION FLOORS', async (subject) => {
      if (on && on.kind !== 'METASTORE') {
        const { securable } = await this.authorizer.see(subject, on);
        return securable.kind === 'TABLE'
          ? this.protections.floorsOf(await this.tables.get(securable))
          : this.protections.floorsOver(securable);
      }
      const all = await this.protections.allFloors();
      const accesses = await this.authorizer.accessToEach(
        subject,
        all.map((floor) => floor.on),
      );
      return all.filter((_, index) => accesses[index]?.manages);
    });
  }

  /** `work` resolves to where the floor is attached. Other engines know a floor only by the tables' properties. */
  private async change(
    caller: Caller,
    action: string,
    work: (subject: Subject) => Promise<string>,
  ): Promise<void> {
    const id = await this.gatekeeper.change(caller, action, work);
    if (!this.database.inTransaction) await this.mender.applyFloors(caller, id);
  }
}
