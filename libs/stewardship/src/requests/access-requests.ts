import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import {
  auditObjectOf,
  Grants,
  Prerequisites,
  requireManage,
  targetOf,
  type MissingPrivilege,
  type StoredAccess,
} from '#lib/catalog';
import {
  Authorizer,
  MissingPrivileges,
  RevocationListeners,
  SecurableStore,
  usesFor,
} from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import { labelOf, parsePrivilege, type Privilege, type Securable, type Subject } from '#lib/policy';
import type { Target } from '#lib/sql';
import { pageBounds, type Page, type PageRequest } from '#lib/store';
import {
  RequestStore,
  type AccessRequest,
  type Ending,
  type RequestState,
  type StoredRequest,
} from './request-store.js';

const APPROVE = 'APPROVE ACCESS';
const STORE_PAGE = 200;
const MAX_TEXT_LENGTH = 4000;
/** Time for every replica to learn of the end before it comes. */
const SHORTEST_ACCESS_MS = 1000;
const REQUESTABLE: readonly Privilege[] = ['SELECT', 'MODIFY', 'READ VOLUME', 'WRITE VOLUME'];
const KINDS: readonly Target['kind'][] = ['CATALOG', 'SCHEMA', 'TABLE', 'VIEW', 'VOLUME'];

export type Approval = Omit<Ending, 'state'>;

