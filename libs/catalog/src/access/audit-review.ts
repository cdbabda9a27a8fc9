import { Injectable } from '@nestjs/common';
import type { AuditEntry, AuditFilter, Caller, CoveredObject, Verification } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import { principalIdsOf, type Access, type Subject } from '#lib/policy';
import { formatName, type Target } from '#lib/sql';
import type { Page, PageRequest } from '#lib/store';
import { METASTORE, pathNamedBy } from '../namespace/target.js';
import { Authorizer } from './authorizer.js';
import { coverEndsOf, Oversight } from './oversight.js';
import { lacking, notFound, requirePrivilege } from './refusals.js';

type ObjectFilter = 'objectId' | 'objectName' | 'containerName' | 'objects' | 'views';

export interface AuditQuery extends Omit<AuditFilter, ObjectFilter> {
  /** A catalog or a schema stands for its contents too. Default: all that the caller may audit. */
  readonly on?: Target | undefined;
}

interface Scope {
  readonly filter: Pick<AuditFilter, ObjectFilter>;
  readonly warnings: readonly string[];
  shown(this: void, entry: AuditEntry): AuditEntry;
}

const ONLY_A_PART = 'Only the records of objects on which you hold READ AUDIT are shown.';
const SOME_DENIED = 'The records of objects on which you are denied READ AUDIT are left out.';
const READS_ELSEWHERE =
  'A read through a view is recorded on the tables behind it. Some of those are not covered here, so such reads are missing.';
const CLONES_ELSEWHERE =
  'A read through a shallow clone is recorded on the clone. Some clones are not covered here, so such reads are missing.';
const BY_NAME =
  'These records were found by the name at the time. Reads that were recorded under another name, on the tables behind a view or on a shallow clone may be missing.';
const CHANGES_WITHOUT_VALUES = /^(GRANT|DENY|REVOKE|LAPSE|SET OWNER|SET TAGS|UNSET TAGS)$/;

