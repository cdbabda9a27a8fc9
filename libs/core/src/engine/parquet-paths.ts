import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Session } from './session.js';
import { mapInParallel } from './slots.js';
import { sqlList } from './sql-text.js';

const PATTERN_CHARACTER = /[*?[\\]/;
const LINKS_AT_ONCE = 8;

/**
 * Paths that DuckDB takes literally. It would read `a*.parquet` as a pattern, which can match other files,
 * and has no escape for a backslash, so such files are reached through links.
 */
export async function literalPaths(session: Session, wanted: readonly string[]): Promise<string[]> {
  const files = await mapInParallel(wanted, LINKS_AT_ONCE, (file) => session.downloadLinks.pathOf(file));
  if (!files.some((file) => PATTERN_CHARACTER.test(file))) return files;
  const folder = await folderForLinks(session);
  return mapInParallel(files, LINKS_AT_ONCE, async (file, index) => {
    if (!PATTERN_CHARACTER.test(file)) return file;
    const link = path.join(folder, `${index}.parquet`);
    await fs.symlink(file, link);
    return link;
  });
}

async function folderForLinks(session: Session): Promise<string> {
  const own = await session.newFolder();
  if (!PATTERN_CHARACTER.test(own)) return own;
  const folder = await fs.mkdtemp(path.join(tmpdir(), 'weir-links-'));
  session.onClose(() => fs.rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Folder names are never read as values, and a footer's bounds, which leave NaN out, never skip one. */
export function readParquetSql(literal: readonly string[]): string {
  return `read_parquet(${sqlList(literal)}, hive_partitioning = false, can_have_nan = true)`;
}
