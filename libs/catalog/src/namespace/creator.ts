import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import type { Privilege, SecurableKind, Subject } from '#lib/policy';
import { formatName, type Name, type OnExisting, type Target } from '#lib/sql';
import { Database, Keyring } from '#lib/store/internal';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { requirePrivilegeOrManage } from '../access/refusals.js';
import { findEach } from './find-each.js';
import { SecurableStore, type StoredSecurable } from './securable-store.js';
import { SecurableEntity } from './securable.entity.js';
import { requireNoShadowing } from './system-names.js';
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
export interface FreeName {
  readonly kind: SecurableKind;
  readonly name: string;
  readonly parent: StoredSecurable;
}

export interface NewSecurable {
  readonly id?: string;
  readonly ownerId?: string;
  readonly comment?: string | null | undefined;
  readonly location?: string;
  /** What the audit record says beyond the common fields. */
  readonly audited?: object;
}

type CreatableKind = Exclude<SecurableKind, 'METASTORE'>;

const NEEDED_ON_PARENT: Record<CreatableKind, Privilege[]> = {
  CATALOG: ['CREATE CATALOG'],
  SCHEMA: ['USE CATALOG', 'CREATE SCHEMA'],
  TABLE: ['USE SCHEMA', 'CREATE TABLE'],
  VIEW: ['USE SCHEMA', 'CREATE TABLE'],
  VOLUME: ['USE SCHEMA', 'CREATE VOLUME'],
  FUNCTION: ['USE SCHEMA', 'CREATE FUNCTION'],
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
  freeName(subject: Subject, kind: CreatableKind, creation: Creation): Promise<FreeName | undefined> {
    return this.freeNameCheck(subject, kind, [creation])(creation);
  }

  /** Loads once for all the creations, and gives `freeName` for any of them. It does not compare them with each other. */
  freeNameCheck(
    subject: Subject,
    kind: CreatableKind,
    creations: readonly Creation[],
  ): (creation: Creation) => Promise<FreeName | undefined> {
    // Tables and views share their names.
    const rivals = kind === 'TABLE' || kind === 'VIEW' ? (['TABLE', 'VIEW'] as const) : [kind];
    const holdersOf = ({ name }: Creation): Target[] => rivals.map((rival) => ({ kind: rival, name }));
    let found: Awaited<ReturnType<typeof findEach>> | undefined;
    const parents = new Map<string, StoredAccess>();
    return async (creation) => {
      const { name, onExisting = 'fail' } = creation;
      const target: Target = { kind, name };
      requireFullName(target);
      const stored = storedName(name.at(-1) ?? '', kind);
      const parentName = formatName(name.slice(0, -1));
      const parent = parents.get(parentName) ?? (await this.authorizer.see(subject, parentOf(target)));
      parents.set(parentName, parent);
      requirePrivilegeOrManage(parent, ...NEEDED_ON_PARENT[kind]);
      found ??= await findEach(this.database, this.securables, creations.flatMap(holdersOf));
      if (!holdersOf(creation).some(found)) {
        requireNoShadowing(target);
        return { kind, name: stored, parent: parent.securable };
      }
      if (onExisting === 'keep') return undefined;
      throw new WeirError('ALREADY_EXISTS', `${sentence(describeTarget(target))} already exists`, {
        suggestion:
          onExisting === 'replace'
            ? 'Replacing it would lose its grants and policies, so DROP it first if that is meant.'
            : undefined,
      });
    };
  }

  /** Resolves to the new id. */
  async insert(caller: Caller, freeName: FreeName, fields: NewSecurable): Promise<string> {
    const { id = randomUUID() } = fields;
    await this.insertEach(caller, [{ ...fields, id, freeName }]);
    return id;
  }

  async insertEach(
    caller: Caller,
    securables: readonly (NewSecurable & { id: string; freeName: FreeName })[],
  ): Promise<void> {
    const now = new Date();
    const rows = securables.map(({ id, freeName: { kind, name, parent }, ...fields }) => ({
      id,
      kind,
      parentId: parent.id,
      name,
      ownerId: fields.ownerId ?? caller.principalId,
      comment: storedComment(fields.comment),
      location: fields.location ?? null,
      hashKeyVersion: kind === 'CATALOG' ? this.keyring.currentVersion : null,
      createdBy: caller.principalName,
      createdAt: now,
      updatedAt: now,
    }));
    await this.database.repository(SecurableEntity).insert(rows);
    await this.audit.recordChanges(
      caller,
      securables.map(
        ({ id, freeName: { kind, name, parent }, comment = null, location = null, audited }) => ({
          action: `CREATE ${kind}`,
          object: { id, kind, name: formatName([...targetOf(parent).name, name]) },
          after: { comment, location, ...audited },
        }),
      ),
    );
  }
}
