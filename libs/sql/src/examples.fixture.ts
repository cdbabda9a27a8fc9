const table = { kind: 'TABLE', name: ['c', 's', 't'] };
const catalog = { kind: 'CATALOG', name: ['c'] };
const text = (value: string) => ({ kind: 'literal', value });
const map = (entries: Record<string, string>) => new Map(Object.entries(entries));

/** Every kind of statement, with what it must parse to. */
export const EXAMPLES: [string, { kind: string; [field: string]: unknown }][] = [
  ['ROTATE KEYS FOR CATALOG c', { kind: 'rotateKeys', catalog: ['c'] }],
  [
    'select a, b AS c, t.*, a+1 d from c.s.t VERSION AS OF 3 t where a > 1 order by a desc, b nulls last limit 10 offset 2',
    {
      kind: 'select',
      query: {
        body: {
          items: [
            { expression: { text: 'a' } },
            { alias: 'c' },
            { kind: 'star', qualifier: ['t'] },
            { expression: { text: 'a+1' }, alias: 'd' },
          ],
          from: { kind: 'table', name: table.name, asOf: { version: 3 }, alias: 't' },
          where: { operator: '>' },
        },
        orderBy: [
          { descending: true, nullsFirst: false },
          { descending: false, nullsFirst: false },
        ],
        limit: 10,
        offset: 2,
      },
    },
  ],
  [
    "SELECT count(*) n FROM delta.`s3://b/t` TIMESTAMP AS OF '2024-01-01'",
    {
      kind: 'select',
      query: {
        body: {
          items: [{ expression: { syntax: { name: 'count', args: [{ kind: 'star' }] } }, alias: 'n' }],
          from: { name: ['delta', 's3://b/t'], asOf: { timestamp: text('2024-01-01') } },
        },
      },
    },
  ],
  [
    "SELECT * FROM table_changes('c.s.`t`', 2, '2024-01-01')",
    {
      kind: 'select',
      query: {
        body: {
          from: {
            kind: 'changes',
            name: table.name,
            from: { version: 2 },
            to: { timestamp: text('2024-01-01') },
          },
        },
      },
    },
  ],
  ['EXPLAIN FOR ana SELECT * FROM t', { kind: 'explain', principal: 'ana' }],
  ['EXPLAIN SELECT current_user()', { kind: 'explain' }],
  ['PLAN SCAN OF TABLE c.s.t FOR ana', { kind: 'planScan', table: table.name, principal: 'ana' }],
  ["PREVIEW FOR 'ana@x.org' SELECT * FROM t", { kind: 'preview', principal: 'ana@x.org' }],
  ['DESCRIBE HISTORY c.s.t LIMIT 5', { kind: 'describeHistory', table: table.name, limit: 5 }],
  ['DESC DETAIL c.s.t', { kind: 'describeDetail', table: table.name }],
  ['DESC history', { kind: 'describe', target: { kind: 'TABLE', name: ['history'] } }],
  ['DESCRIBE TABLE EXTENDED c.s.t', { kind: 'describe', target: table }],
  ['DESCRIBE EXTERNAL LOCATION l', { kind: 'describe', target: { kind: 'EXTERNAL LOCATION', name: ['l'] } }],
  ['REFRESH TABLE c.s.t', { kind: 'refreshTable', table: table.name }],
  ['USE CATALOG c', { kind: 'use', target: catalog }],
  ['USE catalog.s', { kind: 'use', target: { kind: 'SCHEMA', name: ['catalog', 's'] } }],
  [
    "CREATE CATALOG IF NOT EXISTS données COMMENT 'x'",
    { kind: 'createCatalog', name: ['données'], onExisting: 'keep', comment: 'x' },
  ],
  ['CREATE DATABASE c.2024_q1', { kind: 'createSchema', name: ['c', '2024_q1'], onExisting: 'fail' }],
  [
    "CREATE OR REPLACE TABLE c.s.t LOCATION '/data/t' USING delta",
    { kind: 'createTable', location: '/data/t', onExisting: 'replace', partitionedBy: [] },
  ],
  [
    "CREATE TABLE t (id BIGINT NOT NULL COMMENT 'key', date DATE, m MAP<STRING, ARRAY<DECIMAL(5,2)>>) TBLPROPERTIES (delta.appendOnly = true, '__proto__' = -1) PARTITIONED BY (date)",
    {
      kind: 'createTable',
      columns: [
        { name: 'id', type: { kind: 'long' }, nullable: false, metadata: { comment: 'key' } },
        { name: 'date', nullable: true },
        { type: { value: { element: { precision: 5, scale: 2 } } } },
      ],
      partitionedBy: ['date'],
      properties: new Map([
        ['delta.appendOnly', 'true'],
        ['__proto__', '-1'],
      ]),
    },
  ],
  ["CREATE EXTERNAL VOLUME c.s.v LOCATION 's3://b/v'", { kind: 'createVolume', location: 's3://b/v' }],
  [
    "CREATE STORAGE CREDENTIAL k WITH (access_key_id = 'a', region = 'r')",
    { kind: 'createStorageCredential', options: map({ access_key_id: 'a', region: 'r' }) },
  ],
  [
    "ALTER STORAGE CREDENTIAL k WITH (role_arn = 'a')",
    { kind: 'alterStorageCredential', name: ['k'], options: map({ role_arn: 'a' }) },
  ],
  [
    "CREATE EXTERNAL LOCATION l URL 's3://b/p' WITH (STORAGE CREDENTIAL k)",
    { kind: 'createExternalLocation', url: 's3://b/p', credential: 'k' },
  ],
  [
    "SYNC SCHEMA c.s FROM 's3://b/p' DRY RUN",
    { kind: 'syncSchema', schema: ['c', 's'], from: 's3://b/p', dryRun: true },
  ],
  ['DROP CATALOG IF EXISTS c CASCADE', { kind: 'drop', target: catalog, ifExists: true, cascade: true }],
  ['DROP TABLE c.s.t', { kind: 'drop', target: table, ifExists: false, cascade: false }],
  ['ALTER TABLE c.s.t RENAME TO c.s.u', { kind: 'rename', target: table, to: ['c', 's', 'u'] }],
  ['ALTER CATALOG c OWNER TO admin', { kind: 'setOwner', target: catalog, owner: 'admin' }],
  ['COMMENT ON CATALOG c IS NULL', { kind: 'comment', target: catalog, comment: null }],
  [
    "COMMENT ON COLUMN c.s.t.a.b IS 'x'",
    { kind: 'comment', target: table, column: ['a', 'b'], comment: 'x' },
  ],
  [
    "ALTER TABLE c.s.t ALTER COLUMN comment COMMENT 'x'",
    { kind: 'comment', column: ['comment'], comment: 'x' },
  ],
  ["SHOW TABLES FROM c.s LIKE 'v*'", { kind: 'showSecurables', of: 'TABLE', parent: ['c', 's'], like: 'v*' }],
  ['SHOW DATABASES IN c', { kind: 'showSecurables', of: 'SCHEMA', parent: ['c'] }],
  ['SHOW TAGS', { kind: 'showSecurables', of: 'TAG' }],
  ['SHOW CREATE TABLE c.s.t', { kind: 'showCreateTable', table: table.name }],
  ['SHOW COLUMNS IN c.s.t', { kind: 'showColumns', table: table.name }],
  ["SEARCH 'heart' LIMIT 3", { kind: 'search', query: 'heart', limit: 3 }],
  [
    "CREATE USER role WITH ATTRIBUTES (dept = 'CARDIO', 'level' = 3)",
    { kind: 'createPrincipal', of: 'USER', name: 'role', attributes: map({ dept: 'CARDIO', level: '3' }) },
  ],
  [
    'CREATE SERVICE PRINCIPAL IF NOT EXISTS etl',
    { kind: 'createPrincipal', of: 'SERVICE PRINCIPAL', onExisting: 'keep' },
  ],
  [
    'DROP GROUP IF EXISTS `data-eng`',
    { kind: 'dropPrincipal', of: 'GROUP', name: 'data-eng', ifExists: true },
  ],
  ['ALTER USER a RENAME TO b', { kind: 'renamePrincipal', name: 'a', to: 'b' }],
  ["ALTER USER a SET ATTRIBUTES (x = 'y')", { kind: 'changeAttributes', set: map({ x: 'y' }), unset: [] }],
  ["ALTER USER a UNSET ATTRIBUTES (x, 'y')", { kind: 'changeAttributes', unset: ['x', 'y'] }],
  ['ALTER USER a DISABLE', { kind: 'setActive', active: false }],
  [
    'ALTER GROUP g ADD USER a, GROUP b, user',
    { kind: 'changeMembers', group: 'g', change: 'add', members: ['a', 'b', 'user'] },
  ],
  ['ALTER GROUP g REMOVE a', { kind: 'changeMembers', change: 'remove' }],
  ["SHOW SERVICE PRINCIPALS LIKE 'e*'", { kind: 'showPrincipals', of: 'SERVICE PRINCIPAL', like: 'e*' }],
  ['DESCRIBE USER ana', { kind: 'describePrincipal', of: 'USER', name: 'ana' }],
  [
    "CREATE TOKEN COMMENT 'ci' EXPIRES IN 2 DAYS FOR ana",
    {
      kind: 'createToken',
      principal: 'ana',
      comment: 'ci',
      expires: { left: { name: 'current_timestamp' }, right: { microseconds: 172_800_000_000n } },
    },
  ],
  ["CREATE TOKEN EXPIRES AT '2030-01-01'", { kind: 'createToken', expires: text('2030-01-01') }],
  ["REVOKE TOKEN 'id'", { kind: 'revokeToken', id: 'id' }],
  ["CREATE ACCESS KEY FOR ana COMMENT 'bi'", { kind: 'createAccessKey', principal: 'ana', comment: 'bi' }],
  ["DROP ACCESS KEY 'WEIR1'", { kind: 'revokeAccessKey', accessKeyId: 'WEIR1' }],
  ['SHOW ACCESS KEYS FOR ana', { kind: 'showAccessKeys', principal: 'ana' }],
  [
    'PREPARE TABLE t VERSION AS OF 3 FOR ana',
    { kind: 'prepareTable', table: ['t'], version: 3, principal: 'ana' },
  ],
  ['SHOW IDENTITIES FOR ana', { kind: 'showIdentities', principal: 'ana' }],
  ['ALTER USER ana UNLINK IDENTITY', { kind: 'unlinkIdentity', name: 'ana' }],
  ['SHOW TOKENS FOR ana', { kind: 'showTokens', principal: 'ana' }],
  [
    'GRANT use  catalog, USE_SCHEMA, SELECT ON CATALOG c TO doctors, to',
    {
      kind: 'changeGrants',
      change: 'GRANT',
      privileges: ['USE CATALOG', 'USE SCHEMA', 'SELECT'],
      on: catalog,
      principals: ['doctors', 'to'],
    },
  ],
  [
    'DENY ALL ON c.s.t TO ana',
    { kind: 'changeGrants', change: 'DENY', privileges: ['ALL PRIVILEGES'], on: table },
  ],
  [
    'REVOKE CREATE STORAGE CREDENTIAL ON METASTORE FROM ana',
    {
      kind: 'changeGrants',
      change: 'REVOKE',
      privileges: ['CREATE STORAGE CREDENTIAL'],
      on: { kind: 'METASTORE', name: [] },
    },
  ],
  [
    'REVOKE DENY SELECT, MODIFY ON TABLE c.s.t FROM ana',
    { kind: 'changeGrants', change: 'REVOKE', effect: 'DENY', privileges: ['SELECT', 'MODIFY'], on: table },
  ],
  ['SHOW GRANTS ana ON TABLE c.s.t', { kind: 'showGrants', principal: 'ana', on: table }],
  ['SHOW GRANTS ON schema.s.t', { kind: 'showGrants', on: { kind: 'TABLE', name: ['schema', 's', 't'] } }],
  ['EXPLAIN ACCESS TO TABLE c.s.t FOR ana', { kind: 'explainAccess', table: table.name, principal: 'ana' }],
  [
    "SHOW ACCESS TO COLUMN c.s.t.a.b AS OF '2024-01-01'",
    { kind: 'showAccess', table: table.name, column: ['a', 'b'], asOf: text('2024-01-01') },
  ],
  ['SHOW ACCESS TO TABLE t COLUMN a.b', { kind: 'showAccess', table: ['t'], column: ['a', 'b'] }],
  [
    "SHOW ACCESS TO TAG pii = 'email' IN SCHEMA c.s AS OF '2024-01-01'",
    {
      kind: 'showTagAccess',
      tag: { key: 'pii', value: 'email' },
      within: { kind: 'SCHEMA', name: ['c', 's'] },
      asOf: text('2024-01-01'),
    },
  ],
  ['SHOW ACCESS TO tag.s.t', { kind: 'showAccess', table: ['tag', 's', 't'] }],
  ['SHOW ACCESS FOR ana', { kind: 'showPrincipalAccess', principal: 'ana' }],
  ['SHOW AUDIT SERVED CLEAR', { kind: 'showAudit', served: 'CLEAR' }],
  ['SHOW ACCESS TO COLUMN t.a', { kind: 'showAccess', table: ['t'], column: ['a'] }],
  [
    "CREATE TAG 'data.residency' TYPE STRING VALUES ('EU', 'US')",
    { kind: 'createTag', name: ['data.residency'], allowedValues: ['EU', 'US'] },
  ],
  ["ALTER TAG k SET VALUES ('a')", { kind: 'setTagValues', name: ['k'], allowedValues: ['a'] }],
  ['ALTER TAG k UNSET VALUES', { kind: 'setTagValues', allowedValues: null }],
  [
    "ALTER TABLE c.s.t ALTER COLUMN home.zip SET TAGS ('pii' = 'zip', phi)",
    {
      kind: 'changeTags',
      target: table,
      column: ['home', 'zip'],
      set: [
        { key: 'pii', value: 'zip' },
        { key: 'phi', value: null },
      ],
    },
  ],
  ["ALTER CATALOG c UNSET TAGS ('pii')", { kind: 'changeTags', target: catalog, set: [], unset: ['pii'] }],
  ['SHOW TAGS ON c.s.t', { kind: 'showTags', on: table }],
  [
    'CREATE ROW FILTER f ON c.s.t AS ( a IN (SELECT d FROM m WHERE k = t.k) -- why\n)',
    {
      kind: 'createRowFilter',
      name: 'f',
      on: table,
      restrictive: false,
      expression: { text: 'a IN (SELECT d FROM m WHERE k = t.k)' },
      withTags: [],
      except: [],
    },
  ],
  [
    "CREATE OR REPLACE RESTRICTIVE ROW FILTER f ON CATALOG c EXCEPT a, b AS (x) OR (y) WITH TAGS (r = 'EU')",
    {
      kind: 'createRowFilter',
      onExisting: 'replace',
      restrictive: true,
      expression: { text: '(x) OR (y)' },
      withTags: [{ key: 'r', value: 'EU' }],
      except: ['a', 'b'],
    },
  ],
  [
    'CREATE COLUMN MASK m ON c.s.t COLUMN phone USING LAST(4) EXCEPT privacy',
    { kind: 'createColumnMask', column: ['phone'], mask: { kind: 'LAST', count: 4 }, except: ['privacy'] },
  ],
  [
    'CREATE COLUMN MASK m ON c.s.t COLUMN age AS (age - age % 10)',
    { kind: 'createColumnMask', mask: { kind: 'EXPRESSION', expression: { text: 'age - age % 10' } } },
  ],
  [
    "CREATE COLUMN MASK m ON CATALOG c USING REDACT('n/a') WITH TAGS (pii)",
    { kind: 'createColumnMask', mask: { kind: 'REDACT', constant: { text: "'n/a'" } } },
  ],
  [
    'DROP COLUMN MASK IF EXISTS m ON c.s.t',
    { kind: 'dropPolicy', of: 'COLUMN MASK', name: 'm', on: table, ifExists: true },
  ],
  ['ALTER ROW FILTER f ON c.s.t RENAME TO g', { kind: 'renamePolicy', of: 'ROW FILTER', name: 'f', to: 'g' }],
  ['SHOW ROW FILTERS ON CATALOG c', { kind: 'showPolicies', of: 'ROW FILTER', on: catalog }],
  ['ALTER TABLE c.s.t DROP ROW FILTER', { kind: 'setRowFilter', table: table.name }],
  ['ALTER TABLE c.s.t ALTER COLUMN a SET MASK f USING COLUMNS (b, 4)', { kind: 'setMask', column: ['a'] }],
  [
    "CREATE POLICY p ON CATALOG c ROW FILTER f TO a FOR TABLES MATCH COLUMNS has_tag('r') AS r USING COLUMNS (r)",
    { kind: 'createPolicy', of: 'ROW FILTER', on: catalog, to: ['a'] },
  ],
  ['DESCRIBE POLICY p ON CATALOG c', { kind: 'describePolicy', name: 'p', on: catalog }],
  ['SHOW EFFECTIVE POLICIES ON TABLE c.s.t', { kind: 'showPolicies', on: table, effective: true }],
  ['SHOW FINDINGS', { kind: 'showFindings' }],
  [
    "SHOW AUDIT LIMIT 5 BY ana WITH TAG pii = 'email' SINCE now() - INTERVAL 1 MONTH UNTIL '2030-01-01' FOR TABLE c.s.t",
    {
      kind: 'showAudit',
      on: table,
      principal: 'ana',
      tag: { key: 'pii', value: 'email' },
      since: { operator: '-' },
      until: text('2030-01-01'),
      limit: 5,
    },
  ],
  ['INSERT INTO t (a, b) (SELECT 1, 2)', { kind: 'insert', columns: ['a', 'b'], source: { kind: 'select' } }],
  [
    'INSERT OVERWRITE TABLE t PARTITION (p = 1) VALUES (1), (2)',
    { overwrite: true, partition: [{ column: ['p'] }] },
  ],
  ["SYNC CATALOG c FROM '/d' SCHEDULE EVERY 2 HOURS", { kind: 'syncCatalog', everyMinutes: 120 }],
  ["SHOW SYNC REPORT FOR JOB 'j' LIMIT 5", { of: { jobId: 'j' }, limit: 5 }],
  ['SHOW SYNC SCHEDULES IN CATALOG c', { kind: 'showSyncSchedules', catalog: ['c'] }],
  ["DROP SYNC SCHEDULE IF EXISTS 'i'", { kind: 'dropSyncSchedule', ifExists: true }],
  [
    "COPY INTO t BY POSITION FROM '/in' FILEFORMAT = csv",
    { format: 'CSV', formatOptions: new Map([['header', 'false']]) },
  ],
  ["COPY INTO t FROM '/in' FILEFORMAT = PARQUET COPY_OPTIONS (force = true)", { force: true, evolve: false }],
  [
    'UPDATE t x SET x.a.b = 1, c = 2 WHERE d',
    { alias: 'x', set: [{ column: ['x', 'a', 'b'] }, { column: ['c'] }] },
  ],
  [
    'MERGE INTO t USING u VERSION AS OF 1 s ON a WHEN NOT MATCHED BY SOURCE AND b THEN DELETE WHEN NOT MATCHED THEN INSERT *',
    { sourceAlias: 's', clauses: [{ on: 'notMatchedBySource', action: 'delete' }, { values: '*' }] },
  ],
  [
    'ALTER TABLE t ADD COLUMNS (a.b INT FIRST, c STRING)',
    { changes: [{ parent: ['a'], field: { name: 'b' }, position: 'first' }, { parent: [] }] },
  ],
  [
    'OPTIMIZE t WHERE p = 1 ZORDER BY a, b ASYNC',
    { where: { text: 'p = 1' }, zorderBy: [['a'], ['b']], async: true },
  ],
  ['SHOW OBJECTS OWNED BY ana', { kind: 'showOwned', owner: 'ana' }],
  ['REASSIGN OWNED BY ana TO `data team`', { kind: 'reassignOwned', owner: 'ana', to: 'data team' }],
  ['ALTER TABLE t REBIND COLUMN a.b TO c', { kind: 'rebindColumn', column: ['a', 'b'], to: ['c'] }],
  ['CONVERT TO DELTA parquet.`/data/p`', { kind: 'convertToDelta', location: '/data/p' }],
  ['SHOW AUDIT HEAD', { kind: 'showAuditHead' }],
  ["VERIFY AUDIT HEAD 'h'", { kind: 'verifyAudit', head: 'h' }],
];
