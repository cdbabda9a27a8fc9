import { Injectable } from '@nestjs/common';
import { tableNamed, TableRefresh } from '#lib/catalog';
import type { Rows } from '#lib/core';
import { Reader, type ScanPlan, ScanPlanner, TableHistory, TrustedEngines } from '#lib/governed-read';
import { Views } from '#lib/lineage';
import { RetentionReports } from '#lib/retention';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { count, flag, listing, pairs, text, texts, time } from '../listing.js';
import { viewDetail } from './views.js';

@Injectable()
export class ReadingStatements {
  constructor(
    private readonly reader: Reader,
    private readonly planner: ScanPlanner,
    private readonly engines: TrustedEngines,
    private readonly history: TableHistory,
    private readonly tableRefresh: TableRefresh,
    private readonly views: Views,
    private readonly retention: RetentionReports,
  ) {}

  async select({ query }: Statement<'select'>, { caller, session }: Request): Promise<Rows> {
    const rows = await this.reader.select(caller, query, (name) => session.table(name));
    session.warn(rows.warnings);
    return rows;
  }

  async preview({ query, principal }: Statement<'preview'>, { caller, session }: Request): Promise<Rows> {
    const { rows, warnings } = await this.reader.preview(caller, principal, query, (name) =>
      session.table(name),
    );
    session.warn(warnings);
    return rows;
  }

  async explain({ query, principal }: Statement<'explain'>, { caller, session }: Request): Promise<Rows> {
    const plans: Partial<ScanPlan>[] = await this.planner.plan(caller, query, principal, (name) =>
      session.table(name),
    );
    session.warn([
      ...new Set(plans.flatMap(({ masks }) => masks ?? []).flatMap(({ problem }) => problem ?? [])),
    ]);
    return listing(plans, {
      principal: text((row) => row.principal),
      version: count((row) => row.version),
      restricted: flag((row) => row.restricted),
      predicate: text((row) => row.predicate?.text),
      masks: pairs((row) => row.masks?.map(({ column, result }) => [column, result])),
      files_total: count((row) => row.files?.total),
      files_skipped: count((row) => row.files?.skipped),
      files_passed: count((row) => row.files?.passed),
      files_rewritten: count((row) => row.files?.rewritten),
      table: text((row) => row.table),
    });
  }

  async planScan({ table, principal }: Statement<'planScan'>, { caller, session }: Request): Promise<Rows> {
    const scan = await this.engines.scan(caller, principal, session.table(table));
    if ('refusal' in scan) throw scan.refusal;
    return listing([scan], {
      sql: text((row) => row.sparkSelect()),
      version: count((row) => row.version),
      revision: count((row) => row.revision),
      restricted: flag((row) => row.restricted),
    });
  }

  async describeHistory(
    { table, limit }: Statement<'describeHistory'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    return listing(await this.history.history(caller, session.table(table), { limit }), {
      version: count((row) => row.version),
      timestamp: time((row) => row.timestamp),
      operation: text((row) => row.operation),
      user_name: text((row) => row.userName),
      engine_info: text((row) => row.engineInfo),
      operation_parameters: pairs((row) => row.operationParameters),
      operation_metrics: pairs((row) => row.operationMetrics),
      user_metadata: text((row) => row.userMetadata),
    });
  }

  async describeDetail({ table }: Statement<'describeDetail'>, { caller, session }: Request): Promise<Rows> {
    const view = await this.views.find(caller, session.table(table));
    if (view) return viewDetail(view);
    const name = session.table(table);
    const detail = await this.history.detail(caller, name);
    const { rules, held, nextRun, nextDeletingRun } = await this.retention.retention(caller, name);
    const figures = await this.retention.figures(caller, name);
    if (figures?.problem && figures.reclaimableBytes > 0) session.warn([figures.problem]);
    return listing([detail], {
      name: text((row) => row.name),
      format: text((row) => row.format),
      id: text((row) => row.id),
      description: text((row) => row.description),
      location: text((row) => row.location),
      version: count((row) => row.version),
      created_at: time((row) => row.createdAt),
      last_modified: time((row) => row.lastModified),
      partition_columns: texts((row) => row.partitionColumns),
      clustering_columns: texts((row) => row.clusteringColumns),
      num_files: count((row) => row.numFiles),
      size_in_bytes: count((row) => row.sizeInBytes),
      properties: pairs((row) => Object.entries(row.properties)),
      min_reader_version: count((row) => row.minReaderVersion),
      min_writer_version: count((row) => row.minWriterVersion),
      table_features: texts((row) => row.tableFeatures),
      retention: pairs(() => rules.map(({ property, duration }) => [property, duration])),
      retention_source: pairs(() => rules.map(({ property, source }) => [property, source])),
      legal_hold: flag(() => held),
      oldest_readable_version: count(() => figures?.oldestReadableVersion),
      reclaimable_bytes: count(() => figures?.reclaimableBytes),
      next_retention_run: time(() => nextDeletingRun ?? nextRun),
    });
  }

  async refreshTable({ table }: Statement<'refreshTable'>, { caller, session }: Request): Promise<Rows> {
    const version = await this.tableRefresh.refresh(caller, tableNamed(session.table(table)));
    return listing([version], { version: count((row) => row) });
  }
}
