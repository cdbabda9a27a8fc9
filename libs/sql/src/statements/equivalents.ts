/** What Databricks has and Weir lacks, each with what to do in its place. */
type Equivalents = Readonly<Record<string, string>>;

const COPY_ROWS = 'Use CREATE VIEW, or run CREATE OR REPLACE TABLE … AS SELECT when the rows should change.';
const REGISTER = 'Weir reads Delta tables in storage: use CREATE EXTERNAL LOCATION, then SYNC CATALOG.';
const TEMPORARY = 'Use WITH in the query, or CREATE VIEW in a schema.';
const ZORDER = 'Use OPTIMIZE … ZORDER BY, or PARTITIONED BY when you create the table.';
const CLONE = 'Use SHALLOW CLONE, or CREATE TABLE … AS SELECT for a copy of the rows.';
const COMPUTED = 'Give the value in INSERT or MERGE, or compute it in a view.';
const CACHED = 'Weir caches files by itself. REFRESH TABLE reads new commits.';
const ONE_TRANSACTION = 'Each statement is its own transaction. MERGE makes several changes at once.';
const SCRIPT = 'Send statements one after another, with their values written out or as parameters.';
const ROLE = 'Use a group: CREATE GROUP, ALTER GROUP … ADD, and GRANT to the group.';
const UPKEEP = 'Run OPTIMIZE and VACUUM. ENFORCE RETENTION also runs daily by itself.';
const AS_TAGS = 'Use ALTER … SET TAGS, or COMMENT ON.';
const FILES = 'Register a Delta table with CREATE TABLE … LOCATION, and load files with COPY INTO.';
const VOLUME_FILES = 'The Unity Catalog API gives credentials for the files of a volume.';
const PARTITIONS = 'A Delta table finds its partitions by itself. DELETE … WHERE removes their rows.';
const AS_KEY = 'Use PRIMARY KEY, which is informational.';
const CHECK_LATER = 'Create the table, then use ALTER TABLE … ADD CONSTRAINT … CHECK.';
const ONE_PATH = 'Name one file, or a folder that holds only the files to load.';
const CREDENTIAL = 'The EXTERNAL LOCATION that holds the path gives the credential.';
const ATTRIBUTES = 'Use WITH ATTRIBUTES or SET ATTRIBUTES, and current_user_attribute() in policies.';

/** After CREATE, ALTER, DROP, SHOW, DESCRIBE or REFRESH, or after the ON of a grant, a comment or a tag. */
export const OBJECT_KINDS: Equivalents = {
  'MATERIALIZED VIEW': COPY_ROWS,
  'STREAMING TABLE': 'Use CREATE TABLE, and repeat COPY INTO: it skips the files that it has loaded.',
  'STREAMING LIVE TABLE': 'Use CREATE TABLE, and repeat COPY INTO: it skips the files that it has loaded.',
  'LIVE TABLE': COPY_ROWS,
  'TEMPORARY VIEW': TEMPORARY,
  'TEMP VIEW': TEMPORARY,
  'GLOBAL TEMPORARY VIEW': TEMPORARY,
  'GLOBAL TEMP VIEW': TEMPORARY,
  'TEMPORARY TABLE': 'Use CREATE TABLE, and DROP TABLE afterwards.',
  'TEMP TABLE': 'Use CREATE TABLE, and DROP TABLE afterwards.',
  CONNECTION: REGISTER,
  SERVER: REGISTER,
  'FOREIGN CATALOG': REGISTER,
  'FOREIGN TABLE': REGISTER,
  PROVIDER: 'Weir serves shares with CREATE SHARE. To read one, use a Delta Sharing client.',
  'SERVICE CREDENTIAL': 'Weir keeps credentials only for storage: use CREATE STORAGE CREDENTIAL.',
  CREDENTIAL: 'Write STORAGE CREDENTIAL.',
  PROCEDURE: 'Use CREATE FUNCTION for an expression, or run a script with weir sql --file.',
  'BLOOMFILTER INDEX': ZORDER,
  'GOVERNED TAG': "Use CREATE TAG … VALUES ('a', 'b'), ALTER TAG and SHOW TAGS.",
  ROLE,
  VARIABLE: SCRIPT,
  'ANY FILE': 'Grant READ FILES or WRITE FILES on an EXTERNAL LOCATION.',
  'ANONYMOUS FUNCTION': 'Grant CREATE FUNCTION on a schema.',
};

