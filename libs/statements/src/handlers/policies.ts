import { Injectable } from '@nestjs/common';
import { Findings, Policies, PolicyDescriptions } from '#lib/catalog';
import type { Rows } from '#lib/core';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { listing, pairs, tagPairs, text, texts, time } from '../listing.js';

@Injectable()
export class PolicyStatements {
  constructor(
    private readonly policies: Policies,
    private readonly descriptions: PolicyDescriptions,
    private readonly findings: Findings,
  ) {}

  async createRowFilter(
    statement: Statement<'createRowFilter' | 'createColumnMask'>,
    { caller, session }: Request,
  ): Promise<void> {
    session.warn(await this.policies.create(caller, { ...statement, on: session.target(statement.on) }));
  }

  createColumnMask(statement: Statement<'createColumnMask'>, request: Request): Promise<void> {
    return this.createRowFilter(statement, request);
  }

  async dropPolicy(
    { of: kind, name, on, ifExists }: Statement<'dropPolicy'>,
    { caller, session }: Request,
  ): Promise<void> {
    session.warn(await this.policies.drop(caller, { kind, name, on: session.target(on) }, { ifExists }));
  }

  renamePolicy(
    { of: kind, name, on, to }: Statement<'renamePolicy'>,
    { caller, session }: Request,
  ): Promise<void> {
    return this.policies.rename(caller, { kind, name, on: session.target(on) }, to);
  }

  async showPolicies(
    { of: kind, on }: Statement<'showPolicies'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    return listing(await this.descriptions.list(caller, session.target(on), kind), {
      name: text((row) => row.name),
      kind: text((row) => row.kind),
      object_type: text((row) => row.on.kind),
      object: text((row) => row.on.fullName),
      role: text((row) => row.role),
      column: text((row) => row.column),
      definition: text((row) => row.definition),
      with_tags: pairs((row) => tagPairs(row.withTags)),
      except: texts((row) => row.except),
      comment: text((row) => row.comment),
      created_by: text((row) => row.createdBy),
      created_at: time((row) => row.createdAt),
    });
  }

  async showFindings({ on }: Statement<'showFindings'>, { caller, session }: Request): Promise<Rows> {
    return listing(await this.findings.list(caller, on && session.target(on)), {
      kind: text((row) => row.kind),
      object_type: text((row) => row.object.kind),
      object: text((row) => row.object.fullName),
      policies: texts((row) => row.policies),
      column: text((row) => row.column),
      message: text((row) => row.message),
    });
  }
}