/** Whoever can see an object may ask for its data, and whoever manages it answers. */
@Injectable()
export class AccessRequests {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
    private readonly grants: Grants,
    private readonly prerequisites: Prerequisites,
    private readonly missingPrivileges: MissingPrivileges,
    private readonly store: RequestStore,
    private readonly audit: AuditTrail,
    revocations: RevocationListeners,
  ) {
    revocations.register((revoked) => store.markRevoked(revoked));
  }

  /** Resolves to the request's id. */
  ask(caller: Caller, on: Target, reason: string, written?: readonly string[]): Promise<string> {
    const action = 'REQUEST ACCESS';
    return this.gatekeeper.change(caller, action, async (subject) => {
      const { securable } = await this.authorizer.see(subject, on, { orView: true });
      const privileges = requestable(securable, written);
      if (reason.trim() === '') throw new WeirError('INVALID_ARGUMENT', 'A request needs a reason');
      requireShort(reason);
      const id = await this.store.add({
        securableId: securable.id,
        requesterId: subject.id,
        privileges,
        reason,
      });
      if (!id)
        throw new WeirError(
          'ALREADY_EXISTS',
          `Your earlier request for ${labelOf(securable)} awaits an answer`,
        );
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(securable),
        after: { id, privileges, reason },
      });
      return id;
    });
  }

  /** Approving an incomplete request grants what it still lacks, until the same end. Resolves to warnings. */
  approve(caller: Caller, id: string, { until, note }: Approval): Promise<string[]> {
    return this.gatekeeper.change(caller, APPROVE, async (subject) => {
      const [request, access] = await this.find(subject, id);
      const { state, missing } = await this.shown(request, access);
      if (state === 'INCOMPLETE') await this.complete(caller, request, access, missing, { until, note });
      const warnings: string[] =
        state === 'INCOMPLETE'
          ? []
          : await this.end(caller, APPROVE, id, { state: 'APPROVED', until, note }, () =>
              this.grant(caller, request, access, until),
            );
      if (!(await this.directory.subject(request.requesterId)).active)
        warnings.push(`${request.requester} is disabled, and has no access until an admin enables them.`);
      return [...warnings, ...(await this.missing(request, access)).map(stillLacks)];
    });
  }

  decline(caller: Caller, id: string, note?: string): Promise<void> {
    return this.end(caller, 'DECLINE ACCESS', id, { state: 'DECLINED', note }, async (_, access) =>
      requireManage(access, 'to answer a request'),
    );
  }

  withdraw(caller: Caller, id: string): Promise<void> {
    return this.end(caller, 'WITHDRAW REQUEST', id, { state: 'WITHDRAWN' }, async ({ requesterId }) => {
      if (requesterId !== caller.principalId)
        throw new WeirError('PERMISSION_DENIED', 'Only its requester can withdraw a request');
    });
  }

  get(caller: Caller, id: string): Promise<AccessRequest> {
    return this.gatekeeper.read(caller, 'SHOW ACCESS REQUESTS', async (subject) =>
      this.shown(...(await this.find(subject, id))),
    );
  }

  list(
    caller: Caller,
    { on, state }: { on?: Target | undefined; state?: RequestState | undefined },
    page: PageRequest,
  ): Promise<Page<AccessRequest>> {
    return this.gatekeeper.read(caller, 'SHOW ACCESS REQUESTS', async (subject) => {
      const stored = state === 'INCOMPLETE' ? 'APPROVED' : state;
      const accesses = on
        ? [await this.authorizer.see(subject, on, { orView: true })]
        : await this.authorizer.accessToEach(
            subject,
            await this.securables.byIds(await this.store.securableIds(stored)),
          );
      const idsWhere = (flag: 'visible' | 'manages'): string[] =>
        accesses.filter((access) => access[flag]).map(({ securable }) => securable.id);
      const filter = {
        state: stored,
        requesterId: subject.id,
        visible: idsWhere('visible'),
        managed: idsWhere('manages'),
      };
      const byId = new Map(accesses.map((access) => [access.securable.id, access]));
      // The store cannot tell approved from incomplete, so it may take several of its pages to fill one.
      const { limit } = pageBounds(page);
      const [items, cursors]: [AccessRequest[], string[]] = [[], []];
      let after = page.after;
      do {
        const found = await this.store.list(filter, { first: STORE_PAGE, after });
        for (const [index, each] of found.items.entries()) {
          const request = await this.shown(each, byId.get(each.securableId)!);
          if (state && request.state !== state) continue;
          if (items.length === limit) return { items, cursors, hasNext: true };
          items.push(request);
          cursors.push(found.cursors[index]!);
        }
        after = found.hasNext ? found.cursors.at(-1) : undefined;
      } while (after);
      return { items, cursors, hasNext: false };
    });
  }

  private async grant(
    caller: Caller,
    request: StoredRequest,
    access: StoredAccess,
    until: Date | undefined,
  ): Promise<string[]> {
    requireManage(access, 'to answer a request');
    requireTimeLeft(until);
    const grant = (on: Securable, privileges: string[]): Promise<string[]> =>
      this.grants.change(caller, {
        change: 'GRANT',
        on: targetOf(on),
        privileges,
        principals: [request.requester],
        origin: originOf(request),
        until,
      });
    const warnings = await grant(access.securable, request.privileges);
    for (const { on, privilege } of usesFor(access.securable, request.privileges)) {
      if (access.at(on.kind).manages) await grant(on, [privilege]);
    }
    return warnings;
  }

  private async complete(
    caller: Caller,
    request: StoredRequest,
    access: StoredAccess,
    missing: readonly MissingPrivilege[],
    approval: Approval,
  ): Promise<void> {
    requireManage(access, 'to answer a request');
    if (approval.until || approval.note)
      throw new WeirError(
        'INVALID_ARGUMENT',
        'The request is already approved, and keeps its end and its note',
      );
    const granted = missing.filter(({ mayGrant }) => mayGrant);
    if (granted.length === 0)
      throw new WeirError(
        'PERMISSION_DENIED',
        `You can grant nothing that is missing. ${missing.map(stillLacks).join(' ')}`,
      );
    const until = request.until ?? undefined;
    requireTimeLeft(until);
    await this.prerequisites.supply(caller, access, granted, { origin: originOf(request), until });
    await this.audit.recordChange(caller, {
      action: APPROVE,
      object: auditObjectOf(access.securable),
      after: {
        id: request.id,
        requester: request.requester,
        privileges: granted.map(({ privilege }) => privilege),
        until,
      },
    });
  }

  private end<T>(
    caller: Caller,
    action: string,
    id: string,
    ending: Ending,
    work: (request: StoredRequest, access: StoredAccess) => Promise<T>,
  ): Promise<T> {
    return this.gatekeeper.change(caller, action, async (subject) => {
      const [request, access] = await this.find(subject, id);
      if (request.state !== 'PENDING')
        throw new WeirError('INVALID_ARGUMENT', `The request has already ended: ${request.state}`);
      requireShort(ending.note ?? '');
      const result = await work(request, access);
      await this.store.end(id, subject.name, ending);
      const { requester, privileges } = request;
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(access.securable),
        after: { id, requester, privileges, ...ending },
      });
      return result;
    });
  }

  private async find(subject: Subject, id: string): Promise<[StoredRequest, StoredAccess]> {
    const request = await this.store.get(id);
    const securable = request && (await this.securables.byId(request.securableId));
    const access = securable && (await this.authorizer.accessTo(subject, securable));
    if (request && access?.visible && (access.manages || request.requesterId === subject.id))
      return [request, access];
    throw new WeirError('NOT_FOUND', 'The request does not exist, or you may not see it', {
      refusal: request && { reason: `The access request ${id} is another principal's` },
    });
  }

  private async shown(request: StoredRequest, access: StoredAccess): Promise<AccessRequest> {
    const { kind, fullName } = access.securable;
    const missing = request.state === 'APPROVED' ? await this.missing(request, access) : [];
    return {
      ...request,
      state: missing.length > 0 ? 'INCOMPLETE' : request.state,
      missing,
      on: { kind, fullName },
      mayDecide: access.manages && request.state === 'PENDING',
    };
  }

  private missing(
    { requesterId, privileges }: StoredRequest,
    access: StoredAccess,
  ): Promise<MissingPrivilege[]> {
    const on = access.securable;
    const asked = REQUESTABLE.filter((privilege) => privileges.includes(privilege));
    return this.missingPrivileges.among(access, requesterId, [
      ...usesFor(on, asked),
      ...asked.map((privilege) => ({ on, privilege })),
    ]);
  }
}

