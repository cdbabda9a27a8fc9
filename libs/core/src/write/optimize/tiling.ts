/**
 * Gives each row a `file_group` below `fileCount`, so that the files tile the space of the keys. The rows are cut
 * into slabs by the first key, each slab by the second, and so on. Cutting by rank makes the files equally big
 * however the values are spread, and unlike stretches of a Z curve no file straddles two distant regions.
 */
export function tiledSql(
  rows: string,
  columns: readonly string[],
  keys: readonly string[],
  fileCount: number,
): string {
  const list = columns.join(', ');
  // A slab is a range of files: it starts at `file_group` and has `files` of them.
  let tiled = `SELECT ${list}, CAST(0 AS BIGINT) AS file_group, CAST(${fileCount} AS BIGINT) AS files FROM (${rows})`;
  for (const level of keys.keys()) {
    const order = [...keys.slice(level), ...keys.slice(0, level)].join(', ');
    const within = level === 0 ? '' : 'PARTITION BY file_group';
    const rank = `row_number() OVER (${within} ORDER BY ${order}) - 1`;
    const ranked = `SELECT *, ((${rank}) * files) // count(*) OVER (${within}) AS place,
      CAST(round(pow(files, 1 / ${keys.length - level})) AS BIGINT) AS slabs FROM (${tiled})`;
    const startOf = (slab: string): string => `((${slab}) * files + slabs - 1) // slabs`;
    const [start, end] = [startOf('place * slabs // files'), startOf('place * slabs // files + 1')];
    tiled = `SELECT ${list}, file_group + ${start} AS file_group, ${end} - ${start} AS files FROM (${ranked})`;
  }
  return `SELECT ${list}, file_group FROM (${tiled})`;
}
