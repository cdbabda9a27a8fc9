import { Body, Controller, Get, Param, Patch, Query } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { Grants, type GrantInfo } from '#lib/catalog';
import { hasCode, WeirError } from '#lib/errors';
import { Gatekeeper, Principals } from '#lib/identity';
import { grantableOn, parsePrivilege, type Privilege } from '#lib/policy';
import type { Target } from '#lib/sql';
import { allPages } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { notSupported } from '../protocol/errors.js';
import { mounted } from '../protocol/mounts.js';
import { optional, parsed, targetNamed } from '../protocol/requests.js';

const MAX_CHANGES = 1000;

const KINDS = new Map<string, Target['kind']>([
  ['metastore', 'METASTORE'],
  ['catalog', 'CATALOG'],
  ['schema', 'SCHEMA'],
  ['table', 'TABLE'],
  ['volume', 'VOLUME'],
  ['external_location', 'EXTERNAL LOCATION'],
  ['credential', 'STORAGE CREDENTIAL'],
]);

/** Those of Weir's privileges that the protocol has too. Clients fail on a reply that names any other. */
const KNOWN_TO_CLIENTS: ReadonlySet<string> = new Set<Privilege>([
  'CREATE CATALOG',
  'USE CATALOG',
  'CREATE SCHEMA',
  'USE SCHEMA',
  'CREATE TABLE',
  'SELECT',
  'MODIFY',
  'CREATE VOLUME',
  'READ VOLUME',
  'CREATE EXTERNAL LOCATION',
  'READ FILES',
  'WRITE FILES',
  'CREATE EXTERNAL TABLE',
  'CREATE EXTERNAL VOLUME',
  'CREATE STORAGE CREDENTIAL',
]);

const NAMES = optional(z.array(z.string()));
const FILTER = z.object({ principal: z.string().optional() });
const UPDATE = z.object({
  changes: z.array(z.object({ principal: z.string(), add: NAMES, remove: NAMES })).max(MAX_CHANGES),
});

@Controller(mounted('permissions/:type/:name'))
export class PermissionsController {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly grants: Grants,
    private readonly principals: Principals,
  ) {}

  @Get()
  async get(
    @CurrentCaller() caller: Caller,
    @Param('type') type: string,
    @Param('name') name: string,
    @Query() query: unknown,
  ): Promise<object> {
    const on = targetOf(type, name);
    return replyOf(on, await this.direct(caller, on, parsed(FILTER, query).principal || undefined));
  }

  @Patch()
  async update(
    @CurrentCaller() caller: Caller,
    @Param('type') type: string,
    @Param('name') name: string,
    @Body() body: unknown,
  ): Promise<object> {
    const on = targetOf(type, name);
    const { changes } = parsed(UPDATE, body);
    await this.gatekeeper.change(caller, 'GRANT', async () => {
      await this.grants.list(caller, on, {}, { first: 0 });
      for (const { principal, add = [], remove = [] } of changes) {
        const change = { on, principals: [principal] };
        if (add.length > 0) await this.grants.change(caller, { ...change, change: 'GRANT', privileges: add });
        if (remove.length === 0) continue;
        requireRemovable(on, remove, await this.direct(caller, on, principal));
        // The protocol knows no DENY, so a removal must never lift one.
        await this.grants.change(caller, {
          ...change,
          change: 'REVOKE',
          effect: 'ALLOW',
          privileges: remove,
        });
      }
    });
    const left = await this.direct(caller, on).catch((error: unknown) => {
      // The caller has taken its own access away.
      if (hasCode(error, 'NOT_FOUND')) return [];
      throw error;
    });
    return replyOf(on, left);
  }

  /** What is granted on the object itself, and to the principal itself. */
  private async direct(caller: Caller, on: Target, principal?: string): Promise<GrantInfo[]> {
    const grants = await allPages((page) => this.grants.list(caller, on, { principal }, page));
    // It may have been asked for by another name.
    const holder =
      principal === undefined ? undefined : await this.principals.get(caller, { name: principal });
    return grants.filter(
      (grant) => !grant.inherited && grant.effect === 'ALLOW' && (!holder || grant.principal === holder.name),
    );
  }
}

function targetOf(type: string, name: string): Target {
  const kind = KINDS.get(type.toLowerCase());
  if (kind) return kind === 'METASTORE' ? { kind, name: [] } : targetNamed(kind, name);
  if (/^(function|registered_model)$/i.test(type)) throw notSupported('Functions and models are');
  throw new WeirError(
    'INVALID_ARGUMENT',
    `The securable type must be one of ${[...KINDS.keys()].join(', ')}`,
  );
}

/** The protocol has no warnings, so a removal that would change nothing must not pass for done. */
function requireRemovable(on: Target, names: readonly string[], held: readonly GrantInfo[]): void {
  const all = held.find(({ privilege }) => privilege === 'ALL PRIVILEGES');
  if (!all || names.some((name) => parsePrivilege(name, on.kind) === 'ALL PRIVILEGES')) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `${all.principal} holds ALL PRIVILEGES, which cannot be removed in part`,
    {
      suggestion: 'Remove ALL PRIVILEGES, then add what is to stay.',
    },
  );
}

function replyOf(on: Target, grants: readonly GrantInfo[]): object {
  const held = new Map<string, Set<string>>();
  for (const { principal, privilege } of grants) {
    for (const name of privilege === 'ALL PRIVILEGES' ? grantableOn(on.kind) : [privilege])
      if (KNOWN_TO_CLIENTS.has(name))
        held.set(principal, (held.get(principal) ?? new Set<string>()).add(name));
  }
  return {
    privilege_assignments: [...held].map(([principal, names]) => ({ principal, privileges: [...names] })),
  };
}
