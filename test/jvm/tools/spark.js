import { join } from 'node:path';
import { installOnce, runInstaller } from '../../engines/tools/install-once.js';
import { copyArtifact } from './maven.js';

const PYSPARK = 'pyspark==4.0.1';
const JARS = [
  'io.delta:delta-spark_2.13:4.0.1',
  'io.delta:delta-storage:4.0.1',
  'org.apache.hadoop:hadoop-aws:3.4.1',
  'software.amazon.awssdk:bundle:2.24.6',
];

/** A Python environment with PySpark, and the jars for Delta and S3 in `jars`. */
export function sparkFolder() {
  return installOnce('spark', [PYSPARK, ...JARS].join('\n'), (target) => {
    const advice = 'Install Python 3.10 or later.';
    runInstaller('python3', ['-m', 'venv', target], advice);
    runInstaller(
      join(target, 'bin/python'),
      ['-m', 'pip', 'install', '--quiet', '--no-compile', PYSPARK],
      advice,
    );
    for (const jar of JARS) copyArtifact(jar, join(target, 'jars'));
  });
}
