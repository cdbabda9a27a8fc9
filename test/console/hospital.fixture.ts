import { join } from 'node:path';
import { writeHospital } from '../../apps/cli/src/demo/hospital.js';
import { PIPELINE_STEWARDSHIP, PIPELINE_TABLES, writePipeline } from '../../apps/cli/src/demo/pipeline.js';
import { startWeir, type TestWeir } from '../support/weir.js';

export const PATIENTS = 'hospital.clinical.patients';

/** The demo's tables, with two doctors under a row filter, and an analyst who may only browse. */
export async function startHospital(): Promise<TestWeir> {
  const weir = await startWeir();
  await writeHospital(weir.lake);
  await writePipeline(weir.lake);
  await weir.sql('CREATE CATALOG hospital');
  for (const name of ['clinical.patients', 'clinical.vitals', 'staff.doctors', ...PIPELINE_TABLES]) {
    const [schema, table = ''] = name.split('.');
    await weir.sql(`
      CREATE SCHEMA IF NOT EXISTS hospital.${schema};
      CREATE TABLE hospital.${name} USING DELTA LOCATION '${join(weir.lake, table)}';
      REFRESH TABLE hospital.${name}`);
  }
  await weir.sql(`
    CREATE USER ana WITH ATTRIBUTES (dept = 'CARDIO');  CREATE USER ben WITH ATTRIBUTES (dept = 'ONCO');
    CREATE USER cleo;  GRANT BROWSE ON CATALOG hospital TO cleo;
    CREATE GROUP doctors;  ALTER GROUP doctors ADD ana, ben;
    GRANT USE CATALOG ON CATALOG hospital TO doctors;
    GRANT USE SCHEMA, SELECT ON SCHEMA hospital.clinical TO doctors;
    CREATE TAG pii_type;
    ALTER CATALOG hospital SET TAGS (residency = 'EU');
    COMMENT ON TABLE ${PATIENTS} IS 'One row for each registered patient.';
    CREATE ROW FILTER own_department ON ${PATIENTS} AS (dept_code = current_user_attribute('dept')) EXCEPT admins;
    ${PIPELINE_STEWARDSHIP}`);
  return weir;
}
