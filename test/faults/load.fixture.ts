import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../properties/random.fixture.js';
import { WeirClient } from '../support/client.js';
import type { Cluster } from './cluster.fixture.js';
import { AUDITED_DOORS, DOORS, type Reader } from './doors.fixture.js';

/** Users who keep working through the faults, and note all that Weir acknowledged to them. */
export class Load {
  readonly schemas: string[] = [];
  readonly rows = { tried: 0, acknowledged: [] as number[] };
  readonly jobs: string[] = [];
  readonly auditedRequests: string[] = [];
  readonly leaks: string[] = [];
  revocations = 0;
  private running: Promise<unknown> | undefined;
  private stopped = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly random: Random,
    private readonly tableId: string,
  ) {}

  start(readers: Reader[]) {
    const works = [
      ...readers.map((reader) => () => this.grantAndRevoke(reader)),
      () => this.createSchema(),
      () => this.commit(),
      () => this.commit(),
      () => this.queueJob(),
    ];
    this.running = Promise.all(
      works.map(async (work) => {
        while (!this.stopped) await work().then(() => sleep(50));
      }),
    );
  }

  async stop() {
    this.stopped = true;
    await this.running;
  }

  /** The doors that served the reader, each tried on some replica. */
  async read(reader: Reader) {
    const open: string[] = [];
    for (const [name, door] of Object.entries(DOORS)) {
      const requestId = await door(this.random.pick(this.cluster.replicas), reader, this.tableId);
      if (requestId === undefined) continue;
      open.push(name);
      if (name in AUDITED_DOORS) this.auditedRequests.push(requestId);
    }
    return open;
  }

  /** Undefined where the outcome is a refusal or unknown. */
  private attempt(sql: string) {
    const { url } = this.random.pick(this.cluster.replicas);
    return new WeirClient(url, this.cluster.admin.token).rows(sql).catch(() => undefined);
  }

  private async grantAndRevoke(reader: Reader) {
    await this.attempt(`GRANT SELECT ON TABLE c.s.secret TO ${reader.name}`);
    await this.read(reader);
    if (!(await this.attempt(`REVOKE SELECT ON TABLE c.s.secret FROM ${reader.name}`))) return;
    this.revocations++;
    this.leaks.push(
      ...(await this.read(reader)).map((door) => `${door} served ${reader.name} after a revocation`),
    );
  }

  private async createSchema() {
    const name = `s${this.random.below(2 ** 31)}`;
    if (await this.attempt(`CREATE SCHEMA c.${name}`)) this.schemas.push(name);
    await sleep(200);
  }

  /** One row to keep, and one for retention to remove. */
  private async commit() {
    const id = ++this.rows.tried;
    const sql = `INSERT INTO c.s.events VALUES (${id}, current_date()), (${-id}, DATE '2000-01-01')`;
    if (await this.attempt(sql)) this.rows.acknowledged.push(id);
    await sleep(200);
  }

  private async queueJob() {
    const sql = this.random.pick([
      'OPTIMIZE c.s.events ASYNC',
      'ENFORCE RETENTION ON TABLE c.s.events ASYNC',
    ]);
    const [job] = (await this.attempt(sql)) ?? [];
    if (job) this.jobs.push(String(job['job_id']));
    await sleep(4000);
  }
}
