import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { LogMirror } from '#lib/catalog/internal';
import { writerVersion } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { CheckedQuery } from '#lib/query';
import type { SelectSource } from '#lib/sql';
import { behindView } from '../../deciding/view-errors.js';
import { tagsKeyOf } from '../../open/audit-columns.js';
import type { GovernedQuery } from '../../open/governed-query.js';
import { GovernedReads } from '../../open/governed-reads.js';
import { timeOf } from '../../time.js';
import { FileScanner } from '../file-scanner.js';
import { ReadRecords } from '../gateway/read-records.js';
import { noHistory, type ServableView, type ServingRequest } from '../servable.js';
import type { ServedObject, ServedTable } from '../served-table.js';
import { ComputedView } from './computed-view.js';
import { definitionOf, digestOf } from './digests.js';
import { computedSchemaOf, fold } from './fold.js';
import { FILE_BYTES, type ResultJob, ViewResults } from './view-results.js';
import { type ViewVersion, ViewVersions } from './view-versions.js';

interface Opened {
  readonly servable: ServableView;
  readonly version: ViewVersion;
  readonly object: ServedObject;
  readonly query: GovernedQuery;
  readonly now: Date;
  readonly confirm: ResultJob['confirm'];
}

/** Opens a view as files: its table's own where it only selects and filters one, and otherwise those of its result. */
@Injectable()
export class ViewServer {
  constructor(
    private readonly reads: GovernedReads,
    private readonly mirror: LogMirror,
    private readonly versions: ViewVersions,
    private readonly scanner: FileScanner,
    private readonly results: ViewResults,
    private readonly records: ReadRecords,
  ) {}

  latest({ securable, query }: ServableView): Promise<ViewVersion> {
    const logs = query.tables.map(({ admitted: { table } }) => async () => {
      const { id, version } = await this.mirror
        .latest(table)
        .catch((error: unknown) => Promise.reject(behindView(error, securable, table.securable)));
      return { deltaId: id, version };
    });
    return this.versions.latest(securable.id, definitionOf(query), () =>
      Promise.all(logs.map((read) => read())),
    );
  }

  async open(
    caller: Caller,
    action: string,
    servable: ServableView,
    { at, changes, now = new Date() }: ServingRequest,
    confirm: ResultJob['confirm'],
  ): Promise<ServedTable> {
    const { securable, states } = servable;
    if (changes || (at && !('version' in at))) throw noHistory(securable);
    const version = await (at ? this.earlier(servable, at.version) : this.latest(servable));
    const tables = servable.query.tables.map((table, number) => ({
      ...table,
      source: pinned(table.source, version.sources[number]!.version),
      hidesTable: true,
    }));
    const query = await this.reads.decideQuery(
      caller,
      { action, target: { ...servable.query, tables } },
      now,
    );
    const checked = query.check();
    const object = { securable, version: version.version, timestamp: version.createdAt };
    const folded = fold(
      checked,
      query.scans.map(({ decision }, number) => ({ ...tables[number]!, decision })),
    );
    if (!folded) return this.computed(caller, { servable, version, object, query, now, confirm }, checked);

    const read = query.readOf(folded.table);
    const { decision } = folded;
    const enforcement = {
      ...read.scan.enforcement,
      rowFilter: decision.predicate,
      view: decision.view.map(({ field, expr }) => ({ name: field.name, expr })),
    };
    const isTimed = timesOf(tables[folded.table]!.source, now).length > 0;
    const view = { object, query: folded.query, scan: { ...read.scan, decision, enforcement }, isTimed };
    return this.scanner.serve(caller, read, { ...states[folded.table]!, view });
  }

  /** For a query that is under way. */
  private async earlier(servable: ServableView, wanted: number): Promise<ViewVersion> {
    const found =
      (await this.versions.recent(servable.securable.id, wanted)) ?? (await this.latest(servable));
    if (found.version === wanted && found.definition === definitionOf(servable.query)) return found;
    throw new WeirError('VERSION_UNAVAILABLE', `Version ${wanted} of the view is no longer served`, {
      public: true,
      suggestion: 'Refresh the table in your engine, and query it again.',
    });
  }

  private async computed(
    caller: Caller,
    { servable, version, object, query, now, confirm }: Opened,
    all: CheckedQuery,
  ): Promise<ServedTable> {
    const { securable, subject, states } = servable;
    const schema = computedSchemaOf(securable.fullName, all);
    const checked = { ...all, columns: all.columns.filter(({ type }) => type.kind !== 'void') };
    const names = await this.scanner.namesOf(securable);
    const tables = query.scans.map(({ table }, number) => ({
      tableId: table.securable.id,
      epoch: states[number]!.epoch,
    }));
    // The checked query holds the reader's name, groups, attributes and time as constants, where it uses them.
    const seen = digestOf([
      checked,
      tables,
      query.scans.map(({ decision }) => decision.fingerprint),
      servable.query.tables.map(({ source }) => timesOf(source, now)),
    ]);
    const snapshots = query.scans.map(({ snapshot }) => [snapshot.id, snapshot.version]);
    const name = names.recipe([await writerVersion(), FILE_BYTES, version.version, snapshots, seen]);
    return new ComputedView({
      caller,
      object,
      schema,
      now,
      records: this.records,
      results: this.results,
      view: names.recipe(['view', subject.id, seen]),
      tagsKey: query.scans.map(tagsKeyOf).join(),
      readsMappingTables: query.scans.some(({ unanswered }) => unanswered.lookups.length > 0),
      start: (reader) => query.forFiles(checked).start(reader),
      job: {
        viewId: securable.id,
        version,
        name,
        names,
        tables,
        confirm,
        rows: (signal) => query.forFiles(checked, signal).rows,
      },
    });
  }
}

/** What the view's text leaves open ends at this version. */
function pinned(source: SelectSource, version: number): SelectSource {
  return source.kind === 'table'
    ? { ...source, asOf: source.asOf ?? { version } }
    : { ...source, to: source.to ?? { version } };
}

/** They may follow the clock. */
function timesOf(source: SelectSource, now: Date): Date[] {
  const points = source.kind === 'table' ? [source.asOf] : [source.from, source.to];
  return points.flatMap((point) => (point && 'timestamp' in point ? timeOf(point.timestamp, now) : []));
}