/** By a statement's first words. */
export const STATEMENTS: Equivalents = {
  ANALYZE: 'Each write records its statistics. DESCRIBE DETAIL shows the sizes of a table.',
  CACHE: CACHED,
  UNCACHE: CACHED,
  'CLEAR CACHE': CACHED,
  REORG: 'Use OPTIMIZE, then VACUUM. ERASE removes a person from every file.',
  MSCK: 'Use REFRESH TABLE for new commits, and FSCK REPAIR TABLE for missing files.',
  REPAIR: 'Use REFRESH TABLE for new commits, and FSCK REPAIR TABLE for missing files.',
  GENERATE: 'Engines read a governed table through the S3 gateway: see CREATE ACCESS KEY.',
  'LOAD DATA': 'Use COPY INTO.',
  'REPLACE TABLE': 'Use CREATE OR REPLACE TABLE.',
  'SYNC TABLE': 'Use CREATE TABLE … LOCATION for one table, or SYNC SCHEMA for a folder of them.',
  'SHOW PARTITIONS': 'Use SELECT DISTINCT on the partition columns, which DESCRIBE DETAIL lists.',
  'SHOW TABLE EXTENDED': 'Use SHOW TABLES, and DESCRIBE DETAIL for one of them.',
  'SHOW CURRENT': 'Use SELECT current_catalog(), current_schema().',
  'DESCRIBE QUERY': 'Run the query with LIMIT 0 for its columns, or use EXPLAIN.',
  'DESCRIBE FORMATTED': 'Use DESCRIBE and DESCRIBE DETAIL.',
  'USE METASTORE': 'A server has one metastore. Choose a catalog with USE CATALOG.',
  'INSERT OVERWRITE DIRECTORY': 'Use CREATE TABLE … LOCATION … AS SELECT, or weir sql --output.',
  'APPLY CHANGES': 'Use MERGE, with table_changes() as its source.',
  BEGIN: ONE_TRANSACTION,
  'START TRANSACTION': ONE_TRANSACTION,
  COMMIT: ONE_TRANSACTION,
  ROLLBACK: 'Each statement is its own transaction. RESTORE TABLE goes back to an earlier version.',
  DECLARE: SCRIPT,
  'EXECUTE IMMEDIATE': SCRIPT,
  CALL: SCRIPT,
  LIST: VOLUME_FILES,
  PUT: VOLUME_FILES,
  GET: VOLUME_FILES,
  REMOVE: VOLUME_FILES,
};

const OF_TABLES: Equivalents = {
  'CLUSTER BY': ZORDER,
  'CLUSTERED BY': ZORDER,
  DEFAULT: COMPUTED,
  GENERATED: COMPUTED,
  COLLATE: 'Strings compare by their bytes. Use lower() or ILIKE.',
  UNIQUE: AS_KEY,
  'UNIQUE (': AS_KEY,
};

const OF_CONTAINERS: Equivalents = {
  'WITH DBPROPERTIES': AS_TAGS,
  'WITH PROPERTIES': AS_TAGS,
  'SET DBPROPERTIES': AS_TAGS,
  'ENABLE PREDICTIVE OPTIMIZATION': UPKEEP,
  'DISABLE PREDICTIVE OPTIMIZATION': UPKEEP,
  'INHERIT PREDICTIVE OPTIMIZATION': UPKEEP,
  LOCATION: 'Write MANAGED LOCATION in CREATE CATALOG or CREATE SCHEMA.',
  'USING SHARE': OBJECT_KINDS['PROVIDER']!,
};

