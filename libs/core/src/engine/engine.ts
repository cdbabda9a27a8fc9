import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, realpath, rm } from 'node:fs/promises';
import { totalmem } from 'node:os';
import path from 'node:path';
import type { DuckDBInstance } from '@duckdb/node-api';
import { WeirError } from '#lib/errors';
import { Types } from '#lib/expr';
import { diskFailure, type Workspace } from '#lib/storage';
import type { Session } from './session.js';
import { sqlList } from './sql-text.js';

export interface EngineOptions {
  /** Beyond it, sorts and joins spill to the cache directory. Default: a quarter of the memory, up to 4 GiB. */
  readonly memoryLimitBytes?: number | undefined;
  /** The local folders that tables may lie in. DuckDB is then denied every other one. Default: any. */
  readonly allowedDirectories?: readonly string[] | undefined;
}

/** Of an engine that runs one reader's query at a time. */
export interface Confinement {
  /** Real paths. The engine is denied all others, but for a scratch folder of its own. */
  readonly folders: readonly string[];
  readonly spillBytes: number;
  readonly threads: number;
}

export interface EngineSetup extends EngineOptions {
  readonly isSerial?: boolean;
  readonly ordersJoins?: boolean;
  readonly confinement?: Confinement;
}

interface Started {
  readonly scratch: string;
  readonly downloads: string;
  readonly instance: Promise<DuckDBInstance>;
}

const SETTINGS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
  allow_persistent_secrets: 'false',
  // The operating system caches files already, and a second copy would grow with the table.
  enable_external_file_cache: 'false',
  // DuckDB 2.0 can deadlock when a write fails or is cancelled while one of these threads is writing its file.
  async_threads: '0',
  // Every join is written with its small side on the right. Swapping them would buffer the table.
  disabled_optimizers: 'join_order,build_side_probe_side',
};

/** What a statement writes then depends on the rows that it selects, and on nothing else. */
const SERIAL_SETTINGS = {
  threads: '1',
  // With it, a column is written as REQUIRED where the source has no NULL, which tells of rows that were left out.
  disabled_optimizers: `${SETTINGS.disabled_optimizers},statistics_propagation`,
};

/** An embedded DuckDB, which is loaded and started by the first session. */
export class Engine {
  private started: Promise<Started> | undefined;
  private readonly sessions = new Set<Session>();
  private readonly name = `engine-${randomUUID()}`;
  private spillFolder = '';
  private closing: Promise<void> | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly options: EngineSetup = {},
  ) {}

  /**
   * The caller closes the session. The signal closes it too. DuckDB may still be starting, so that files can be
   * looked for meanwhile. If it cannot start, the session's work fails with the reason.
   */
  async open(signal?: AbortSignal): Promise<Session> {
    this.assertOpen();
    const starting = (this.started ??= this.start());
    const forget = (): void => {
      if (this.started === starting) this.started = undefined;
    };
    starting.then(({ instance }) => instance).catch(forget);
    const { scratch, downloads, instance } = await starting;
    const { Session } = await import('./session.js');
    this.assertOpen();
    const session = new Session(
      instance.then((ready) => ready.connect()),
      {
        scratch,
        deniedDownloads: this.options.confinement && downloads,
        disk: this.workspace.disk,
        isSpilling: () => existsSync(this.spillFolder) && readdirSync(this.spillFolder).length > 0,
        signal,
        onBroken: forget,
      },
    );
    this.sessions.add(session);
    session.onClose(() => void this.sessions.delete(session));
    return session;
  }

  async withSession<T>(signal: AbortSignal | undefined, work: (session: Session) => Promise<T>): Promise<T> {
    return (await this.open(signal)).use(work);
  }

  /** The bytes that DuckDB counts against the memory limit. */
  memoryInUse(): Promise<number> {
    return this.withSession(undefined, async (session) => {
      const sql = 'SELECT sum(memory_usage_bytes) AS c0 FROM duckdb_memory()';
      return Number((await session.allRows(sql, [Types.long]))[0]![0]);
    });
  }

  /** Cancels whatever still runs. */
  close(): Promise<void> {
    return (this.closing ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    await Promise.all([...this.sessions].map((session) => session.close()));
    (await this.started?.then(({ instance }) => instance).catch(() => undefined))?.closeSync();
    if (this.options.confinement && this.spillFolder)
      await rm(path.dirname(this.spillFolder), { recursive: true, force: true });
  }

  private async allowedFolders(scratch: string, downloads: string): Promise<string[]> {
    const { confinement, allowedDirectories = ['/'] } = this.options;
    if (confinement) return [scratch, ...confinement.folders];
    return [scratch, downloads, ...(await realFolders(allowedDirectories))];
  }

  private assertOpen(): void {
    if (this.closing) throw new WeirError('CANCELLED', 'The lakehouse has been closed');
  }

  private async start(): Promise<Started> {
    const shared = await this.workspace.scratch();
    const scratch = this.options.confinement ? path.join(shared, this.name) : shared;
    await mkdir(scratch, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw diskFailure(error);
    });
    const downloads = await this.workspace.downloads();
    return { scratch, downloads, instance: this.createInstance(scratch, downloads) };
  }

  private async createInstance(scratch: string, downloads: string): Promise<DuckDBInstance> {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const { memoryLimitBytes = Math.min(machineMemory() / 4, 4 * 2 ** 30), confinement } = this.options;
    const allowed = await this.allowedFolders(scratch, downloads);
    this.spillFolder = path.join(scratch, `spill-${randomUUID()}`);
    const instance = await DuckDBInstance.create(':memory:', {
      ...SETTINGS,
      ...(this.options.isSerial && SERIAL_SETTINGS),
      ...(confinement && { threads: String(confinement.threads) }),
      ...(this.options.ordersJoins && {
        disabled_optimizers: this.options.isSerial ? 'statistics_propagation' : '',
      }),
      memory_limit: `${Math.floor(memoryLimitBytes)}B`,
      temp_directory: this.spillFolder,
    });
    const connection = await instance.connect();
    // DuckDB ignores this setting among those that it starts with.
    if (confinement) await connection.run(`SET max_temp_directory_size = '${confinement.spillBytes}B'`);
    await connection.run(`
      SET GLOBAL TimeZone = 'UTC';
      SET GLOBAL Calendar = 'gregorian';
      SET GLOBAL enable_geoparquet_conversion = false;
      SET allowed_directories = ${sqlList(allowed)};
      SET allowed_configs = ['preserve_insertion_order'];
      SET enable_external_access = false;
      SET lock_configuration = true`);
    connection.closeSync();
    return instance;
  }
}

export const machineMemory = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity);

export function realFolders(folders: readonly string[]): Promise<string[]> {
  return Promise.all(folders.map((folder) => realpath(folder).catch(() => path.resolve(folder))));
}
