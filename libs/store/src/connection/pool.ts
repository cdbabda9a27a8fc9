import 'reflect-metadata';
import { EventEmitter } from 'node:events';
import pg from 'pg';
import { DataSource } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import { SnakeCaseNaming, storedEntities } from '../schema/entities.js';
import { Connection } from './connection.js';
import { DiskAlarm } from './disk-alarm.js';
import { explainFailure, unavailable } from './failures.js';

// Compiling a plan takes far longer than any of Weir's short queries.
const SESSION_SETTINGS = `SET jit = off; SET TIME ZONE 'UTC'; SET DateStyle = ISO`;

/** A running database, embedded or not. */
export interface Backend {
  readonly pool: Pool;
  /** No other process can change it. */
  readonly exclusive: boolean;
  close(): Promise<void>;
}

interface PoolOptions {
  readonly config: pg.PoolConfig;
  readonly statementTimeoutMs?: number;
  readonly settings?: string;
  /** Each connection is a session of its own, and so can keep prepared statements. */
  readonly prepares?: boolean;
}

export class Pool {
  /** To `preparedRows`. TypeORM knows of the others. */
  private readonly lent = new Set<pg.PoolClient>();

  private constructor(
    readonly dataSource: DataSource,
    readonly diskAlarm: DiskAlarm,
    /** Emits the text of each notice that the database sends. */
    readonly notices: EventEmitter,
    private readonly prepares: boolean,
    private readonly timeoutMs: number | undefined,
  ) {}

  static async open({
    config,
    statementTimeoutMs,
    settings = '',
    prepares = false,
  }: PoolOptions): Promise<Pool> {
    const notices = new EventEmitter();
    const onConnect = async (client: pg.ClientBase): Promise<void> => {
      // A lost connection reaches its borrower as a failed statement. Unheard, the event would end the process.
      client.on('error', () => undefined);
      client.on('notice', ({ message = '' }) => notices.emit(message));
      await client.query(`${SESSION_SETTINGS}; ${settings}`);
    };
    const dataSource = new DataSource({
      type: 'postgres',
      driver: pg,
      applicationName: 'weir',
      entities: storedEntities(),
      namingStrategy: new SnakeCaseNaming(),
      installExtensions: false,
      poolErrorHandler: () => undefined,
      extra: { ...config, onConnect },
    });
    const driver = dataSource.driver as PostgresDriver;
    const diskAlarm = new DiskAlarm();
    driver.createQueryRunner = (mode) => {
      const connection = new Connection(driver, mode);
      connection.timeoutMs = statementTimeoutMs;
      connection.diskAlarm = diskAlarm;
      return connection;
    };
    await dataSource.initialize();
    return new Pool(dataSource, diskAlarm, notices, prepares, statementTimeoutMs);
  }

  connection(): Connection {
    return this.dataSource.createQueryRunner() as Connection;
  }

  /** One statement, in a transaction of its own. */
  rows<Row>(sql: string, parameters?: readonly unknown[]): Promise<Row[]> {
    return this.borrow((connection) => connection.rows<Row>(sql, parameters));
  }

  /** Like `rows`, but past TypeORM, for a statement that is sent all the time. A name always has the same text. */
  async preparedRows<Row>(name: string, text: string, values: unknown[]): Promise<Row[]> {
    const statement = { name: this.prepares ? name : undefined, text, values, query_timeout: this.timeoutMs };
    let client: pg.PoolClient | undefined;
    let isBroken = false;
    try {
      this.lent.add((client = await this.clients.connect()));
      return (await client.query(statement)).rows as Row[];
    } catch (error) {
      isBroken = true;
      throw this.diskAlarm.explain(client ? explainFailure(error, text) : unavailable(error));
    } finally {
      if (client && this.lent.delete(client)) client.release(isBroken);
    }
  }

  script<Row>(sql: string, parameters?: unknown[]): Promise<Row[]> {
    return this.borrow((connection) => connection.script<Row>(sql, parameters));
  }

  /** Ends open transactions first: TypeORM would hand their connections to waiting borrowers as they are. */
  async close(): Promise<void> {
    const driver = this.dataSource.driver as PostgresDriver;
    const ended = this.clients.end();
    for (const client of this.lent) if (this.lent.delete(client)) client.release(true);
    await Promise.all(driver.connectedQueryRunners.map((runner) => (runner as Connection).close()));
    await ended;
  }

  private get clients(): pg.Pool {
    return (this.dataSource.driver as PostgresDriver).master as pg.Pool;
  }

  private async borrow<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = this.connection();
    try {
      return await use(connection);
    } finally {
      await connection.close();
    }
  }
}
