import { Injectable } from '@nestjs/common';
import type { Rows } from '#lib/core';
import { timeOf } from '#lib/governed-read';
import { Identities, type Principal, Principals, Tokens } from '#lib/identity';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { flag, listing, paged, pairs, text, texts, time, type ResultColumn } from '../listing.js';

const PRINCIPAL: Record<string, ResultColumn<Principal>> = {
  name: text((row) => row.name),
  kind: text((row) => row.kind),
  active: flag((row) => row.active),
  source: text((row) => row.source),
  created_at: time((row) => row.createdAt),
};

@Injectable()
export class PrincipalStatements {
  constructor(
    private readonly principals: Principals,
    private readonly tokens: Tokens,
    private readonly identities: Identities,
  ) {}

  async createPrincipal(
    { of: kind, name, attributes, onExisting }: Statement<'createPrincipal'>,
    { caller }: Request,
  ): Promise<void> {
    await this.principals.create(caller, {
      kind,
      name,
      attributes: [...attributes],
      ifNotExists: onExisting === 'keep',
    });
  }

  dropPrincipal(
    { of: kind, name, ifExists }: Statement<'dropPrincipal'>,
    { caller }: Request,
  ): Promise<void> {
    return this.principals.drop(caller, { kind, name }, { ifExists });
  }

  async renamePrincipal(
    { of: kind, name, to }: Statement<'renamePrincipal'>,
    { caller }: Request,
  ): Promise<void> {
    await this.principals.rename(caller, { kind, name }, to);
  }

  async changeAttributes(
    { of: kind, name, set, unset }: Statement<'changeAttributes'>,
    { caller }: Request,
  ): Promise<void> {
    await this.principals.changeAttributes(caller, { kind, name }, { set: [...set], unset });
  }

  async setActive({ of: kind, name, active }: Statement<'setActive'>, { caller }: Request): Promise<void> {
    await this.principals.setActive(caller, { kind, name }, active);
  }

  async changeMembers(
    { group, change, members }: Statement<'changeMembers'>,
    { caller }: Request,
  ): Promise<void> {
    await this.principals.changeMembers(caller, group, { [change]: members });
  }

  async showPrincipals(
    { of: kind, like, holding }: Statement<'showPrincipals'>,
    { caller }: Request,
  ): Promise<Rows> {
    const filter = { kind, like: like?.replaceAll('*', '%'), holding };
    const found = await paged((page) => this.principals.list(caller, filter, page));
    if (!holding) return listing(found, PRINCIPAL);
    const { directGroups = [] } = await this.principals.get(caller, holding);
    const direct = new Set(directGroups.map(({ id }) => id));
    return listing(found, { name: text((row) => row.name), directGroup: flag((row) => direct.has(row.id)) });
  }

  async describePrincipal(
    { of: kind, name }: Statement<'describePrincipal'>,
    { caller }: Request,
  ): Promise<Rows> {
    return listing([await this.principals.get(caller, { kind, name })], {
      ...PRINCIPAL,
      attributes: pairs((row) => row.attributes),
      groups: texts((row) => row.groups?.map((group) => group.name)),
      members: texts((row) => row.members?.map((member) => member.name)),
    });
  }

  async showIdentities({ principal }: Statement<'showIdentities'>, { caller }: Request): Promise<Rows> {
    return listing(await paged((page) => this.identities.list(caller, principal, page)), {
      principal: text((row) => row.principal),
      issuer: text((row) => row.issuer),
      user_id: text((row) => row.userId),
      logins: texts((row) => row.logins),
      last_token_at: time((row) => row.lastTokenAt),
      duplicate_of: text((row) => row.duplicateOf),
    });
  }

  unlinkIdentity({ name }: Statement<'unlinkIdentity'>, { caller }: Request): Promise<void> {
    return this.identities.unlink(caller, name);
  }

  async createToken(
    { principal, expires, comment }: Statement<'createToken'>,
    { caller }: Request,
  ): Promise<Rows> {
    return listing(
      [await this.tokens.create(caller, { principal, comment, expiresAt: expires && timeOf(expires) })],
      {
        token: text((row) => row.token),
        id: text((row) => row.id),
        expires_at: time((row) => row.expiresAt),
      },
    );
  }

  async revokeToken({ id }: Statement<'revokeToken'>, { caller }: Request): Promise<void> {
    await this.tokens.revoke(caller, id);
  }

  async showTokens({ principal }: Statement<'showTokens'>, { caller }: Request): Promise<Rows> {
    return listing(await paged((page) => this.tokens.list(caller, { principal }, page)), {
      id: text((row) => row.id),
      principal: text((row) => row.principalName),
      comment: text((row) => row.comment),
      created_at: time((row) => row.createdAt),
      expires_at: time((row) => row.expiresAt),
      revoked_at: time((row) => row.revokedAt),
    });
  }
}
