import { existsSync } from 'node:fs';
import { chmod, mkdtemp, rm, statfs } from 'node:fs/promises';

const MEMORY = '/dev/shm';
const NEEDED_BYTES = 8 * 2 ** 30;

/** Vitest's global set-up: keeps temporary files in memory where there is room, since tests mostly wait for fsync. */
export default async function useMemoryForScratch() {
  if (process.env.TMPDIR || !existsSync(MEMORY)) return undefined;
  const { bavail, bsize } = await statfs(MEMORY);
  if (bavail * bsize < NEEDED_BYTES) return undefined;
  const folder = await mkdtemp(`${MEMORY}/weir-`);
  // PostgreSQL runs as another user, and keeps a tablespace in here.
  await chmod(folder, 0o711);
  process.env.TMPDIR = folder;
  return () => rm(folder, { recursive: true, force: true });
}