/** The audit trail, for those who hold READ AUDIT. */
@Injectable()
export class AuditReview {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly oversight: Oversight,
    private readonly authorizer: Authorizer,
    private readonly audit: AuditTrail,
  ) {}

  /** Newest first. */
  async query(
    caller: Caller,
    { on, principal, ...filter }: AuditQuery,
    page: PageRequest,
  ): Promise<Page<AuditEntry> & Pick<Scope, 'warnings'>> {
    await this.audit.flush();
    return this.gatekeeper.read(caller, 'SHOW AUDIT', async (subject) => {
      const { filter: object, warnings, shown } = await this.scopeOf(subject, on ?? METASTORE);
      const known = principal === undefined ? undefined : await this.directory.find(principal);
      const found = await this.audit.query({ ...filter, ...object, principal: known?.id ?? principal }, page);
      return { ...found, items: found.items.map(shown), warnings };
    });
  }

  /** Refuses as `query` would a search of everything, or gives its warnings. It runs inside the Gatekeeper's read. */
  async requireAudits(subject: Subject): Promise<readonly string[]> {
    return (await this.scopeOf(subject, METASTORE)).warnings;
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

  private async scopeOf(subject: Subject, on: Target): Promise<Scope> {
    const scope = await this.reachOf(subject, on);
    const { objectId, objectName, containerName, objects = [] } = scope.filter;
    if (containerName || (objectName && (on.kind === 'TABLE' || on.kind === 'VIEW')))
      return { ...scope, warnings: [...scope.warnings, BY_NAME] };
    const asked = objectId ? [{ id: objectId, leftAt: null }] : objects;
    const gaps = [
      ...((await this.oversight.readOutside(asked)) ? [READS_ELSEWHERE] : []),
      ...((await this.oversight.clonedOutside(asked)) ? [CLONES_ELSEWHERE] : []),
    ];
    return { ...scope, warnings: [...scope.warnings, ...gaps] };
  }

  private async reachOf(subject: Subject, on: Target): Promise<Scope> {
    if (await this.oversight.auditsAll(subject))
      return {
        filter: await this.wholeTrailOf(subject, on),
        warnings: [],
        shown: (entry) => withViewTags(entry, () => true),
      };
    const own = await this.oversight.ownAccesses(subject);
    const audited = own.filter((access) => access.audits);
    const contentsOf = (accesses: readonly Access[]): Promise<CoveredObject[]> =>
      this.oversight.contentsOf(
        accesses.map(({ securable }) => securable.id),
        principalIdsOf(subject),
      );
    // A table's owner may be under its catalog's policies, whose steward could lift them.
    const stewarded = await contentsOf(
      audited.filter((access) => access.securable.kind === 'CATALOG' && access.manages),
    );
    const covered = await contentsOf(audited);
    const [detailedUntil, coveredUntil] = [coverEndsOf(stewarded), coverEndsOf(covered)];
    const shown = (entry: AuditEntry): AuditEntry =>
      withoutValues(
        withViewTags(entry, (id) => entry.time.getTime() <= coveredUntil(id)),
        entry.time.getTime() <= detailedUntil(entry.object?.id ?? ''),
      );
    const warnings = own.some(({ facts }) => facts.denied.includes('READ AUDIT')) ? [SOME_DENIED] : [];

    if (on.kind === 'METASTORE') {
      if (audited.length === 0) requirePrivilege(await this.authorizer.see(subject, METASTORE), 'READ AUDIT');
      return { filter: { objects: covered, views: covered }, warnings: [ONLY_A_PART], shown };
    }
    const access = await this.authorizer.find(subject, on);
    if (access?.audits) {
      if (isContainer(on))
        return { filter: { objects: await contentsOf([access]), views: covered }, warnings, shown };
      return { filter: { objectId: access.securable.id, views: covered }, warnings: [], shown };
    }
    if (access?.visible) throw lacking(access, { privilege: 'READ AUDIT', on: access.securable });
    const filter = { ...formerlyNamed(on), objects: covered, views: covered };
    if (audited.length === 0 || (await this.audit.query(filter, { first: 1 })).items.length === 0)
      throw notFound(on, access?.securable);
    return { filter, warnings: [ONLY_A_PART], shown };
  }

  private async wholeTrailOf(subject: Subject, on: Target): Promise<Scope['filter']> {
    if (on.kind === 'METASTORE') return {};
    const securable = (await this.authorizer.find(subject, on))?.securable;
    if (!securable && pathNamedBy(on) !== undefined) throw notFound(on);
    if (!securable) return formerlyNamed(on);
    return isContainer(on)
      ? { objects: await this.oversight.contentsOf([securable.id], []) }
      : { objectId: securable.id };
  }
}

const isContainer = ({ kind }: Target): boolean => kind === 'CATALOG' || kind === 'SCHEMA';

/** The trail outlives the objects, so a name that is gone is looked for as it was recorded. */
function formerlyNamed(on: Target): Scope['filter'] {
  return isContainer(on) ? { containerName: formatName(on.name) } : { objectName: formatName(on.name) };
}

/** The tags of the views that the reader may audit join the table's, whose own values win. */
function withViewTags({ viewTags, ...entry }: AuditEntry, audits: (id: string) => boolean): AuditEntry {
  if (!viewTags) return entry;
  const known = Object.entries(viewTags).filter(([id]) => audits(id));
  const ofViews = Object.fromEntries(known.flatMap(([, tags]) => Object.entries(tags)));
  return { ...entry, tags: { ...ofViews, ...entry.tags }, viewTags: Object.fromEntries(known) };
}

/** A statement can quote rows, and name objects outside the auditor's scope. The rest can quote values and locations. */
function withoutValues(entry: AuditEntry, isSteward: boolean): AuditEntry {
  if (isSteward) return { ...entry, statement: undefined };
  return {
    ...entry,
    statement: undefined,
    predicate: undefined,
    reason: undefined,
    ...(!CHANGES_WITHOUT_VALUES.test(entry.action) && { before: undefined, after: undefined }),
  };
}
