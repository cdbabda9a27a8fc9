import { join } from 'node:path';
import { installOnce, runInstaller } from './install-once.js';

const PACKAGE = 'minio-server=2025.01.20.14.49.07';

/** The path of MinIO's server, which is installed from conda-forge on first use. */
export function minioProgram() {
  const folder = installOnce('minio', PACKAGE, (target) =>
    runInstaller(
      'micromamba',
      ['create', '--yes', '--quiet', '--prefix', target, '--channel', 'conda-forge', PACKAGE],
      'Install micromamba, which fetches MinIO from conda-forge.',
    ),
  );
  return join(folder, 'bin/minio');
}
