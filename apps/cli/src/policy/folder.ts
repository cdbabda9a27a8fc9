import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, relative } from 'node:path';
import { WeirError } from '#lib/errors';
import type { SourceFile } from '#lib/policy-files';
import { fileFailure } from '../output/file-failure.js';
import { decodeScript } from '../sql/script.js';
import type { FolderFlags } from './command.js';
import { PolicyServer, type FolderRequest, type Reviewer } from './server.js';

/** No folder within the server's limits is larger, even in UTF-16. */
const MAX_BYTES = 64_000_000;

/** Every YAML file at any depth. Names that begin with a dot are passed over. */
export async function readYamlFiles(folder: string): Promise<SourceFile[]> {
  const failing =
    (path: string) =>
    (cause: unknown): never => {
      throw fileFailure('read', path, cause);
    };
  const root = await realpath(folder).catch(failing(folder));
  const files: SourceFile[] = [];
  const seen = new Set([root]);
  let bytes = 0;
  const visit = async (parts: readonly string[]): Promise<void> => {
    const here = join(folder, ...parts);
    const entries = await readdir(here, { withFileTypes: true }).catch(failing(here));
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const isYaml = /\.ya?ml$/i.test(entry.name);
      if (entry.name.startsWith('.') || (entry.isFile() && !isYaml)) continue;
      const path = join(here, entry.name);
      const [real, facts] = await Promise.all([realpath(path), stat(path)]).catch(failing(path));
      if (seen.has(real) || !(facts.isDirectory() || (facts.isFile() && isYaml))) continue;
      seen.add(real);
      // Messages quote the files, and a pull request could link to any file of the machine that checks it.
      if (/^\.\.($|[\\/])/.test(relative(root, real)) || isAbsolute(relative(root, real)))
        throw new WeirError('INVALID_ARGUMENT', `${path} is a link that leads out of the folder`, {
          suggestion: 'Copy the file in.',
        });
      if (facts.isDirectory()) await visit([...parts, entry.name]);
      else if ((bytes += facts.size) > MAX_BYTES)
        throw new WeirError('LIMIT_EXCEEDED', `${folder} holds more than ${MAX_BYTES} bytes of YAML`);
      else
        files.push({
          path: [...parts, entry.name].join('/'),
          text: decodeScript(await readFile(path).catch(failing(path)), path),
        });
    }
  };
  await visit([]);
  return files;
}

export async function requestFor(folder: string, { allowEmpty }: FolderFlags): Promise<FolderRequest> {
  const files = await readYamlFiles(folder);
  if (files.length > 0) return { files, allowEmpty };
  throw new WeirError('INVALID_ARGUMENT', `${folder} holds no .yaml or .yml file`, {
    suggestion: 'Check the path, or begin with `weir policy export`.',
  });
}

export async function reviewerFor({ snapshot }: FolderFlags): Promise<Reviewer> {
  return snapshot === undefined
    ? PolicyServer.connect()
    : (await import('./offline.js')).offlineReviewer(snapshot);
}