const OF_VIEWS: Equivalents = {
  TBLPROPERTIES: AS_TAGS,
  'SET TBLPROPERTIES': AS_TAGS,
  'WITH SCHEMA': "Leave it out. ALTER VIEW … AS changes a view's columns.",
  'WITH METRICS': 'Write the measures as aggregates in a query.',
  COMMENT: 'List only the names of the columns. COMMENT ON VIEW describes the view.',
};

/** By the statement's verb and object, then by the words at which it stops making sense. */
export const CLAUSES: Readonly<Record<string, Equivalents>> = {
  'CREATE TABLE': {
    ...OF_TABLES,
    'DEEP CLONE': CLONE,
    CLONE,
    LIKE: 'Use CREATE TABLE … AS SELECT … LIMIT 0, or edit what SHOW CREATE TABLE gives.',
    CHECK: CHECK_LATER,
    'CHECK (': CHECK_LATER,
    OPTIONS: 'Use TBLPROPERTIES and LOCATION.',
    'STORED AS': FILES,
    'ROW FORMAT': FILES,
    'WITH ( CREDENTIAL': CREDENTIAL,
  },
  'ALTER TABLE': {
    ...OF_CONTAINERS,
    ...OF_TABLES,
    'SET DEFAULT': COMPUTED,
    'DROP DEFAULT': COMPUTED,
    'SYNC IDENTITY': COMPUTED,
    'SET LOCATION': 'Use DROP TABLE, then CREATE TABLE … LOCATION.',
    'SET MANAGED': 'CREATE TABLE … AS SELECT without a LOCATION makes a managed copy.',
    'ADD PARTITION': PARTITIONS,
    'DROP PARTITION': PARTITIONS,
    'RECOVER PARTITIONS': PARTITIONS,
    'REPLACE COLUMNS': 'Use ADD COLUMN, DROP COLUMN and RENAME COLUMN.',
    'DROP FEATURE': 'CREATE TABLE … AS SELECT makes a copy without the feature.',
  },
  'CREATE CATALOG': OF_CONTAINERS,
  'ALTER CATALOG': OF_CONTAINERS,
  'CREATE SCHEMA': OF_CONTAINERS,
  'ALTER SCHEMA': OF_CONTAINERS,
  'CREATE VIEW': OF_VIEWS,
  'ALTER VIEW': OF_VIEWS,
  'CREATE GROUP': {
    'WITH USER': 'Create the group, then use ALTER GROUP … ADD.',
    'WITH GROUP': 'Create the group, then use ALTER GROUP … ADD.',
  },
  'CREATE RECIPIENT': {
    'USING ID': 'Leave it out, and give the recipient the profile that CREATE RECIPIENT returns.',
    PROPERTIES: ATTRIBUTES,
    COMMENT: ATTRIBUTES,
  },
  'ALTER RECIPIENT': { 'SET PROPERTIES': ATTRIBUTES, 'UNSET PROPERTIES': ATTRIBUTES },
  'ALTER SHARE': {
    'ADD SCHEMA': 'Use ADD TABLE for each of its tables.',
    'ADD VOLUME': 'A share holds tables and views. Grant READ VOLUME on the volume.',
    PARTITION: 'Use CREATE ROW FILTER with current_user_attribute(), or share a view.',
    'WITH CHANGE DATA FEED': 'WITH HISTORY includes the change feed.',
  },
  'COPY INTO': {
    VALIDATE: 'Leave it out. Every file is checked first, and nothing is loaded if one is wrong.',
    FILES: ONE_PATH,
    PATTERN: ONE_PATH,
    'WITH (': CREDENTIAL,
  },
  'SYNC SCHEMA': { 'AS EXTERNAL': "Use SYNC SCHEMA … FROM 'folder'." },
};
