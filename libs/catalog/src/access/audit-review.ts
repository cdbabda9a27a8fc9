import { Injectable } from '@nestjs/common';
import type { AuditEntry, AuditFilter, Caller, Verification } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import { pathOf, type Subject } from '#lib/policy';
import { formatName, type Target } from '#lib/sql';
import type { Page, PageRequest } from '#lib/store';
import { SecurableStore } from '../namespace/securable-store.js';
import { METASTORE, pathNamedBy } from '../namespace/target.js';
import { Authorizer } from './authorizer.js';
import { lacking, requirePrivilege } from './refusals.js';

export interface AuditQuery extends Omit<AuditFilter, 'objectId' | 'objectName'> {
  /** Without it the whole trail is searched, which needs READ AUDIT on the metastore. */
  readonly on?: Target | undefined;
}

/** The audit trail, for those who hold READ AUDIT. */
@Injectable()
export class AuditReview {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly audit: AuditTrail,
  ) {}

  /** Newest first. */
  async query(
    caller: Caller,
    { on, principal, ...filter }: AuditQuery,
    page: PageRequest,
  ): Promise<Page<AuditEntry>> {
    await this.audit.flush();
    return this.gatekeeper.read(caller, 'SHOW AUDIT', async (subject) => {
      const { withTexts, ...object } = await this.scopeOf(subject, on ?? METASTORE);
      const known = principal === undefined ? undefined : await this.directory.find(principal);
      const found = await this.audit.query({ ...filter, ...object, principal: known?.id ?? principal }, page);
      return withTexts ? found : { ...found, items: found.items.map(withoutTexts) };
    });
  }

  async head(caller: Caller): Promise<string> {
    await this.requireWholeTrail(caller, 'SHOW AUDIT HEAD');
    return this.audit.head();
  }

  async verify(caller: Caller, head?: string): Promise<Verification> {
    await this.requireWholeTrail(caller, 'VERIFY AUDIT');
    return this.audit.verify(head);
  }

  private requireWholeTrail(caller: Caller, action: string): Promise<void> {
    return this.gatekeeper.read(caller, action, async (subject) =>
      requirePrivilege(await this.authorizer.see(subject, METASTORE), 'READ AUDIT'),
    );
  }

  private async scopeOf(
    subject: Subject,
    on: Target,
  ): Promise<Pick<AuditFilter, 'objectId' | 'objectName'> & { withTexts: boolean }> {
    const metastore = await this.authorizer.see(subject, METASTORE);
    if (on.kind === 'METASTORE') {
      requirePrivilege(metastore, 'READ AUDIT');
      return { withTexts: true };
    }
    if (metastore.holds('READ AUDIT') && pathNamedBy(on) === undefined) {
      // The trail outlives the objects, so a name that is gone is looked for as it was recorded.
      const securable = await this.securables.byName(on);
      return {
        ...(securable ? { objectId: securable.id } : { objectName: formatName(on.name) }),
        withTexts: true,
      };
    }
    const access = await this.authorizer.see(subject, on);
    if (!access.holds('READ AUDIT')) throw lacking(access, { privilege: 'READ AUDIT', on: access.securable });
    // A table's owner may be under its catalog's policies, and must not read values out of other people's statements.
    const [outermost = access.securable] = pathOf(access.securable);
    return { objectId: access.securable.id, withTexts: access.at(outermost.kind).holds('READ AUDIT') };
  }
}

function withoutTexts(entry: AuditEntry): AuditEntry {
  return {
    ...entry,
    statement: undefined,
    predicate: undefined,
    reason: undefined,
    before: undefined,
    after: undefined,
  };
}
