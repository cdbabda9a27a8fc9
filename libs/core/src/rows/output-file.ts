import { randomUUID } from 'node:crypto';
import { constants, createReadStream, createWriteStream } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, WeirError } from '#lib/errors';

/** Refuses a path that cannot be written before any work is spent on it. */
export function checkOutput(target: string): Promise<void> {
  return writing(target, async () => {
    const existing = await fs.stat(target).catch(() => undefined);
    if (existing?.isDirectory())
      throw new WeirError('INVALID_ARGUMENT', `Cannot write ${target}: it is a folder`);
    await fs.access(existing ? target : path.dirname(target), constants.W_OK);
  });
}

/** Moves a finished file to where the user wants it. */
export function deliver(source: string, target: string): Promise<void> {
  return writing(target, async () => {
    try {
      if (await isReplaceable(target)) return await fs.rename(source, target);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    }
    await writeOutput(createReadStream(source), target);
  });
}

/** A file appears only once it is whole. A pipe, a device or a link is written through. */
export function writeOutput(bytes: AsyncIterable<Uint8Array>, target: string): Promise<void> {
  return writing(target, async () => {
    if (!(await isReplaceable(target))) return pipeline(bytes, createWriteStream(target));
    const draft = path.join(path.dirname(target), `.${randomUUID()}.tmp`);
    try {
      await pipeline(bytes, createWriteStream(draft, { flags: 'wx' }));
      await fs.rename(draft, target);
    } finally {
      await fs.rm(draft, { force: true });
    }
  });
}

async function isReplaceable(target: string): Promise<boolean> {
  return (await fs.lstat(target).catch(() => undefined))?.isFile() ?? true;
}

async function writing(target: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (cause) {
    if (cause instanceof WeirError) throw cause;
    const { code = '' } = cause as NodeJS.ErrnoException;
    const failed = `Cannot write ${target}`;
    if (['ENOENT', 'ENOTDIR'].includes(code))
      throw new WeirError('PATH_NOT_FOUND', `${failed}: no such folder`);
    if (['EACCES', 'EPERM', 'EROFS'].includes(code)) {
      throw new WeirError('STORAGE_DENIED', `${failed}: permission denied`);
    }
    const reason = code === 'ENOSPC' ? 'the disk is full' : messageOf(cause);
    throw new WeirError('STORAGE_UNAVAILABLE', `${failed}: ${reason}`, { cause });
  }
}
