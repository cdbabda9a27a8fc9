import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import type { AuditChange, Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper, type Principal, type PrincipalName } from '#lib/identity';
import { Directory, PrincipalEntity } from '#lib/identity/internal';
import {
  ACCOUNT_USERS,
  actsAs,
  EXTERNAL_USE_NOTE,
  EXTERNAL_USE_SCHEMA,
  labelOf,
  parsePrivilege,
  pathOf,
  principalIdsOf,
  requireDeniable,
  type Grant,
  type GrantedPrivilege,
  type Securable,
  type Subject,
} from '#lib/policy';
import type { Target } from '#lib/sql';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { blaming, type Blame, type Save } from '../batch.js';
import { findEach } from '../namespace/find-each.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import { Authorizer, type StoredAccess } from './authorizer.js';
import { GrantBatch } from './grant-batch.js';
import type { GrantEntity } from './grant.entity.js';
import { notFound, requireManage } from './refusals.js';
import { RevocationListeners } from './revocation-listeners.js';
import { bearingOn, impliedEffect, revocationWarnings, takenBy } from './revocation.js';

export interface GrantChange {
  readonly change: 'GRANT' | 'DENY' | 'REVOKE';
  readonly privileges: readonly string[];
  readonly on: Target;
  readonly principals: readonly string[];
  /** Whether a REVOKE takes grants or denies. Without it: the grants, or the denies where there is no such grant. */
  readonly effect?: Grant['effect'] | undefined;
  /** Makes a REVOKE of ALL PRIVILEGES take only the entry of that name. */
  readonly exact?: boolean;
  /** Marks a GRANT that policy files keep, such as "access request 12". A plain GRANT of the same takes the mark off. */
  readonly origin?: string | undefined;
  /** When a GRANT with an origin lapses. Of two such grants the later end counts. */
  readonly until?: Date | undefined;
}

type Mark = Pick<GrantChange, 'origin' | 'until'>;
type UnmarkedChange = Omit<GrantChange, keyof Mark>;
type BatchOptions = Mark & { blame?: Blame };

export interface GrantInfo extends Pick<
  GrantEntity,
  'privilege' | 'effect' | 'grantedBy' | 'grantedAt' | 'expiresAt'
> {
  readonly principal: string;
  /** The securable that was asked about, or the container from which it inherits the grant. */
  readonly on: Pick<Securable, 'kind' | 'fullName'>;
  readonly inherited: boolean;
}

type GrantRow = Omit<GrantInfo, 'on' | 'inherited'> & { readonly securableId: string };

const GRANT_COLUMNS = `g.securable_id AS "securableId", p.name AS principal, g.privilege, g.effect,
  g.granted_by AS "grantedBy", g.granted_at AS "grantedAt", g.expires_at AS "expiresAt"`;

/** Null for all. */
const granteesShownTo = ({ manages, subject }: StoredAccess): readonly string[] | null =>
  manages ? null : principalIdsOf(subject);

function grantInfoOf(row: GrantRow, securable: Securable): GrantInfo {
  const { securableId, principal, privilege, effect, grantedBy, grantedAt, expiresAt } = row;
  const { kind, fullName } = pathOf(securable).find(({ id }) => id === securableId) ?? securable;
  const inherited = securableId !== securable.id;
  return { principal, privilege, effect, grantedBy, grantedAt, expiresAt, on: { kind, fullName }, inherited };
}

