import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper, type Principal } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import { isAdmin } from '#lib/policy';
import { requireMayGive, usesOwnersPrivileges } from './lending.js';
import { byName, listed } from './listed.js';
import { OwnedSources, type Holding, type OwnedObject } from './owned-sources.js';

export interface Owned {
  /** In the order of their names. */
  readonly objects: readonly OwnedObject[];
  readonly warnings: readonly string[];
}

/** Lists what a principal owns, and gives it to another. */
@Injectable()
export class Ownership {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly sources: OwnedSources,
    private readonly audit: AuditTrail,
  ) {}

  /** What it owns itself, not through a group, as far as the caller may see. */
  list(caller: Caller, name: string): Promise<Owned> {
    return this.gatekeeper.read(caller, 'SHOW OBJECTS', async (subject) => {
      const owner = await this.directory.require(name);
      const holdings: Holding[][] = [];
      for (const source of this.sources.registered) holdings.push(await source.list(subject, owner));
      return { objects: shown(holdings.flat()), warnings: isAdmin(subject) ? [] : [partial(owner)] };
    });
  }

  /** Gives away all that the caller could give away one by one. Resolves to what has moved. */
  reassign(caller: Caller, from: string, to: string): Promise<Owned> {
    return this.gatekeeper.change(caller, 'REASSIGN OWNED', async (subject) => {
      const [owner, heir] = [await this.directory.require(from), await this.directory.require(to)];
      requireFitHeir(owner, heir);
      // All is decided before anything moves, since a move can give the caller rights or take them away.
      const found = [];
      for (const source of this.sources.registered)
        found.push({ source, holdings: await source.list(subject, owner) });
      const all = found.flatMap(({ holdings }) => holdings).sort(byName);
      const moving = all.filter(({ staysBecause }) => !staysBecause);
      for (const { kind, audited } of moving) requireMayGive(subject, kind, audited, heir.id);

      for (const { source, holdings } of found) {
        const ids = holdings.flatMap(({ id, staysBecause }) => (staysBecause ? [] : id));
        if (ids.length > 0) await source.give?.(ids, heir);
      }
      await this.audit.recordChanges(
        caller,
        moving.map(({ kind, id, audited }) => {
          const part = audited.id === id ? {} : { kind, id };
          return {
            action: 'SET OWNER',
            object: audited,
            before: { ...part, owner: owner.name },
            after: { ...part, owner: heir.name },
          };
        }),
      );

      const lending = moving.filter(({ kind }) => usesOwnersPrivileges(kind));
      const reasons = new Set(all.flatMap(({ staysBecause }) => staysBecause ?? []));
      const warnings = [
        ...(lending.length > 0
          ? [
              `These now work with the privileges of ${heir.name}, and fail where those fall short: ${listed(lending)}.`,
            ]
          : []),
        ...[...reasons].map((reason) => {
          const staying = all.filter(({ staysBecause }) => staysBecause === reason);
          return `These stay with ${owner.name}, because ${reason}: ${listed(staying)}.`;
        }),
        ...(isAdmin(subject) ? [] : [partial(owner)]),
      ];
      return { objects: shown(moving), warnings };
    });
  }
}

function shown(holdings: readonly Holding[]): OwnedObject[] {
  return holdings.map(({ kind, id, name }) => ({ kind, id, name })).sort(byName);
}

/** Said whether or not there is more, so that it gives nothing away. */
function partial({ name }: Principal): string {
  return `This covers only what you may see. An admin can tell whether ${name} owns more.`;
}

function requireFitHeir(owner: Principal, heir: Principal): void {
  const why =
    (heir.id === owner.id && 'owns it already') ||
    (heir.kind === 'RECIPIENT' && 'is a share recipient') ||
    (!heir.active && 'is disabled');
  if (why) throw new WeirError('INVALID_ARGUMENT', `Nothing was reassigned, because ${heir.name} ${why}`);
}
