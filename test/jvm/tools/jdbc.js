import { join } from 'node:path';
import { installOnce } from '../../engines/tools/install-once.js';
import { copyArtifact } from './maven.js';

const VERSION = '3.4.5';

/** The jar of Databricks' JDBC driver, which holds its dependencies. */
export function jdbcDriver() {
  const folder = installOnce('jdbc', VERSION, (target) =>
    copyArtifact(`com.databricks:databricks-jdbc:${VERSION}`, target),
  );
  return join(folder, `databricks-jdbc-${VERSION}.jar`);
}