@Injectable()
export class Grants {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly listeners: RevocationListeners,
    private readonly audit: AuditTrail,
  ) {}

  /** Resolves to warnings. */
  change(caller: Caller, { origin, until, ...change }: GrantChange): Promise<string[]> {
    return this.changeEach(caller, [change], { origin, until });
  }

  /** All or nothing. Each change is checked against the state that those before it left. */
  changeEach(caller: Caller, changes: readonly UnmarkedChange[], options?: BatchOptions): Promise<string[]> {
    return this.gatekeeper.change(caller, changes[0]?.change ?? 'GRANT', async (subject) => {
      const save = await this.prepare(caller, subject, changes, options);
      return save();
    });
  }

  /** The checks of `changeEach`. They may run in a read, if nothing that they saw changes before the save. */
  async prepare(
    caller: Caller,
    subject: Subject,
    changes: readonly UnmarkedChange[],
    { origin, until, blame }: BatchOptions = {},
  ): Promise<Save> {
    const found = await findEach(
      this.database,
      this.securables,
      changes.map(({ on }) => on),
    );
    const securables: Securable[] = [];
    for (const [index, { on }] of changes.entries()) {
      const see = (): Promise<StoredAccess> => this.authorizer.see(subject, on, { orView: true });
      securables.push(found(on) ?? (await blaming(blame, index, see)).securable);
    }
    const known = await this.principalsNamed(changes.flatMap(({ principals }) => principals));
    const ids = [...known.values()].map(({ id }) => id);
    const batch = await GrantBatch.load(this.database, subject, securables, ids);

    const warnings: string[] = [];
    const records: AuditChange[] = [];
    for (const [index, change] of changes.entries()) {
      const made = await blaming(blame, index, () => this.make(batch, change, securables[index]!, known));
      warnings.push(...made.warnings);
      records.push(...made.records);
    }
    return async () => {
      await batch.save(caller.principalName, origin, until);
      await this.listeners.tell(batch.revoked);
      await this.audit.recordChanges(caller, records);
      return warnings;
    };
  }

  /** A steward sees all grants. Anyone else sees those that reach themselves. */
  list(
    caller: Caller,
    on: Target,
    filter: { principal?: string | undefined },
    page: PageRequest,
  ): Promise<Page<GrantInfo>> {
    return this.gatekeeper.read(caller, 'SHOW GRANTS', async (subject) => {
      const access = await this.authorizer.see(subject, on, { orView: true });
      const { securable, manages } = access;
      const path = pathOf(securable);
      const about =
        filter.principal === undefined ? undefined : await this.directory.require(filter.principal);
      const aboutIds =
        about &&
        (manages || about.id === subject.id
          ? principalIdsOf(await this.directory.subject(about.id))
          : [about.id]);
      const { limit, after } = pageBounds(page);
      const rows = await this.database.query<GrantRow & { key: string }>(
        `SELECT * FROM (
           SELECT ${GRANT_COLUMNS},
                  concat_ws(chr(1), array_position($1::uuid[], g.securable_id), lower(p.name), g.privilege, g.effect) COLLATE "C" AS key
           FROM grants g JOIN principals p ON p.id = g.principal_id
           WHERE g.securable_id = ANY($1::uuid[])
             AND ($2::uuid[] IS NULL OR g.principal_id = ANY($2)) AND ($3::uuid[] IS NULL OR g.principal_id = ANY($3))
         ) listed WHERE key > $4 ORDER BY key LIMIT $5`,
        [path.map(({ id }) => id), granteesShownTo(access), aboutIds ?? null, after ?? '', limit + 1],
      );
      const { items, ...paging } = toPage(rows, limit, ({ key }) => key);
      return { ...paging, items: items.map((row) => grantInfoOf(row, securable)) };
    });
  }

  /** `list` for many, by id. Each gives its grants when it is iterated, since a container can have thousands. */
  listEach(caller: Caller, ids: readonly string[]): Promise<Map<string, Iterable<GrantInfo>>> {
    return this.gatekeeper.read(caller, 'SHOW GRANTS', async (subject) => {
      const accesses = await this.authorizer.accessToEach(subject, await this.securables.byIds(ids));
      const visible = accesses.filter((access) => access.visible);
      const idsOnPaths = (some: readonly StoredAccess[]): string[] => [
        ...new Set(some.flatMap(({ securable }) => pathOf(securable).map(({ id }) => id))),
      ];
      const rows = await this.database.query<GrantRow & { principalId: string }>(
        `SELECT ${GRANT_COLUMNS}, g.principal_id AS "principalId"
         FROM grants g JOIN principals p ON p.id = g.principal_id
         WHERE g.securable_id = ANY($1::uuid[]) AND (g.securable_id = ANY($2::uuid[]) OR g.principal_id = ANY($3::uuid[]))`,
        [idsOnPaths(visible), idsOnPaths(visible.filter(({ manages }) => manages)), principalIdsOf(subject)],
      );
      const rowsOn = new Map<string, typeof rows>();
      for (const row of rows) if (!rowsOn.get(row.securableId)?.push(row)) rowsOn.set(row.securableId, [row]);
      function* shownTo(access: StoredAccess): Iterable<GrantInfo> {
        const grantees = granteesShownTo(access);
        for (const { id } of pathOf(access.securable))
          for (const row of rowsOn.get(id) ?? [])
            if (grantees?.includes(row.principalId) ?? true) yield grantInfoOf(row, access.securable);
      }
      return new Map(visible.map((access) => [access.securable.id, shownTo(access)]));
    });
  }

  /** What `list` shows for the principal on each object that has a grant of its own, by object. */
  listTo(caller: Caller, { name, kind }: PrincipalName): Promise<GrantInfo[]> {
    return this.gatekeeper.read(caller, 'SHOW GRANTS', async (subject) => {
      const about = await this.directory.require(name, kind);
      const rows = await this.database.query<GrantRow & { principalId: string }>(
        `SELECT ${GRANT_COLUMNS}, g.principal_id AS "principalId"
         FROM grants g JOIN principals p ON p.id = g.principal_id WHERE g.principal_id = ANY($1::uuid[])
         ORDER BY p.name_key, g.privilege, g.effect`,
        [principalIdsOf(await this.directory.subject(about.id))],
      );
      const securables = await this.securables.byIds([...new Set(rows.map((row) => row.securableId))]);
      const accesses = await this.authorizer.accessToEach(subject, securables);
      const accessTo = new Map(accesses.map((access) => [access.securable.id, access]));
      // Only a steward learns which groups another principal is in.
      const isOwn = (id: string): boolean =>
        about.id === subject.id || (id === about.id && actsAs(subject, id));
      return rows
        .flatMap((row) => {
          const access = accessTo.get(row.securableId);
          return access?.visible && (access.manages || isOwn(row.principalId))
            ? grantInfoOf(row, access.securable)
            : [];
        })
        .sort(({ on: a }, { on: b }) => Number(a.fullName > b.fullName) - Number(a.fullName < b.fullName));
    });
  }

  /** By the name as it was written. Unknown names are left out. */
  private async principalsNamed(written: readonly string[]): Promise<Map<string, Principal>> {
    const names = [...new Set(written)];
    const ids =
      names.length > 1 ? await this.database.distinct(PrincipalEntity, 'id', { name: Any(names) }) : [];
    const exact = await this.directory.byIds(ids);
    const known = new Map([...exact.values()].map((principal) => [principal.name, principal]));
    for (const name of names) {
      const principal = known.get(name) ?? (await this.directory.find(name));
      if (principal) known.set(name, principal);
    }
    return known;
  }

  private async make(
    batch: GrantBatch,
    { change, privileges: written, on, principals: names, effect, exact = false }: UnmarkedChange,
    securable: Securable,
    known: ReadonlyMap<string, Principal>,
  ): Promise<{ warnings: string[]; records: AuditChange[] }> {
    const access = batch.accessTo(securable);
    if (!access.manages && !access.visible) throw notFound(on, securable);
    requireManage(access);
    const privileges = [...new Set(written.map((text) => parsePrivilege(text, securable.kind)))];
    if (privileges.length === 0 || names.length === 0) {
      throw new WeirError('INVALID_ARGUMENT', `${change} needs at least one privilege and one principal`);
    }
    if (change === 'DENY') privileges.forEach(requireDeniable);
    const principals: Principal[] = [];
    for (const name of names) principals.push(known.get(name) ?? (await this.directory.require(name)));
    const heldBy = ({ id }: Principal): Grant[] => batch.held(securable.id, id);
    const revocation = change === 'REVOKE' && {
      privileges,
      exact,
      effect: effect ?? impliedEffect(principals.flatMap(heldBy), privileges),
    };

    const warnings = differencesFromDatabricks(privileges, principals);
    const records = principals.map((principal): AuditChange => {
      const whom = `${principal.name} on ${labelOf(securable)}`;
      const before = heldBy(principal);
      if (revocation) {
        for (const grant of takenBy(revocation, before)) batch.remove(grant);
        warnings.push(...revocationWarnings(revocation, effect === undefined, before, whom));
      } else {
        if (change === 'GRANT') requireGrantable(securable, principal, privileges);
        const holder = { securableId: securable.id, principalId: principal.id };
        for (const privilege of privileges)
          batch.add({ ...holder, privilege, effect: change === 'GRANT' ? 'ALLOW' : 'DENY' });
        if (change === 'GRANT' && bearingOn(before, privileges, 'DENY').length > 0)
          warnings.push(
            `A DENY for ${whom} still stands and beats this grant. Revoke the deny to lift it (REVOKE DENY in SQL).`,
          );
      }
      const describe = (grants: Grant[]): object => ({
        principal: principal.name,
        privileges: grants.map(({ effect, privilege }) => `${effect} ${privilege}`),
      });
      return {
        action: change,
        object: auditObjectOf(securable),
        before: describe(before),
        after: describe(heldBy(principal)),
      };
    });
    return { warnings, records };
  }
}

