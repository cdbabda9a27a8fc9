import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { RewriteCache } from '#lib/governed-read/internal';
import { Jobs } from '#lib/store/internal';
import { RequestDurations, type RequestLabels } from './request-durations.js';

let processRegistry: Registry | undefined;

/** The process's collectors never stop, so they start on the first scrape and only once. */
function processMetrics(): Registry {
  if (!processRegistry) collectDefaultMetrics({ register: (processRegistry = new Registry()) });
  return processRegistry;
}

/** Labels name routes and kinds, never a principal or a table. */
@Injectable()
export class Metrics {
  private readonly registry = new Registry();
  private readonly durations = new RequestDurations();
  private runningCount = 0;
  private readonly running = new Gauge({
    name: 'weir_requests_running',
    help: 'Requests under way',
    registers: [this.registry],
  });
  private readonly jobCounts = new Gauge({
    name: 'weir_jobs',
    help: 'Jobs of all replicas that are unfinished, or ended within the last day',
    labelNames: ['kind', 'state'],
    registers: [this.registry],
  });
  private readonly rewriteBytes = new Gauge({
    name: 'weir_rewrite_cache_bytes',
    help: 'The size of the rewritten files on this replica',
    registers: [this.registry],
  });
  private readonly rewriteCounts = new Counter({
    name: 'weir_rewrites_total',
    help: 'Files that were rewritten, or whose rewrite was known',
    labelNames: ['result'],
    registers: [this.registry],
  });

  constructor(
    private readonly jobs: Jobs,
    private readonly rewrites: RewriteCache,
  ) {}

  requestBegan(): void {
    this.runningCount++;
  }

  requestEnded(labels: RequestLabels, seconds: number): void {
    this.runningCount--;
    this.durations.observe(labels, seconds);
  }

  async text(): Promise<string> {
    const counts = await this.jobs.counts();
    this.running.set(this.runningCount);
    this.jobCounts.reset();
    for (const { count, ...labels } of counts) this.jobCounts.set(labels, count);
    this.rewriteBytes.set(this.rewrites.bytes);
    this.rewriteCounts.reset();
    this.rewriteCounts.inc({ result: 'made' }, this.rewrites.counts.rewrites);
    this.rewriteCounts.inc({ result: 'cached' }, this.rewrites.counts.hits);
    return `${this.durations.text()}\n${await Registry.merge([this.registry, processMetrics()]).metrics()}`;
  }
}
