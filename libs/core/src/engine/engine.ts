import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { totalmem } from 'node:os';
import path from 'node:path';
import type { DuckDBInstance } from '@duckdb/node-api';
import { WeirError } from '#lib/errors';
import type { Workspace } from '#lib/storage';
import type { Session } from './session.js';
import { sqlList } from './sql-text.js';

export interface EngineOptions {
  /** Beyond it, sorts and joins spill to the cache directory. Default: a quarter of the memory, up to 4 GiB. */
  readonly memoryLimitBytes?: number | undefined;
  /** The local folders that tables may lie in. DuckDB is then denied every other one. Default: any. */
  readonly allowedDirectories?: readonly string[] | undefined;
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
  private instance: Promise<DuckDBInstance> | undefined;
  private readonly sessions = new Set<Session>();
  private spillFolder = '';
  private isClosed = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly options: EngineOptions & {
      readonly isSerial?: boolean;
      readonly ordersJoins?: boolean;
    } = {},
  ) {}

  /** The caller closes the session. The signal closes it too. */
  async open(signal?: AbortSignal): Promise<Session> {
    const { Session } = await import('./session.js');
    this.assertOpen();
    const starting = (this.instance ??= this.start());
    const forget = (): void => {
      if (this.instance === starting) this.instance = undefined;
    };
    const instance = await starting.catch((error: unknown) => {
      forget();
      throw error;
    });
    const scratch = await this.workspace.scratch();
    this.assertOpen();
    const session = new Session(await instance.connect(), {
      scratch,
      disk: this.workspace.disk,
      isSpilling: () => existsSync(this.spillFolder) && readdirSync(this.spillFolder).length > 0,
      signal,
      onBroken: forget,
    });
    this.sessions.add(session);
    session.onClose(() => void this.sessions.delete(session));
    if (this.isClosed) await session.close();
    return session;
  }

  async withSession<T>(signal: AbortSignal | undefined, work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.open(signal);
    try {
      return await work(session);
    } catch (error) {
      session.assertOpen();
      throw error;
    } finally {
      await session.close();
    }
  }

  /** Cancels whatever still runs. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sessions].map((session) => session.close()));
    (await this.instance?.catch(() => undefined))?.closeSync();
  }

  private assertOpen(): void {
    if (this.isClosed) throw new WeirError('CANCELLED', 'The lakehouse has been closed');
  }

  private async start(): Promise<DuckDBInstance> {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const scratch = await this.workspace.scratch();
    const { memoryLimitBytes = defaultMemoryLimit(), allowedDirectories = ['/'] } = this.options;
    const tableFolders = await Promise.all(
      allowedDirectories.map((folder) => realpath(folder).catch(() => path.resolve(folder))),
    );
    const allowed = [scratch, await this.workspace.downloads(), ...tableFolders];
    this.spillFolder = path.join(scratch, `spill-${randomUUID()}`);
    const instance = await DuckDBInstance.create(':memory:', {
      ...SETTINGS,
      ...(this.options.isSerial && SERIAL_SETTINGS),
      ...(this.options.ordersJoins && {
        disabled_optimizers: this.options.isSerial ? 'statistics_propagation' : '',
      }),
      memory_limit: `${Math.floor(memoryLimitBytes)}B`,
      temp_directory: this.spillFolder,
    });
    const connection = await instance.connect();
    await connection.run(`
      SET GLOBAL TimeZone = 'UTC';
      SET GLOBAL Calendar = 'gregorian';
      SET GLOBAL enable_geoparquet_conversion = false;
      SET allowed_directories = ${sqlList(allowed)};
      SET enable_external_access = false;
      SET lock_configuration = true`);
    connection.closeSync();
    return instance;
  }
}

function defaultMemoryLimit(): number {
  return Math.min(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4, 4 * 2 ** 30);
}
