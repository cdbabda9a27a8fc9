import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { AuditTrail, type Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import type { Privilege, SecurableKind, Subject } from '#lib/policy';
import { formatName, type Name, type OnExisting, type Target } from '#lib/sql';
import { Database, Keyring } from '#lib/store';
import { Authorizer } from '../access/authorizer.js';
import { requirePrivilegeOrManage } from '../access/refusals.js';
import { SecurableStore, type StoredSecurable } from './securable-store.js';
import { SecurableEntity } from './securable.entity.js';
import {
  describeTarget,
  parentOf,
  requireFullName,
  sentence,
  storedComment,
  storedName,
  targetOf,
} from './target.js';

export interface Creation {
  readonly name: Name;
  readonly onExisting?: OnExisting | undefined;
  readonly comment?: string | null | undefined;
}

/** A free name that the subject may take. */
export interface Vacancy {
  readonly kind: SecurableKind;
  readonly name: string;
  readonly parent: StoredSecurable;
}

type CreatableKind = Exclude<SecurableKind, 'METASTORE'>;

const NEEDED_ON_PARENT: Record<CreatableKind, Privilege[]> = {
  CATALOG: ['CREATE CATALOG'],
  SCHEMA: ['USE CATALOG', 'CREATE SCHEMA'],
  TABLE: ['USE SCHEMA', 'CREATE TABLE'],
  VIEW: ['USE SCHEMA', 'CREATE TABLE'],
  VOLUME: ['USE SCHEMA', 'CREATE VOLUME'],
  'STORAGE CREDENTIAL': ['CREATE STORAGE CREDENTIAL'],
  'EXTERNAL LOCATION': ['CREATE EXTERNAL LOCATION'],
  TAG: ['CREATE TAG'],
  SHARE: ['CREATE SHARE'],
};

/** The steps that creating any securable takes. They run inside the Gatekeeper's read or change. */
@Injectable()
export class Creator {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly audit: AuditTrail,
  ) {}

  /** Undefined where the name is taken and that is to be passed over. */
  async vacancy(
    subject: Subject,
    kind: CreatableKind,
    { name, onExisting = 'fail' }: Creation,
  ): Promise<Vacancy | undefined> {
    const target: Target = { kind, name };
    requireFullName(target);
    const stored = storedName(name.at(-1) ?? '', kind);
    const parent = await this.authorizer.see(subject, parentOf(target));
    requirePrivilegeOrManage(parent, ...NEEDED_ON_PARENT[kind]);
    if (!(await this.securables.holderOf(target))) return { kind, name: stored, parent: parent.securable };
    if (onExisting === 'keep') return undefined;
    throw new WeirError('ALREADY_EXISTS', `${sentence(describeTarget(target))} already exists`, {
      suggestion:
        onExisting === 'replace'
          ? 'Replacing it would lose its grants and policies, so DROP it first if that is meant.'
          : undefined,
    });
  }

  /** Resolves to the new id. `audited` is what the audit record says beyond the common fields. */
  async insert(
    caller: Caller,
    { kind, name, parent }: Vacancy,
    fields: {
      id?: string;
      ownerId?: string;
      comment?: string | null | undefined;
      location?: string;
      audited?: object;
    },
  ): Promise<string> {
    const { id = randomUUID(), ownerId = caller.principalId, location = null, audited } = fields;
    const comment = storedComment(fields.comment);
    const now = new Date();
    await this.database.repository(SecurableEntity).insert({
      id,
      kind,
      parentId: parent.id,
      name,
      ownerId,
      comment,
      location,
      hashKeyVersion: kind === 'CATALOG' ? this.keyring.currentVersion : null,
      createdBy: caller.principalName,
      createdAt: now,
      updatedAt: now,
    });
    const object = { id, kind, name: formatName([...targetOf(parent).name, name]) };
    await this.audit.recordChange(caller, {
      action: `CREATE ${kind}`,
      object,
      after: { comment, location, ...audited },
    });
    return id;
  }
}
