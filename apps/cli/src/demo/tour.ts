import { isAbsolute, join, relative, sep } from 'node:path';
import { standardOutput, type Sink } from '../output/sink.js';
import { ServerClient } from '../client/server-client.js';
import { printResult } from '../sql/result.js';
import { PIPELINE_STEWARDSHIP, PIPELINE_TABLES } from './pipeline.js';

const GOVERNANCE = `CREATE USER ana;  CREATE USER ben;
CREATE GROUP doctors;  ALTER GROUP doctors ADD ana, ben;
GRANT USE CATALOG ON CATALOG hospital TO doctors;
GRANT USE SCHEMA, SELECT ON SCHEMA hospital.clinical TO doctors;

CREATE TAG pii_type;
ALTER TABLE hospital.clinical.patients ALTER COLUMN email SET TAGS (pii_type = 'email');
ALTER TABLE hospital.clinical.patients ALTER COLUMN phone SET TAGS (pii_type = 'phone');
CREATE COLUMN MASK emails ON CATALOG hospital USING REDACT WITH TAGS (pii_type = 'email') EXCEPT admins;
CREATE COLUMN MASK phones ON CATALOG hospital USING LAST(4) WITH TAGS (pii_type = 'phone') EXCEPT admins;

CREATE ROW FILTER own_departments ON SCHEMA hospital.clinical
  AS (dept_code IN (SELECT dept_code FROM hospital.staff.doctors WHERE doctor = current_user()))
  EXCEPT admins;`;

const QUERY = 'SELECT * FROM hospital.clinical.patients ORDER BY patient_id LIMIT 4';

const VIEW = `CREATE VIEW hospital.clinical.pulse AS
  SELECT p.dept_code, count(DISTINCT patient_id) AS patients, round(avg(heart_rate), 1) AS mean_rate
  FROM hospital.clinical.patients p JOIN hospital.clinical.vitals USING (patient_id)
  GROUP BY p.dept_code`;

const VIEW_QUERY = 'SELECT * FROM hospital.clinical.pulse ORDER BY dept_code';

const TAGS = 'SHOW TAGS ON hospital.silver.visits';

const TO_TRY = [
  'SHOW LINEAGE UPSTREAM OF VIEW hospital.gold.busy_days',
  'SHOW IMPACT OF COLUMN hospital.bronze.admissions.dept',
  'EXPLAIN FOR ana SELECT * FROM hospital.clinical.vitals',
  'EXPLAIN ACCESS TO TABLE hospital.clinical.patients FOR ben',
  'SHOW AUDIT FOR TABLE hospital.clinical.patients',
];

export interface Demo {
  readonly url: string;
  readonly gatewayUrl: string;
  readonly lake: string;
  readonly adminToken: string;
  /** False where the user set the token, which may then be a real secret. */
  readonly showsToken: boolean;
}

/** Governs the hospital's tables through the server's SQL route, and shows what comes of it. */
export async function giveTour({ url, gatewayUrl, lake, adminToken, showsToken }: Demo): Promise<void> {
  const admin = new ServerClient(url, adminToken);
  await firstRow(admin, registration(lake));
  console.log(`\nThe steward has registered the tables, and now runs:\n\n${indented(GOVERNANCE)}\n`);
  await firstRow(admin, GOVERNANCE);

  console.log(`Two doctors run the same query:\n\n${indented(QUERY)}`);
  const tokens = new Map<string, string>();
  for (const doctor of ['ana', 'ben']) {
    const token = String((await firstRow(admin, `CREATE TOKEN FOR ${doctor}`))['token']);
    tokens.set(doctor, token);
    console.log(`\nAs ${doctor}:`);
    await printResult(new ServerClient(url, token), { sql: QUERY }, 'table', standardOutput);
  }

  console.log(`\nThe steward joins two tables in a view:\n\n${indented(VIEW)}`);
  await firstRow(admin, VIEW);
  console.log(`\nIt counts only its reader's patients. Ben runs:\n\n${indented(VIEW_QUERY)}\n`);
  await printResult(new ServerClient(url, tokens.get('ben')!), { sql: VIEW_QUERY }, 'table', standardOutput);

  console.log(
    `\nA pipeline fills bronze, silver and gold tables. The steward runs:\n\n${indented(PIPELINE_STEWARDSHIP)}`,
  );
  await firstRow(admin, PIPELINE_STEWARDSHIP);
  console.log(`\nThe tag has followed the data, so the mask covers the copy too:\n\n${indented(TAGS)}\n`);
  await printResult(admin, { sql: TAGS }, 'table', standardOutput);

  const weir = ownCommand();
  const graphql = JSON.stringify({
    query: '{ table(name: "hospital.clinical.patients") { columns { name type } } }',
  });
  const commands = [
    `export WEIR_URL=${url} WEIR_TOKEN=${showsToken ? adminToken : '$WEIR_ADMIN_TOKEN'}`,
    ...TO_TRY.map((sql) => `${weir} sql "${sql}"`),
    ...[...tokens].map(
      ([doctor, token]) =>
        `WEIR_TOKEN=${token} ${weir} sql "SELECT count(*) FROM hospital.clinical.vitals"  # ${doctor}`,
    ),
    `curl $WEIR_URL/graphql -H "Authorization: Bearer $WEIR_TOKEN" -H 'Content-Type: application/json' -d '${graphql}'`,
  ];
  console.log(
    `\nTry these in another terminal, or \`${weir} sql\` alone for a prompt:\n\n${indented(commands.join('\n'))}`,
  );
  console.log(`\nOpen the stewards' console:\n\n  ${url}/${showsToken ? `#token=${adminToken}` : ''}`);
  const key = await firstRow(admin, 'CREATE ACCESS KEY FOR ana');
  const polars = `pl.read_delta("s3://weir/hospital/clinical/patients", storage_options={
  "endpoint_url": "${gatewayUrl}", "allow_http": "true", "region": "us-east-1",
  "access_key_id": "${key['access_key_id']}", "secret_access_key": "${key['secret_access_key']}"})`;
  console.log(
    `\nAny engine that reads Delta from S3 gets ana's rows with her key. In Polars:\n\n${indented(polars)}`,
  );
  console.log(`\nWeir is serving at ${url}\nCtrl-C stops it and deletes the demo's data.`);
}

function registration(lake: string): string {
  const tables = ['clinical.patients', 'clinical.vitals', 'staff.doctors', ...PIPELINE_TABLES].map((name) => {
    const location = join(lake, name.slice(name.indexOf('.') + 1)).replaceAll(/['\\]/g, '\\$&');
    return `CREATE SCHEMA IF NOT EXISTS hospital.${name.split('.')[0]};
      CREATE TABLE hospital.${name} USING DELTA LOCATION '${location}'; REFRESH TABLE hospital.${name};`;
  });
  return `CREATE CATALOG hospital; ${tables.join(' ')}`;
}

async function firstRow(client: ServerClient, sql: string): Promise<Record<string, unknown>> {
  let text = '';
  const collect: Sink = async (piece) => {
    text += String(piece);
  };
  await printResult(client, { sql }, 'json', collect);
  return (JSON.parse(text) as Record<string, unknown>[])[0] ?? {};
}

/** How this program is started from the current folder. */
function ownCommand(): string {
  const script = process.argv[1] ?? 'weir';
  const fromHere = relative(process.cwd(), script);
  const path = fromHere.startsWith('..') || isAbsolute(fromHere) ? script : `.${sep}${fromHere}`;
  return /^[\w./\\:-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

function indented(text: string): string {
  return text.replaceAll(/^(?=.)/gm, '  ');
}