function differencesFromDatabricks(privileges: GrantedPrivilege[], principals: Principal[]): string[] {
  const warnings = principals
    .filter(({ name }) => name.toLowerCase() === ACCOUNT_USERS)
    .map(({ kind, name }) => `${name} means the ${kind.toLowerCase()} that has this name, and not everyone.`);
  if (privileges.includes(EXTERNAL_USE_SCHEMA))
    warnings.push(`${EXTERNAL_USE_SCHEMA} changes nobody's access. ${EXTERNAL_USE_NOTE}`);
  return warnings;
}

function requireGrantable(securable: Securable, principal: Principal, privileges: GrantedPrivilege[]): void {
  if (privileges.includes('PLAN SCANS') && principal.kind !== 'SERVICE PRINCIPAL') {
    throw new WeirError('INVALID_ARGUMENT', 'PLAN SCANS can be granted only to a service principal', {
      suggestion: 'It hands out hash keys, so give each trusted engine a service principal of its own.',
    });
  }
  if (principal.kind !== 'GROUP') requireRightReader(securable, principal, privileges);
}

/** Recipients read through shares, and nobody else does. */
function requireRightReader({ kind }: Securable, principal: Principal, privileges: GrantedPrivilege[]): void {
  const readsShare = kind === 'SHARE' && !privileges.includes('MANAGE');
  if (readsShare === (principal.kind === 'RECIPIENT')) return;
  throw readsShare
    ? new WeirError(
        'INVALID_ARGUMENT',
        `${principal.name} is not a recipient, and only recipients read shares`,
        {
          suggestion: 'Grant SELECT on the tables. Delta Sharing shows each readable catalog as a share.',
        },
      )
    : new WeirError('INVALID_ARGUMENT', 'A recipient can be granted only SELECT on a share');
}
