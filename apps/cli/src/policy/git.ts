import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** The commit that is checked out, marked `-dirty` where the folder differs from it. Empty outside a repository. */
export async function headOf(folder: string): Promise<{ commit?: string; author?: string }> {
  const git = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)('git', args, { cwd: folder })).stdout.trim();
  try {
    const [commit, author] = (await git('log', '-1', '--no-show-signature', '--format=%H%n%an <%ae>')).split(
      '\n',
    );
    const isDirty =
      (await git(
        'status',
        '--porcelain',
        '--ignored',
        '--untracked-files=all',
        '--',
        ':(icase)*.yaml',
        ':(icase)*.yml',
      )) !== '';
    return { commit: isDirty ? `${commit}-dirty` : commit, author };
  } catch {
    return {};
  }
}
