import { Injectable } from '@nestjs/common';
import { Findings, FunctionPolicies, Policies, PolicyDescriptions, type ListedPolicy } from '#lib/catalog';
import type { Rows } from '#lib/core';
import { type PolicyCall, type Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { listing, pairs, tagPairs, text, texts, time } from '../listing.js';
import type { Session } from '../session.js';

@Injectable()
export class PolicyStatements {
  constructor(
    private readonly policies: Policies,
    private readonly byFunction: FunctionPolicies,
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

  async createPolicy(statement: Statement<'createPolicy'>, { caller, session }: Request): Promise<void> {
    const full = { on: session.target(statement.on), call: inFull(statement.call, session) };
    session.warn(await this.byFunction.create(caller, { ...statement, ...full }));
  }

  async setRowFilter(
    { table, call }: Statement<'setRowFilter'>,
    { caller, session }: Request,
  ): Promise<void> {
    const full = { table: session.table(table), call: call && inFull(call, session) };
    session.warn(await this.byFunction.setRowFilter(caller, full));
  }

  async setMask({ table, column, call }: Statement<'setMask'>, { caller, session }: Request): Promise<void> {
    const full = { table: session.table(table), column, call: call && inFull(call, session) };
    session.warn(await this.byFunction.setMask(caller, full));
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
    { of: kind, on, effective }: Statement<'showPolicies'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    const target = session.target(on);
    return policyListing(
      await (effective
        ? this.descriptions.effective(caller, target)
        : this.descriptions.list(caller, target, kind)),
    );
  }

  async describePolicy(
    { name, on }: Statement<'describePolicy'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    return policyListing(await this.descriptions.get(caller, name, session.target(on)));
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

function policyListing(policies: readonly ListedPolicy[]): Rows {
  return listing(policies, {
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
    to: texts((row) => row.to),
    when: text((row) => row.when),
    match_columns: text((row) => row.matchColumns),
    masked_columns: texts((row) => row.maskedColumns),
  });
}

function inFull(call: PolicyCall, session: Session): PolicyCall {
  return { ...call, name: session.table(call.name) };
}
