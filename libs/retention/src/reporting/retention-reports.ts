import { Inject, Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  withRedactedPaths,
  findEach,
  isManaged,
  mayKnowStorage,
  tableNamed,
  type RegisteredTable,
  type StoredAccess,
} from '#lib/catalog';
import {
  Authorizer,
  LogMirror,
  RegistrationListeners,
  SecurableStore,
  TableStore,
} from '#lib/catalog/internal';
import { retentionSettingsOf } from '#lib/core';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import { toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import {
  enforcedFrom,
  nextDeletingRun,
  rulesOf,
  runAfter,
  verdictOf,
  type RetentionRule,
} from '../enforcing/rules.js';
import { RunRecords, type RetentionRun } from '../enforcing/run-records.js';
import { Protections } from '../protection/protections.js';
import { RETENTION_OPTIONS, type RetentionOptions } from '../retention-options.js';
import { nothingReclaimable } from './forecasts.js';
import { Surveys, type Figures } from './surveys.js';

export interface TableRetention {
  readonly mode: 'ENFORCE' | 'REPORT';
  readonly held: boolean;
  /** Null where nothing is enforced. */
  readonly enforcedFrom: Date | null;
  readonly nextRun: Date;
  /** The first scheduled run after the grace period. Null where nothing is enforced, and under a hold. */
  readonly nextDeletingRun: Date | null;
  readonly rowColumn: string | null;
  readonly rules: readonly RetentionRule[];
}

export interface RetainedVersion {
  readonly version: number;
  readonly timestamp: Date;
  readonly readable: boolean;
  /** The scheduled run after which it no longer reads. Null where none is due to delete it. */
  readonly keptUntil: Date | null;
}

export interface RetentionOutlook extends Figures {
  readonly latestVersion: number;
  readonly versions: readonly RetainedVersion[];
}

const ACTION = 'DESCRIBE';
const MOST_VERSIONS = 1000;
const MOST_FILES_MEASURED_AT_ONCE = 10_000;

const mayCount = (access: StoredAccess, table: RegisteredTable): boolean =>
  access.manages || mayKnowStorage(access, table);

/** What retention means for one table. Counts and sizes are for stewards and unrestricted readers. */
@Injectable()
export class RetentionReports {
  constructor(
    @Inject(RETENTION_OPTIONS) private readonly options: RetentionOptions,
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly protections: Protections,
    private readonly surveys: Surveys,
    private readonly records: RunRecords,
    registrations: RegistrationListeners,
  ) {
    registrations.notices.push((caller, names) => this.noticesOfEach(caller, names));
  }

  /** From the catalog alone. */
  async retention(caller: Caller, name: Name): Promise<TableRetention> {
    const { access, table } = await this.open(caller, name);
    const retention = await this.retentionOf(table);
    if (mayCount(access, table)) return retention;
    // The column may be hidden from this reader, and a problem can name it.
    const rules = retention.rules.map((rule) => ({ ...rule, reason: null, problem: null }));
    return { ...retention, rules, rowColumn: null };
  }

  /** What to tell whoever has just registered the table. */
  async notices(caller: Caller, name: Name): Promise<string[]> {
    return (await this.noticesOfEach(caller, [name])).flat();
  }

  /** In the order of the names. */
  noticesOfEach(caller: Caller, names: readonly Name[]): Promise<string[][]> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const targets = names.map(tableNamed);
      const named = targets.map(await findEach(this.database, this.securables, targets));
      const accesses = await this.authorizer.accessToEach(
        subject,
        named.flatMap((each) => each ?? []),
      );
      const tables = await this.tables.getEach(
        accesses.flatMap(({ visible, securable }) => (visible ? securable : [])),
      );
      return Promise.all(
        named.map((each) => this.noticesOf(tables.find(({ securable }) => securable.id === each?.id))),
      );
    });
  }

  private async noticesOf(table: RegisteredTable | undefined): Promise<string[]> {
    if (!table || isManaged(table.securable)) return [];
    const { enforcedFrom: from, rules } = await this.retentionOf(table);
    if (!from) return [];
    const enforced = rules
      .filter((rule) => rule.enforced)
      .map(({ property, duration }) => `${property} (${duration})`);
    const first = nextDeletingRun(table.securable, this.options.retentionGraceDays);
    return [
      `From ${first.toISOString()}, Weir deletes what has expired in ${table.securable.fullName} under ${enforced.join(' and ')}. To only get reports, set weir.retention.mode to report.`,
    ];
  }

  /** A big table gets the figures of its latest enforcement, as does one whose storage cannot be surveyed. */
  async figures(caller: Caller, name: Name): Promise<Figures | undefined> {
    const { access, table } = await this.open(caller, name);
    if (!mayCount(access, table)) return undefined;
    const snapshot = await withRedactedPaths(access, table, () => this.mirror.latest(table));
    const isSmall = snapshot.numFiles <= MOST_FILES_MEASURED_AT_ONCE && snapshot.version <= MOST_VERSIONS;
    const measured = isSmall ? await this.surveys.measure(table, snapshot).catch(() => undefined) : undefined;
    if (measured) return measured;
    // A hold or a change of properties may have come since.
    const stored = await this.surveys.stored(table.securable.id);
    const protection = await this.protections.of(table);
    const { reason } = verdictOf('FILES', table.securable, retentionSettingsOf(snapshot), protection);
    return stored && reason !== null ? { ...stored, ...nothingReclaimable(reason) } : stored;
  }

  async outlook(caller: Caller, name: Name): Promise<RetentionOutlook | undefined> {
    const { access, table } = await this.open(caller, name);
    if (!mayCount(access, table)) return undefined;
    return withRedactedPaths(access, table, async () => {
      const snapshot = await this.mirror.latest(table);
      const { keptUntil, ...figures } = await this.surveys.measure(table, snapshot);
      const history = (await snapshot.table.history({ limit: MOST_VERSIONS })).filter(
        ({ version }) => version <= snapshot.version,
      );
      const until = await keptUntil(history);
      const versions = history.map(({ version, timestamp }, index) => {
        const readable = version >= (figures.oldestReadableVersion ?? Infinity);
        return { version, timestamp, readable, keptUntil: readable ? until[index]! : null };
      });
      return { ...figures, latestVersion: snapshot.version, versions };
    });
  }

  /** Newest first, and none without MANAGE. */
  async runs(caller: Caller, name: Name, page?: PageRequest): Promise<Page<RetentionRun>> {
    const { access } = await this.open(caller, name);
    return access.manages
      ? this.records.list(access.securable.id, page)
      : toPage<RetentionRun>([], 0, ({ id }) => id);
  }

  private async retentionOf(table: RegisteredTable): Promise<TableRetention> {
    const settings = retentionSettingsOf({ properties: table.properties, fields: table.shape.fields });
    const protection = await this.protections.of(table);
    const rules = rulesOf(table.securable, settings, protection);
    const isOn = rules.some(({ enforced }) => enforced);
    const held = protection.holds.length > 0;
    return {
      mode: settings.mode === 'report' ? 'REPORT' : 'ENFORCE',
      held,
      enforcedFrom: isOn ? enforcedFrom(table.securable, this.options.retentionGraceDays) : null,
      nextRun: runAfter(new Date()),
      nextDeletingRun:
        isOn && !held ? nextDeletingRun(table.securable, this.options.retentionGraceDays) : null,
      rowColumn: settings.rows?.column.name ?? null,
      rules,
    };
  }

  private open(caller: Caller, name: Name): Promise<{ access: StoredAccess; table: RegisteredTable }> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const access = await this.authorizer.see(subject, tableNamed(name));
      return { access, table: await this.tables.get(access.securable) };
    });
  }
}
