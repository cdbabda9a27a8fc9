const NAME = 'weir_request_duration_seconds';
const HELP = 'Finished requests. The status is "broken" where the reply did not reach its end.';
const BOUNDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, Infinity];

export interface RequestLabels {
  readonly door: string;
  readonly method: string;
  readonly route: string;
  readonly status: number | 'broken';
}

interface Series {
  readonly labels: RequestLabels;
  /** For each bound, the requests that took no longer. */
  readonly counts: number[];
  sum: number;
}

/** A Prometheus histogram. prom-client's builds and hashes a text of the labels for each value, which slows lookups. */
export class RequestDurations {
  private readonly byRoute = new Map<string, Series[]>();

  observe(labels: RequestLabels, seconds: number): void {
    const series = this.seriesOf(labels);
    series.sum += seconds;
    for (let index = 0; index < BOUNDS.length; index++)
      if (seconds <= BOUNDS[index]!) series.counts[index]!++;
  }

  /** In Prometheus's text format. */
  text(): string {
    const samples = [...this.byRoute.values()].flat().flatMap(({ labels, counts, sum }) => {
      const pairs = Object.entries(labels)
        .map(([key, value]) => `${key}=${JSON.stringify(String(value))}`)
        .join();
      return [
        ...BOUNDS.map(
          (bound, index) =>
            `${NAME}_bucket{le="${bound === Infinity ? '+Inf' : bound}",${pairs}} ${counts[index]}`,
        ),
        `${NAME}_sum{${pairs}} ${sum}`,
        `${NAME}_count{${pairs}} ${counts.at(-1)}`,
      ];
    });
    return [`# HELP ${NAME} ${HELP}`, `# TYPE ${NAME} histogram`, ...samples, ''].join('\n');
  }

  private seriesOf(labels: RequestLabels): Series {
    const { door, method, route, status } = labels;
    const ofRoute = this.byRoute.get(route) ?? [];
    const known = ofRoute.find(
      (each) => each.labels.status === status && each.labels.method === method && each.labels.door === door,
    );
    if (known) return known;
    const series = { labels, counts: BOUNDS.map(() => 0), sum: 0 };
    this.byRoute.set(route, [...ofRoute, series]);
    return series;
  }
}
