import { runInstaller } from '../../engines/tools/install-once.js';

const COPY = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy';

/** Copies one artifact, without its dependencies, from Maven Central into a folder. */
export function copyArtifact(coordinate, folder) {
  const args = ['--batch-mode', '--quiet', COPY, `-Dartifact=${coordinate}`, `-DoutputDirectory=${folder}`];
  runInstaller('mvn', args, 'Install Maven.');
}
