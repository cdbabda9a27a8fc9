const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [480, 140, 56, 14, 22];

interface ChartProps {
  title: string;
  /** Oldest first. */
  points: readonly { version: number; value: number }[];
  format(value: number): string;
}

/** One quantity over a table's versions. */
export function Chart({ title, points, format }: ChartProps) {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return null;
  const peak = Math.max(1, ...points.map(({ value }) => value));
  const x = (version: number) =>
    LEFT + ((version - first.version) / (last.version - first.version || 1)) * (WIDTH - LEFT - 10);
  const y = (value: number) => TOP + (1 - value / peak) * (HEIGHT - TOP - BOTTOM);
  const line = points.map(({ version, value }) => `${x(version)},${y(value)}`).join(' ');
  const describe = ({ version, value }: typeof first) => `${format(value)} at version ${version}`;
  return (
    <figure className="chart">
      <figcaption>
        {title}: <strong>{format(last.value)}</strong>
      </figcaption>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="img"
        aria-label={`${title} went from ${describe(first)} to ${describe(last)}`}
      >
        <polygon points={`${LEFT},${y(0)} ${line} ${x(last.version)},${y(0)}`} />
        {[0, peak].map((value) => (
          <g key={value}>
            <line x1={LEFT} x2={WIDTH - 10} y1={y(value)} y2={y(value)} />
            <text x={LEFT - 8} y={y(value) + 4} textAnchor="end">
              {format(value)}
            </text>
          </g>
        ))}
        <polyline points={line} />
        {points.map((point) => (
          <circle key={point.version} cx={x(point.version)} cy={y(point.value)} r={3}>
            <title>{describe(point)}</title>
          </circle>
        ))}
        {[...new Set([first.version, last.version])].map((version) => (
          <text key={version} x={x(version)} y={HEIGHT - 4} textAnchor="middle">
            v{version}
          </text>
        ))}
      </svg>
    </figure>
  );
}