function originOf({ id }: StoredRequest): string {
  return `access request ${id}`;
}

function stillLacks({ principal, privilege, on, owner, denied }: MissingPrivilege): string {
  const what = `${privilege} on ${labelOf(on)}`;
  return denied
    ? `${principal} is denied ${what}. The request stays incomplete until that deny is lifted.`
    : `${principal} still lacks ${what}. The request stays incomplete until ${owner ?? 'its owner'} or another of its stewards approves it too.`;
}

function requireTimeLeft(until: Date | undefined): void {
  if (until && until.getTime() < Date.now() + SHORTEST_ACCESS_MS)
    throw new WeirError('INVALID_ARGUMENT', 'The end of the access must lie at least a second in the future');
}

function requestable(
  { kind }: Securable,
  written: readonly string[] = [kind === 'VOLUME' ? 'READ VOLUME' : 'SELECT'],
): string[] {
  if (!KINDS.includes(kind)) {
    throw new WeirError(
      'INVALID_ARGUMENT',
      'Access can be requested to a catalog, schema, table, view or volume',
    );
  }
  const privileges = [...new Set(written.map((text) => parsePrivilege(text, kind)))];
  if (
    privileges.length > 0 &&
    privileges.every((privilege) => REQUESTABLE.some((name) => name === privilege))
  )
    return privileges;
  throw new WeirError('INVALID_ARGUMENT', `A request is for one or more of ${REQUESTABLE.join(', ')}`);
}

function requireShort(text: string): void {
  if (text.length > MAX_TEXT_LENGTH)
    throw new WeirError('LIMIT_EXCEEDED', `A reason or a note has at most ${MAX_TEXT_LENGTH} characters`);
}
