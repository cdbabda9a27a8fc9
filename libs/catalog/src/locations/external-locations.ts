import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper, requireAdmin } from '#lib/identity';
import type { Subject } from '#lib/policy';
import type { Name } from '#lib/sql';
import { completeLocation, localPathOf, normalizeLocation, providerOf } from '#lib/storage';
import { Database, Keyring } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { requirePrivilege, requirePrivilegeOrManage } from '../access/refusals.js';
import { Creator, type Creation } from '../namespace/creator.js';
import { Dependents } from '../namespace/dependents.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { SecurableEntity } from '../namespace/securable.entity.js';
import { auditObjectOf, METASTORE } from '../namespace/target.js';
import { unsealCredential } from './credential-options.js';
import { Lake } from './lake.js';
import { LocationGuard } from './location-guard.js';
import { ExternalLocationEntity, StorageCredentialEntity } from './location.entities.js';
import { requireFit, SamePlaces } from './same-places.js';

export interface ExternalLocationInfo {
  readonly url: string | null;
  /** Null for a local folder, and where the caller may not see the credential. */
  readonly credential: string | null;
  readonly credentialId: string | null;
}

const ACTION = 'CREATE EXTERNAL LOCATION';

/** A prefix with the credential that reaches it. On a local folder it only adds privileges. */
@Injectable()
export class ExternalLocations {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly guard: LocationGuard,
    private readonly lake: Lake,
    private readonly dependents: Dependents,
    private readonly audit: AuditTrail,
    private readonly keyring: Keyring,
    private readonly places: SamePlaces,
  ) {}

  create(
    caller: Caller,
    creation: Creation & { url: string; credential?: string | undefined },
  ): Promise<void> {
    return this.gatekeeper.attempt(caller, ACTION, async () => {
      await this.gatekeeper.read(caller, ACTION, (subject) =>
        this.creator.freeName(subject, 'EXTERNAL LOCATION', creation),
      );
      const given = await this.given(creation.url);
      await this.gatekeeper.change(caller, ACTION, async (subject) => {
        const freeName = await this.creator.freeName(subject, 'EXTERNAL LOCATION', creation);
        if (!freeName) return;
        requireAdminIfLocal(subject, given);
        const credentialId = await this.credentialFor(subject, given, creation.credential);
        const location = await this.completed(given, credentialId);
        await this.guard.requireNoOverlap(subject, location, ['EXTERNAL LOCATION']);
        const audited = { credential: creation.credential ?? null };
        const id = await this.creator.insert(caller, freeName, {
          comment: creation.comment,
          location,
          audited,
        });
        await this.database.repository(ExternalLocationEntity).insert({ id, credentialId });
        await this.places.requireApart(id);
      });
    });
  }

  /** Points a location at another URL or credential, which is as much as creating one. */
  repoint(
    caller: Caller,
    name: Name,
    to: { url?: string | undefined; credential?: string | undefined },
  ): Promise<void> {
    const action = 'ALTER EXTERNAL LOCATION';
    return this.gatekeeper.change(caller, action, async (subject) => {
      const { securable } = await this.authorizer.manage(subject, { kind: 'EXTERNAL LOCATION', name });
      requirePrivilege(await this.authorizer.see(subject, METASTORE), 'CREATE EXTERNAL LOCATION');
      const before = await this.describe(caller, name);
      const given = await this.given(to.url ?? before.url ?? '');
      const kept = localPathOf(given) === undefined ? before.credential : null;
      const credential = to.credential ?? kept ?? undefined;
      const credentialId = await this.credentialFor(subject, given, credential);
      const url = await this.completed(given, credentialId);
      const securables = this.database.repository(SecurableEntity);
      if (url !== before.url) {
        requireAdminIfLocal(subject, url);
        await this.dependents.requireNone(securable, false);
        // Its own old URL must not count as an overlap.
        await securables.update(securable.id, { location: null });
        await this.guard.requireNoOverlap(subject, url, ['EXTERNAL LOCATION']);
      }
      await securables.update(securable.id, { location: url, updatedAt: new Date() });
      await this.database.repository(ExternalLocationEntity).update(securable.id, { credentialId });
      await this.places.requireApart(securable.id);
      const after = { url, credential: credential ?? null, credentialId };
      await this.audit.recordChange(caller, { action, object: auditObjectOf(securable), before, after });
    });
  }

  describe(caller: Caller, name: Name): Promise<ExternalLocationInfo> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const { securable } = await this.authorizer.see(subject, { kind: 'EXTERNAL LOCATION', name });
      const { credentialId } = await this.database
        .repository(ExternalLocationEntity)
        .findOneByOrFail({ id: securable.id });
      const credential = credentialId ? await this.securables.byId(credentialId) : undefined;
      const visible = credential && (await this.authorizer.accessTo(subject, credential)).visible;
      return {
        url: securable.location,
        credential: visible ? credential.name : null,
        credentialId: visible ? credential.id : null,
      };
    });
  }

  /** A remote URL is left as it is, since its credential has the first say in what it leaves out. */
  private async given(text: string): Promise<string> {
    const url = normalizeLocation(text);
    return localPathOf(url) === undefined ? url : this.lake.resolve(text);
  }

  private async completed(url: string, credentialId: string | null): Promise<string> {
    if (credentialId === null) return url;
    const stored = await this.database
      .repository(StorageCredentialEntity)
      .findOneByOrFail({ id: credentialId });
    requireFit(url, stored.kind);
    const needsKeys = providerOf(url)?.completeOrigin !== undefined;
    return this.securables.spelled(
      needsKeys ? completeLocation(url, await unsealCredential(this.keyring, stored)) : url,
    );
  }

  private async credentialFor(
    subject: Subject,
    url: string,
    name: string | undefined,
  ): Promise<string | null> {
    if (localPathOf(url) !== undefined) {
      if (name === undefined) return null;
      throw new WeirError('INVALID_ARGUMENT', 'A local folder takes no storage credential');
    }
    if (name === undefined) {
      throw new WeirError(
        'INVALID_ARGUMENT',
        `A location on ${providerOf(url)?.name} needs a storage credential`,
        {
          suggestion: 'Add WITH (STORAGE CREDENTIAL name).',
        },
      );
    }
    const access = await this.authorizer.see(subject, { kind: 'STORAGE CREDENTIAL', name: [name] });
    requirePrivilegeOrManage(access, 'CREATE EXTERNAL LOCATION');
    return access.securable.id;
  }
}

/** In a remote store a privilege on the credential opens a prefix. A folder is reached with the server's own permissions. */
function requireAdminIfLocal(subject: Subject, url: string): void {
  if (localPathOf(url) !== undefined) requireAdmin(subject, 'make a local folder an external location');
}
