import { partsOf, unquoted } from '../shell/address';

export interface EngineSnippet {
  readonly engine: string;
  /** What it signs in with. That comes from the environment, so that no secret is copied. */
  readonly secret: 'token' | 'key';
  readonly note: string;
  readonly text: string;
  /** What to run once `text`, which then holds settings, is in place. */
  readonly query?: string;
}

export const VARIABLES = {
  token: 'WEIR_TOKEN',
  keyId: 'WEIR_ACCESS_KEY_ID',
  keySecret: 'WEIR_SECRET_ACCESS_KEY',
} as const;

const HTTP_PATH = '/sql/1.0/warehouses/weir';

// A JSON string is a Python string too.
const python = (text: string): string => JSON.stringify(text);
export const shell = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const sqlText = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const sqlName = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const flinkName = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
const property = (text: string): string =>
  text.replaceAll(/[^\w-]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
const lines = (...all: (string | false)[]): string => all.filter((line) => line !== false).join('\n');

const TOKEN = `os.environ["${VARIABLES.token}"]`;
const KEY_ID = `os.environ["${VARIABLES.keyId}"]`;
const KEY_SECRET = `os.environ["${VARIABLES.keySecret}"]`;

/** How to read a table from each engine, through the server at `origin`. The engines' tests run each as it is. */
export function snippetsFor(fullName: string, origin: string): EngineSnippet[] {
  const parts = partsOf(fullName).map(unquoted);
  const [catalog = '', schema = '', table = ''] = parts;
  const { host, hostname, port, protocol } = new URL(origin);
  const isPlain = protocol === 'http:';
  const select = `SELECT * FROM ${fullName} LIMIT 10`;
  const governed = python(`${origin}/governed`);
  const path = `weir/${parts.join('/')}`;
  const driverOptions = [
    `"_connection_uri": ${python(origin + HTTP_PATH)}`,
    '"enable_telemetry": False',
    '"use_cloud_fetch": False',
  ];
  const options = lines('options = {', ...driverOptions.map((option) => `    ${option},`), '}');
  const place = `"endpoint_url": ${python(origin)}, "region": "us-east-1"${isPlain ? ', "allow_http": "true"' : ''}`;
  const opening = lines(
    'from deltalake import DeltaTable',
    '',
    `table = DeltaTable(${python(`s3://${path}`)}, storage_options={`,
    `    ${place},`,
    `    "access_key_id": ${KEY_ID},`,
    `    "secret_access_key": ${KEY_SECRET},`,
    '})',
  );
  return [
    {
      engine: 'curl',
      secret: 'token',
      note: 'Run it in a shell.',
      text: lines(
        `curl ${shell(`${origin}/api/sql`)} -H "Authorization: Bearer $${VARIABLES.token}" \\`,
        `  -H 'Content-Type: application/json' -H 'Accept: text/csv' \\`,
        `  -d ${shell(JSON.stringify({ sql: select }))}`,
      ),
    },
    {
      engine: 'pandas',
      secret: 'key',
      note: 'It needs the Python packages deltalake, pyarrow and pandas.',
      text: lines('import os', opening, 'frame = table.to_pandas()'),
    },
    // Polars escapes a path twice, and then misses the files of a table with a space in its name.
    parts.some((part) => encodeURIComponent(part) !== part)
      ? {
          engine: 'Polars',
          secret: 'key',
          note: 'It needs the Python packages polars, deltalake and pyarrow.',
          text: lines(
            'import os',
            'import polars',
            opening,
            'frame = polars.from_arrow(table.to_pyarrow_table())',
          ),
        }
      : {
          engine: 'Polars',
          secret: 'token',
          note: 'It needs the Python packages polars and deltalake.',
          text: lines(
            'import os',
            'from polars.catalog.unity import Catalog',
            '',
            `catalog = Catalog(${governed}, bearer_token=${TOKEN}${isPlain ? ', require_https=False' : ''})`,
            `options = {${place}}`,
            `frame = catalog.scan_table(${parts.map(python).join(', ')}, storage_options=options).collect()`,
          ),
        },
    {
      engine: 'delta-rs',
      secret: 'key',
      note: 'It needs the Python package deltalake.',
      text: lines('import os', opening),
    },
    {
      engine: 'PyIceberg',
      secret: 'token',
      note: 'It needs the Python packages pyiceberg and pyarrow.',
      text: lines(
        'import os',
        'from pyiceberg.catalog import load_catalog',
        '',
        'catalog = load_catalog("weir", **{',
        `    "type": "rest", "uri": ${python(`${origin}/iceberg`)}, "warehouse": ${python(catalog)},`,
        `    "token": ${TOKEN}, "scan-planning-mode": "server",`,
        '})',
        `frame = catalog.load_table((${python(schema)}, ${python(table)})).scan().to_arrow()`,
      ),
    },
    {
      engine: 'DuckDB',
      secret: 'key',
      note: 'It needs the Python package duckdb, with its httpfs and delta extensions.',
      text: lines(
        'import os',
        'import duckdb',
        '',
        'duckdb.execute(',
        `    """CREATE OR REPLACE SECRET weir (TYPE s3, SCOPE 's3://weir/', KEY_ID ?, SECRET ?,`,
        `    ENDPOINT '${host}', REGION 'us-east-1', URL_STYLE 'path', USE_SSL ${!isPlain})""",`,
        `    [${KEY_ID}, ${KEY_SECRET}],`,
        ')',
        `frame = duckdb.sql(${python(`FROM delta_scan(${sqlText(`s3://${path}`)})`)})`,
      ),
    },
    {
      engine: 'Spark',
      secret: 'key',
      note: 'Run it in a PySpark session that has delta-spark and hadoop-aws.',
      text: lines(
        'import os',
        '',
        'for key, value in {',
        `    "endpoint": ${python(origin)},`,
        '    "endpoint.region": "us-east-1",',
        '    "path.style.access": "true",',
        '    "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",',
        `    "access.key": ${KEY_ID},`,
        `    "secret.key": ${KEY_SECRET},`,
        '}.items():',
        '    spark.sparkContext._jsc.hadoopConfiguration().set(f"fs.s3a.bucket.weir.{key}", value)',
        `frame = spark.read.format("delta").load(${python(`s3a://${path}`)})`,
      ),
    },
    {
      engine: 'Trino',
      secret: 'token',
      note: "Save the settings, restart Trino and run the query. Everyone who may use this Trino catalog sees what the token's owner sees.",
      text: lines(
        '# etc/catalog/weir.properties',
        'connector.name=iceberg',
        'iceberg.catalog.type=rest',
        `iceberg.rest-catalog.uri=${origin}/iceberg`,
        `iceberg.rest-catalog.warehouse=${property(catalog)}`,
        'iceberg.rest-catalog.security=OAUTH2',
        `iceberg.rest-catalog.oauth2.token=\${ENV:${VARIABLES.token}}`,
        'iceberg.rest-catalog.vended-credentials-enabled=true',
        'fs.native-s3.enabled=true',
        `s3.endpoint=${origin}`,
        's3.region=us-east-1',
        's3.path-style-access=true',
      ),
      query: `SELECT * FROM weir.${sqlName(schema)}.${sqlName(table)} LIMIT 10`,
    },
    {
      engine: 'Flink',
      secret: 'token',
      note: "Run both in batch mode, with iceberg-flink-runtime, iceberg-aws-bundle and Hadoop's client jars.",
      text: lines(
        'CREATE CATALOG weir WITH (',
        "  'type' = 'iceberg',",
        "  'catalog-type' = 'rest',",
        `  'uri' = ${sqlText(`${origin}/iceberg`)},`,
        `  'warehouse' = ${sqlText(catalog)},`,
        `  'token' = 'env:${VARIABLES.token}',`,
        "  'cache-enabled' = 'false'",
        ')',
      ),
      query: `SELECT * FROM weir.${flinkName(schema)}.${flinkName(table)} LIMIT 10`,
    },
    {
      engine: 'Python SQL',
      secret: 'token',
      note: 'It needs the Python packages databricks-sql-connector and pyarrow.',
      text: lines(
        'import os',
        'from databricks import sql',
        '',
        options,
        `with sql.connect(${python(host)}, "${HTTP_PATH}", ${TOKEN}, **options) as connection:`,
        `    frame = connection.cursor().execute(${python(select)}).fetchall_arrow()`,
      ),
    },
    {
      engine: 'SQLAlchemy',
      secret: 'token',
      note: 'It needs the Python packages databricks-sqlalchemy and pandas.',
      text: lines(
        'import os',
        'import pandas, sqlalchemy',
        '',
        options,
        `query = {"http_path": "${HTTP_PATH}", "catalog": ${python(catalog)}, "schema": ${python(schema)}}`,
        `url = sqlalchemy.URL.create("databricks", "token", ${TOKEN}, ${python(hostname)}, query=query)`,
        `frame = pandas.read_sql_query(${python(select)}, sqlalchemy.create_engine(url, connect_args=options))`,
      ),
    },
    {
      engine: 'JDBC',
      secret: 'token',
      note: "Use Databricks' driver, with the user “token” and a token as the password. Java needs --add-opens=java.base/java.nio=ALL-UNNAMED.",
      text: [
        `jdbc:databricks://${hostname}:${port || (isPlain ? 80 : 443)}`,
        `httpPath=${HTTP_PATH};ssl=${isPlain ? 0 : 1};AuthMech=3;UseThriftClient=1;UseQueryForMetadata=0`,
        'EnableTelemetry=0;EnableTokenFederation=0;EnableQueryResultDownload=0',
      ].join(';'),
      query: select,
    },
  ];
}
