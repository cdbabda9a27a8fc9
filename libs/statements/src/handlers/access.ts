import { Injectable } from '@nestjs/common';
import { AccessExplainer, type AccessExplanation, AccessReport } from '#lib/access';
import { Grants, type GrantInfo } from '#lib/catalog';
import type { Rows } from '#lib/core';
import { timeOf } from '#lib/governed-read';
import { labelOf } from '#lib/policy';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { flag, listing, paged, pairs, text, texts, time, type ResultColumn } from '../listing.js';
import { report } from '../report.js';

type Step = readonly [step: string, about: string, result: string, reason: string | null];

function verdictOf({ allowed, restricted }: AccessExplanation): string {
  if (!allowed) return 'DENIED';
  return restricted ? 'ALLOWED, RESTRICTED' : 'ALLOWED';
}

function stepsOf(explanation: AccessExplanation): Step[] {
  const { table, principal, paths, privileges, obstacles, policies, masks, predicate } = explanation;
  const others = paths.flatMap(({ through, rows, via }): Step[] =>
    through === null ? [] : [['THROUGH', through, `${rows === 'NONE' ? 'NO' : rows} ROWS`, via.join('; ')]],
  );
  const only = others.length > 0 && others.length === paths.length;
  const reasons = [
    ...(only ? [`Only through ${others.map((step) => step[1]).join(', ')}.`] : []),
    ...obstacles,
  ];
  return [
    ['DECISION', `${principal} reading ${table}`, verdictOf(explanation), reasons.join(' ') || null],
    ...others,
    ...privileges.map(({ privilege, on, held, grounds }): Step => [
      'PRIVILEGE',
      `${privilege} on ${labelOf(on)}`,
      held ? 'HELD' : 'NOT HELD',
      grounds.map((ground) => ground.text).join('; ') || 'nothing grants it',
    ]),
    ...(policies ?? []).map(({ kind, name, on, role, excepted, effect }): Step => [
      kind,
      `${name} on ${labelOf(on)}`,
      excepted ? 'EXCEPTED' : (role ?? 'APPLIES'),
      effect,
    ]),
    ...(predicate === null ? [] : [['ROWS', table, predicate, null] as const]),
    ...(masks ?? []).map(({ column, result, policies: names, problem }): Step => [
      'COLUMN',
      column,
      result,
      problem ?? names.join(', '),
    ]),
  ];
}

const GRANT: Record<string, ResultColumn<GrantInfo>> = {
  principal: text((row) => row.principal),
  privilege: text((row) => row.privilege),
  effect: text((row) => row.effect),
  object_type: text((row) => row.on.kind),
  object: text((row) => row.on.fullName),
  inherited: flag((row) => row.inherited),
  granted_by: text((row) => row.grantedBy),
  granted_at: time((row) => row.grantedAt),
};

@Injectable()
export class AccessStatements {
  constructor(
    private readonly grants: Grants,
    private readonly explainer: AccessExplainer,
    private readonly report: AccessReport,
  ) {}

  async changeGrants(statement: Statement<'changeGrants'>, { caller, session }: Request): Promise<void> {
    session.warn(await this.grants.change(caller, { ...statement, on: session.target(statement.on) }));
  }

  async showGrants({ on, principal }: Statement<'showGrants'>, { caller, session }: Request): Promise<Rows> {
    return listing(
      await paged((page) => this.grants.list(caller, session.target(on), { principal }, page)),
      GRANT,
    );
  }

  async showGrantsTo(
    { principal: name, of: kind }: Statement<'showGrantsTo'>,
    { caller }: Request,
  ): Promise<Rows> {
    return listing(await this.grants.listTo(caller, { name, kind }), {
      ...(kind === 'RECIPIENT' && { share: text((row: GrantInfo) => row.on.fullName) }),
      ...GRANT,
    });
  }

  async explainAccess(
    { table, principal }: Statement<'explainAccess'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    return listing(stepsOf(await this.explainer.explain(caller, session.table(table), principal)), {
      step: text((row) => row[0]),
      about: text((row) => row[1]),
      result: text((row) => row[2]),
      reason: text((row) => row[3]),
    });
  }

  async showAccess(
    { table, column, asOf }: Statement<'showAccess'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    const options = { column, asOf: asOf && timeOf(asOf) };
    const { readers, warnings } = await this.report.readers(caller, session.table(table), options);
    session.warn(warnings);
    return report(readers, {
      principal: text((row) => row.principal),
      kind: text((row) => row.kind),
      rows: text((row) => row.rows),
      predicate: text((row) => row.predicate),
      masks: pairs((row) => row.masks.map((mask) => [mask.column, mask.result])),
      via: texts((row) => row.via),
      through: text((row) => row.through),
    });
  }
}
