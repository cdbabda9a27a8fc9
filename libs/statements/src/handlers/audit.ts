import { Injectable } from '@nestjs/common';
import { AuditReview } from '#lib/catalog';
import type { Rows } from '#lib/core';
import { timeOf } from '#lib/governed-read';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { count, flag, json, listing, paged, pairs, text, time } from '../listing.js';

@Injectable()
export class AuditStatements {
  constructor(private readonly review: AuditReview) {}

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
    return listing(await paged((page) => this.review.query(caller, query, page), limit), {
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
