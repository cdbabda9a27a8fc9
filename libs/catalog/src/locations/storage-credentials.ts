import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import { completeLocation } from '#lib/storage';
import { Database, Keyring } from '#lib/store/internal';
import { randomUUID } from 'node:crypto';
import { Authorizer } from '../access/authorizer.js';
import { requirePrivilege } from '../access/refusals.js';
import { Creator, type Creation } from '../namespace/creator.js';
import { auditObjectOf, METASTORE } from '../namespace/target.js';
import { changesTarget, SEALED_KEYS, sealCredential, unsealCredential } from './credential-options.js';
import { StorageCredentialEntity } from './location.entities.js';
import { requireFit, SamePlaces } from './same-places.js';

/** All that is ever told of a credential. Its keys are not. */
export type CredentialInfo = Pick<StorageCredentialEntity, 'kind' | 'options'>;

function infoOf({ kind, options }: StorageCredentialEntity): CredentialInfo {
  return { kind, options };
}

@Injectable()
export class StorageCredentials {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly audit: AuditTrail,
    private readonly places: SamePlaces,
  ) {
    keyring.track(SEALED_KEYS);
  }

  /** `options` are those of the SQL statement, such as `access_key_id`. */
  create(caller: Caller, creation: Creation & { options: ReadonlyMap<string, string> }): Promise<void> {
    return this.gatekeeper.change(caller, 'CREATE STORAGE CREDENTIAL', async (subject) => {
      const freeName = await this.creator.freeName(subject, 'STORAGE CREDENTIAL', creation);
      if (!freeName) return;
      const credential = await sealCredential(this.keyring, randomUUID(), creation.options);
      await this.creator.insert(caller, freeName, {
        id: credential.id,
        comment: creation.comment,
        audited: infoOf(credential),
      });
      await this.database.repository(StorageCredentialEntity).insert(credential);
    });
  }

  /** Replaces all options, so that stored keys are never sent to an endpoint that was named without them. */
  replace(caller: Caller, name: Name, options: ReadonlyMap<string, string>): Promise<void> {
    const action = 'ALTER STORAGE CREDENTIAL';
    return this.gatekeeper.change(caller, action, async (subject) => {
      const { securable } = await this.authorizer.manage(subject, { kind: 'STORAGE CREDENTIAL', name });
      const credentials = this.database.repository(StorageCredentialEntity);
      const before = await credentials.findOneByOrFail({ id: securable.id });
      const after = await sealCredential(this.keyring, securable.id, options);
      // Choosing where the server connects, or which role it assumes, is as much as creating a credential.
      const isMoved = changesTarget(before, after);
      if (isMoved) {
        requirePrivilege(await this.authorizer.see(subject, METASTORE), 'CREATE STORAGE CREDENTIAL');
      }
      await this.requireFitsItsLocations(after);
      await credentials.update(securable.id, after);
      await this.places.requireApart(securable.id, { isMoved });
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(securable),
        before: infoOf(before),
        after: infoOf(after),
      });
    });
  }

  /** Keeps the keys and the endpoint. Choosing which role is assumed is as much as creating a credential. */
  setRole(caller: Caller, name: Name, roleArn: string): Promise<void> {
    const action = 'ALTER STORAGE CREDENTIAL';
    return this.gatekeeper.change(caller, action, async (subject) => {
      const { securable } = await this.authorizer.manage(subject, { kind: 'STORAGE CREDENTIAL', name });
      requirePrivilege(await this.authorizer.see(subject, METASTORE), 'CREATE STORAGE CREDENTIAL');
      const credentials = this.database.repository(StorageCredentialEntity);
      const before = infoOf(await credentials.findOneByOrFail({ id: securable.id }));
      if (before.kind !== 's3')
        throw new WeirError('INVALID_ARGUMENT', 'Only a credential for S3 takes a role');
      const after = { ...before, options: { ...before.options, role_arn: roleArn } };
      await credentials.update(securable.id, after);
      await this.audit.recordChange(caller, { action, object: auditObjectOf(securable), before, after });
    });
  }

  describe(caller: Caller, name: Name): Promise<CredentialInfo> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const { securable } = await this.authorizer.see(subject, { kind: 'STORAGE CREDENTIAL', name });
      return infoOf(
        await this.database.repository(StorageCredentialEntity).findOneByOrFail({ id: securable.id }),
      );
    });
  }

  private async requireFitsItsLocations(stored: StorageCredentialEntity): Promise<void> {
    const rows = await this.database.query<{ location: string }>(
      'SELECT location FROM external_locations JOIN securables USING (id) WHERE credential_id = $1',
      [stored.id],
    );
    const credential = await unsealCredential(this.keyring, stored);
    for (const { location } of rows) {
      requireFit(location, stored.kind);
      // This throws for the credential of another account.
      completeLocation(location, credential);
    }
  }
}
