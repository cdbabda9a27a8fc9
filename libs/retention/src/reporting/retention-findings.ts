import { Injectable } from '@nestjs/common';
import type { Finding, RegisteredTable } from '#lib/catalog';
import { Authorizer, FindingSources, TableStore } from '#lib/catalog/internal';
import { retentionSettingsOf } from '#lib/core';
import type { Securable, Subject } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { mendsOf } from '../enforcing/mends.js';
import { Protections } from '../protection/protections.js';
import { Surveys, type StoredFinding } from './surveys.js';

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
      prepare: (_, scope) => this.surveyIfOne(scope),
      find: (subject, scope) => this.within(subject, scope),
    });
  }

  private async surveyIfOne(scope: Securable | undefined): Promise<void> {
    if (scope?.kind !== 'TABLE') return;
    const [table] = await this.database.read(() => this.tables.byIds([scope.id]));
    if (table) await this.surveys.renew(table);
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
    const tables = await this.tables.byIds([...health.keys()]);
    const accesses = await this.authorizer.accessToEach(
      subject,
      tables.map(({ securable }) => securable),
    );
    const found: Finding[] = [];
    for (const table of tables.filter((_, index) => accesses[index]?.manages))
      found.push(...(await this.about(table, health.get(table.securable.id) ?? [])));
    return found.sort((a, b) => a.object.fullName.localeCompare(b.object.fullName));
  }

  private async about(table: RegisteredTable, health: readonly StoredFinding[]): Promise<Finding[]> {
    const object = { kind: table.securable.kind, fullName: table.securable.fullName };
    const finding = (kind: Finding['kind'], message: string): Finding => ({
      kind,
      object,
      policies: [],
      column: null,
      message,
    });
    const settings = retentionSettingsOf({ properties: table.properties, fields: table.shape.fields });
    const protection = await this.protections.of(table);
    return [
      ...[...settings.problems.values()].map((problem) =>
        finding('RETENTION_PROPERTY_INVALID', `Nothing is deleted while the table property ${problem}.`),
      ),
      ...mendsOf(table, protection).flatMap(({ cause, shortens, problem }) => {
        if (cause === 'SPELLING')
          return finding('PROPERTY_SPELLING', `${problem}. Setting it again with ALTER TABLE mends that.`);
        return shortens ? [] : finding('RETENTION_BELOW_FLOOR', `${problem}.`);
      }),
      ...health.map(({ kind, message }) =>
        finding(kind.toUpperCase().replaceAll('-', '_') as Finding['kind'], message),
      ),
    ];
  }
}
