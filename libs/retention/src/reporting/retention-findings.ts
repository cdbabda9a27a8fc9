import { Injectable } from '@nestjs/common';
import type { Finding, RegisteredTable } from '#lib/catalog';
import { Authorizer, FindingSources, TableStore } from '#lib/catalog/internal';
import { retentionSettingsOf } from '#lib/core';
import type { Securable, Subject } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { mendsOf } from '../enforcing/mends.js';
import { Protections } from '../protection/protections.js';
import { Surveys, type StoredFinding } from './surveys.js';

const MOST_CHECKED_AGAIN = 10;

/** Adds faulty, misspelled and lowered properties, and tables' health, to SHOW FINDINGS. */
@Injectable()
export class RetentionFindings {
  constructor(
    private readonly database: Database,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly protections: Protections,
    private readonly surveys: Surveys,
    findings: FindingSources,
  ) {
    findings.registered.push({
      prepare: (subject, scope) => this.survey(subject, scope),
      checked: (table, health) => this.surveys.record(table, health),
      find: (subject, scope) => this.within(subject, scope),
    });
  }

  /** One table is always checked. Among many, only the damaged are, so that what was mended leaves the list. */
  private async survey(subject: Subject, scope: Securable | undefined): Promise<void> {
    const tables = await this.database.read(async () => {
      if (scope?.kind === 'TABLE') return this.tables.byIds([scope.id]);
      const damaged = await this.surveys.damaged(scope ? await this.tables.idsUnder(scope) : null);
      return this.managed(subject, damaged);
    });
    await Promise.all(tables.slice(0, MOST_CHECKED_AGAIN).map((table) => this.surveys.renew(table)));
  }

  /** By name. */
  private async managed(subject: Subject, ids: readonly string[]): Promise<RegisteredTable[]> {
    const tables = await this.tables.byIds(ids);
    const accesses = await this.authorizer.accessToEach(
      subject,
      tables.map(({ securable }) => securable),
    );
    return tables
      .filter((_, index) => accesses[index]?.manages)
      .sort((a, b) => a.securable.fullName.localeCompare(b.securable.fullName));
  }

  private async within(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    const rows = await this.database.query<{ id: string; findings: StoredFinding[] | null }>(
      `SELECT t.id, s.findings FROM delta_tables t LEFT JOIN table_surveys s ON s.table_id = t.id
       WHERE ($1::uuid[] IS NULL OR t.id = ANY($1))
         AND (json_array_length(s.findings) > 0 OR t.properties::text ~* 'delta[.]|retention'
           OR EXISTS (SELECT FROM retention_floors))`,
      [scope ? await this.tables.idsUnder(scope) : null],
    );
    const health = new Map(rows.map(({ id, findings }) => [id, findings ?? []]));
    const found: Finding[] = [];
    for (const table of await this.managed(subject, [...health.keys()]))
      found.push(...(await this.about(table, health.get(table.securable.id) ?? [])));
    return found;
  }

  private async about(table: RegisteredTable, health: readonly StoredFinding[]): Promise<Finding[]> {
    const object = { kind: table.securable.kind, fullName: table.securable.fullName };
    const finding = (kind: Finding['kind'], message: string, problem?: string): Finding => ({
      kind,
      object,
      policies: [],
      column: null,
      message,
      problem,
    });
    const settings = retentionSettingsOf({ properties: table.properties, fields: table.shape.fields });
    const protection = await this.protections.of(table);
    return [
      ...[...settings.problems.values()].map((problem) =>
        finding('RETENTION_PROPERTY_INVALID', `Nothing is deleted while the table property ${problem}.`),
      ),
      ...mendsOf(table, protection).flatMap(({ cause, shortens, problem }) => {
        if (cause === 'SPELLING')
          return finding(
            'PROPERTY_SPELLING',
            `${problem}. Setting it again with ALTER TABLE mends that.`,
            `${problem}.`,
          );
        return shortens ? [] : finding('RETENTION_BELOW_FLOOR', `${problem}.`);
      }),
      ...health.map(({ kind, message, problem }) =>
        finding(kind.toUpperCase().replaceAll('-', '_') as Finding['kind'], message, problem),
      ),
    ];
  }
}
