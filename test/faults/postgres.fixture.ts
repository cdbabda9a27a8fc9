import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

const ROOT = join(import.meta.dirname, '../..');

async function shell(script: string, variables: Record<string, string> = {}) {
  const assignments = Object.keys(variables).map((name, index) => `${name}=$${index + 1};`);
  const command = `set -e; source .ci/tools.sh; ${assignments.join(' ')} ${script}`;
  const { stdout } = await promisify(execFile)('bash', ['-c', command, 'bash', ...Object.values(variables)], {
    cwd: ROOT,
  });
  return stdout.trim().split('\n');
}

/** A PostgreSQL of the test's own, which can be crashed. */
export async function startPostgres() {
  const [url, bin, folder] = await shell(
    'start_postgres; printf "%s\\n" "$postgres_url" "$postgres_bin" "$postgres_folder"',
  );
  const call = (name: string) => async () =>
    void (await shell(name, { postgres_url: url!, postgres_bin: bin!, postgres_folder: folder! }));
  return {
    url: url!,
    crash: call('crash_postgres'),
    resume: call('run_postgres'),
    stop: call('stop_postgres'),
  };
}
