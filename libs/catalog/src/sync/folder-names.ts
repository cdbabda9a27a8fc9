import path from 'node:path';
import { formatName, type Name } from '#lib/sql';
import { decodePath, displayUrl, folderPrefix } from '#lib/storage';
import type { Folder } from './sync-outcome.js';

const ROOT_SCHEMA = 'default';

const lowered = (name: Name): Name => name.map((part) => part.toLowerCase());

export function nameInSchema(schema: Name, location: string): Name {
  return lowered([...schema, path.posix.basename(displayUrl(location))]);
}

/** It depends on the folder's path alone, so that no other folder can change it. */
export function nameInCatalog(catalog: Name, prefix: string, location: string): Name {
  const [first, ...rest] = decodePath(location.slice(folderPrefix(prefix).length)).split('/');
  if (rest.length === 0) return nameInSchema([...catalog, ROOT_SCHEMA], location);
  return lowered([...catalog, first!, rest.join('_')]);
}

/** Of folders that come to one name none gets it, since grants and queries would meet whichever came first. */
export function failingRivals(folders: readonly Folder[]): Folder[] {
  const claimants = new Map<string, Folder[]>();
  for (const folder of folders) {
    const name = formatName(folder.name);
    const { status, table = name } = folder.settled ?? {};
    if (table !== name || (status !== undefined && status !== 'DROPPED')) continue;
    if (!claimants.get(name)?.push(folder)) claimants.set(name, [folder]);
  }
  return folders.map((folder) => {
    const name = formatName(folder.name);
    const rival = claimants.get(name)?.find((other) => other !== folder);
    if (folder.settled || !rival) return folder;
    const message = `${displayUrl(rival.location)} also comes to the name ${name}. Register one of them under a name of its own (CREATE TABLE … LOCATION in SQL).`;
    return { ...folder, settled: { status: 'FAILED', message } };
  });
}
