import { partsOf, unquoted } from '../shell/address';

export interface EngineSnippet {
  readonly engine: string;
  readonly note: string;
  readonly text: string;
}

const GOVERNED = 'Gets filtered and masked rows.';

// A JSON string is a Python string too.
const python = (text: string): string => JSON.stringify(text);
const shell = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** How to read a table from each engine. The token comes from WEIR_TOKEN, so that none is copied. */
export function snippetsFor(fullName: string, origin: string): EngineSnippet[] {
  const parts = partsOf(fullName).map(unquoted);
  const select = `SELECT * FROM ${fullName} LIMIT 10`;
  const isPlain = origin.startsWith('http:');
  const governed = python(`${origin}/governed`);
  const lines = (...all: (string | false)[]): string => all.filter((line) => line !== false).join('\n');
  return [
    { engine: 'Weir', note: GOVERNED, text: `WEIR_URL=${shell(origin)} weir sql ${shell(select)}` },
    {
      engine: 'curl',
      note: GOVERNED,
      text: lines(
        `curl ${shell(`${origin}/api/sql`)} -H "Authorization: Bearer $WEIR_TOKEN" \\`,
        `  -H 'Content-Type: application/json' -H 'Accept: text/csv' \\`,
        `  -d ${shell(JSON.stringify({ sql: select }))}`,
      ),
    },
    {
      engine: 'pandas',
      note: `${GOVERNED} CREATE PROFILE gives the text of weir.share.`,
      text: lines(
        'import delta_sharing',
        '',
        `frame = delta_sharing.load_as_pandas(${python(`weir.share#${parts.join('.')}`)})`,
      ),
    },
    {
      engine: 'Spark',
      note: `${GOVERNED} It needs the delta-sharing-spark package, and a profile as for pandas.`,
      text: `frame = spark.read.format("deltaSharing").load(${python(`weir.share#${parts.join('.')}`)})`,
    },
    {
      engine: 'DuckDB',
      note: `${GOVERNED} It needs a key from CREATE ACCESS KEY.`,
      text: lines(
        `CREATE SECRET (TYPE s3, KEY_ID '…', SECRET '…', ENDPOINT '${new URL(origin).host}', URL_STYLE 'path'${isPlain ? ', USE_SSL false' : ''});`,
        `SELECT * FROM delta_scan('s3://weir/${parts.join('/').replaceAll("'", "''")}');`,
      ),
    },
    {
      engine: 'Polars',
      note: GOVERNED,
      text: lines(
        'import os',
        'from polars.catalog.unity import Catalog',
        '',
        `catalog = Catalog(${governed}, bearer_token=os.environ["WEIR_TOKEN"]${isPlain ? ', require_https=False' : ''})`,
        `options = {"endpoint_url": ${python(origin)}, "region": "us-east-1"${isPlain ? ', "allow_http": "true"' : ''}}`,
        `frame = catalog.scan_table(${parts.map(python).join(', ')}, storage_options=options).collect()`,
      ),
    },
    {
      engine: 'delta-rs',
      note: GOVERNED,
      text: lines(
        'import os',
        'from deltalake import DeltaTable',
        '',
        `os.environ["DATABRICKS_WORKSPACE_URL"] = ${governed}`,
        'os.environ["DATABRICKS_ACCESS_TOKEN"] = os.environ["WEIR_TOKEN"]',
        `os.environ.update(AWS_ENDPOINT_URL=${python(origin)}, AWS_REGION="us-east-1")`,
        isPlain && 'os.environ.update(UNITY_ALLOW_HTTP_URL="true", AWS_ALLOW_HTTP="true")',
        `table = DeltaTable(${python(`uc://${parts.join('.')}`)})`,
      ),
    },
  ];
}
