import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startMinio } from '../engines/minio.fixture.js';
import { WeirClient } from '../support/client.js';
import { WeirProcess } from '../support/command.js';
import { startPostgres } from './postgres.fixture.js';
import { startStorageRelay } from './storage-relay.fixture.js';

/** A server in a process of its own, which comes back at the same address. */
export class Replica {
  url = '';
  gatewayUrl = '';
  /** Exits that no test asked for. */
  readonly crashes: string[] = [];
  private process: WeirProcess | undefined;

  constructor(private readonly environment: Record<string, string>) {}

  async start() {
    const [port, gatewayPort] = [this.url, this.gatewayUrl].map((url) => (url ? new URL(url).port : '0'));
    const started = new WeirProcess(
      ['serve', '--port', port!, '--gateway-port', gatewayPort!],
      this.environment,
    );
    this.process = started;
    this.url = await started.url();
    this.gatewayUrl = /gateway is at (\S+)/.exec(started.stdout)![1]!;
    void started.finished.then(
      ({ stderr }) => this.process === started && this.crashes.push(stderr.slice(-2000)),
    );
  }

  async kill() {
    const running = this.process;
    this.process = undefined;
    await running?.stop('SIGKILL');
  }

  /** The failures that the running process has logged as its own. */
  get internalErrors() {
    return (this.process?.stderr.split('\n') ?? []).filter((line) => line.includes('"stack"'));
  }
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** Two replicas on one PostgreSQL, with MinIO behind a relay. */
export async function startCluster() {
  const folder = await mkdtemp(join(tmpdir(), 'weir-faults-'));
  const [postgres, minio] = await Promise.all([startPostgres(), startMinio()]);
  const storage = await startStorageRelay(minio.options.endpoint);
  const adminToken = `admin-${randomUUID()}`;
  const replicas = ['one', 'two'].map(
    (name) =>
      new Replica({
        WEIR_DATABASE_URL: postgres.url,
        WEIR_ADMIN_TOKEN: adminToken,
        WEIR_DATA_DIR: join(folder, name),
        WEIR_FOLLOW_SECONDS: '1',
        WEIR_LOG_LEVEL: 'warn',
      }),
  );
  async function stop() {
    await Promise.all(replicas.map((replica) => replica.kill()));
    storage.stop();
    await Promise.all([postgres.stop(), minio.stop()]);
    await rm(folder, { recursive: true, force: true });
  }
  await Promise.all(replicas.map((replica) => replica.start())).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { postgres, minio, storage, replicas, admin: new WeirClient(replicas[0]!.url, adminToken), stop };
}
