import { partsOf, unquoted } from '../shell/address';

export interface EngineSnippet {
  readonly engine: string;
  readonly note: string;
  readonly text: string;
}

const DIRECT = 'Reads the files itself, so under a filter or a mask use the S3 gateway’s URL instead.';
const GOVERNED = 'Gets filtered and masked rows.';

// A JSON string is a Python string too.
const python = (text: string): string => JSON.stringify(text);
const shell = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** How to read a table from each engine. The token comes from WEIR_TOKEN, so that none is copied. */
export function snippetsFor(fullName: string, origin: string): EngineSnippet[] {
  const parts = partsOf(fullName).map(unquoted);
  const select = `SELECT * FROM ${fullName} LIMIT 10`;
  const isPlain = origin.startsWith('http:');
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
      note: `${GOVERNED} It needs the S3 gateway, whose port may differ, and a key from CREATE ACCESS KEY.`,
      text: lines(
        `CREATE SECRET (TYPE s3, KEY_ID '…', SECRET '…', ENDPOINT '${new URL(origin).hostname}:8081', URL_STYLE 'path'${isPlain ? ', USE_SSL false' : ''});`,
        `SELECT * FROM delta_scan('s3://weir/${parts.join('/').replaceAll("'", "''")}');`,
      ),
    },
    {
      engine: 'Polars',
      note: DIRECT,
      text: lines(
        'import os',
        'from polars.catalog.unity import Catalog',
        '',
        `catalog = Catalog(${python(origin)}, bearer_token=os.environ["WEIR_TOKEN"]${isPlain ? ', require_https=False' : ''})`,
        `frame = catalog.scan_table(${parts.map(python).join(', ')}).collect()`,
      ),
    },
    {
      engine: 'delta-rs',
      note: `${DIRECT} It opens only tables on S3 this way.`,
      text: lines(
        'import os',
        'from deltalake import DeltaTable',
        '',
        `os.environ["DATABRICKS_WORKSPACE_URL"] = ${python(origin)}`,
        'os.environ["DATABRICKS_ACCESS_TOKEN"] = os.environ["WEIR_TOKEN"]',
        isPlain && 'os.environ["UNITY_ALLOW_HTTP_URL"] = "true"',
        `table = DeltaTable(${python(`uc://${parts.join('.')}`)})`,
      ),
    },
  ];
}
