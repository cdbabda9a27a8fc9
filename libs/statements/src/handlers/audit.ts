import { Injectable } from '@nestjs/common';
import { AccessSurveys, type SurveyScope } from '#lib/access';
import { AuditReview } from '#lib/catalog';
import type { Rows } from '#lib/core';
import { timeOf } from '#lib/governed-read';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { count, flag, json, listing, paged, pairs, text, texts, time } from '../listing.js';
import { report } from '../report.js';
import type { Session } from '../session.js';

function scopeOf(
  { within, asOf }: Statement<'showTagAccess' | 'showPrincipalAccess'>,
  session: Session,
): SurveyScope {
  return { within: within && session.target(within), asOf: asOf && timeOf(asOf) };
}

@Injectable()
export class AuditStatements {
  constructor(
    private readonly review: AuditReview,
    private readonly surveys: AccessSurveys,
  ) {}

  async showAudit(
    { on, principal, tag, served, since, until, limit }: Statement<'showAudit'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    const query = {
      on: on && session.target(on),
      principal,
      tag,
      served,
      since: since && timeOf(since),
      until: until && timeOf(until),
    };
    const entries = await paged(async (page) => {
      const found = await this.review.query(caller, query, page);
      if (page.after === undefined) session.warn(found.warnings);
      return found;
    }, limit);
    return report(entries, {
      time: time((row) => row.time),
      principal: text((row) => row.principalName),
      action: text((row) => row.action),
      outcome: text((row) => row.outcome),
      object_type: text((row) => row.object?.kind),
      object: text((row) => row.object?.name),
      door: text((row) => row.door),
      on_behalf_of: text((row) => row.onBehalfOf),
      version: count((row) => row.version),
      columns: json((row) => row.columns),
      tags: pairs((row) => row.tags && Object.entries(row.tags)),
      statement: text((row) => row.statement),
      predicate: text((row) => row.predicate),
      rows: count((row) => row.rows),
      bytes: count((row) => row.bytes),
      reason: text((row) => row.reason),
      before: json((row) => row.before),
      after: json((row) => row.after),
      finished_at: time((row) => row.finishedAt),
      request_id: text((row) => row.requestId),
      id: text((row) => row.id),
    });
  }

  async showTagAccess(statement: Statement<'showTagAccess'>, { caller, session }: Request): Promise<Rows> {
    const survey = await this.surveys.toTag(caller, statement.tag, scopeOf(statement, session));
    session.warn(survey.warnings);
    return report(survey.batches(), {
      principal: text((row) => row.principal),
      kind: text((row) => row.kind),
      table: text((row) => row.table),
      object_type: text((row) => row.objectKind),
      column: text((row) => row.column),
      tag_value: text((row) => row.value),
      mask: text((row) => row.mask),
      through: text((row) => row.through),
      rows: text((row) => row.rows),
      note: text((row) => row.note),
    });
  }

  async showPrincipalAccess(
    statement: Statement<'showPrincipalAccess'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    const survey = await this.surveys.forPrincipal(caller, statement.principal, scopeOf(statement, session));
    session.warn(survey.warnings);
    return report(survey.batches(), {
      table: text((row) => row.table),
      object_type: text((row) => row.objectKind),
      through: text((row) => row.through),
      rows: text((row) => row.rows),
      predicate: text((row) => row.predicate),
      masks: pairs((row) => row.masks.map((mask) => [mask.column, mask.result])),
      via: texts((row) => row.via),
      note: text((row) => row.note),
    });
  }

  async showAuditHead(_statement: Statement<'showAuditHead'>, { caller }: Request): Promise<Rows> {
    return listing([await this.review.head(caller)], { head: text((row) => row) });
  }

  async verifyAudit({ head }: Statement<'verifyAudit'>, { caller }: Request): Promise<Rows> {
    return listing([await this.review.verify(caller, head)], {
      ok: flag((row) => row.ok),
      records: count((row) => row.records),
      problem: text((row) => row.problem),
    });
  }
}
