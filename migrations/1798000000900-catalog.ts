import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The namespace, with its locations, grants, tags and policies. */
export class Catalog1798000000900 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const statement of STATEMENTS) await runner.query(statement);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE policies, tag_assignments, tag_definitions, grants, external_locations,
      storage_credentials, table_columns, delta_tables, securables`);
  }
}

const STATEMENTS = [
  `CREATE EXTENSION IF NOT EXISTS pg_trgm`,

  `CREATE TABLE securables (
    id uuid PRIMARY KEY,
    kind text NOT NULL,
    parent_id uuid REFERENCES securables ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    owner_id uuid NOT NULL REFERENCES principals ON DELETE RESTRICT,
    comment text,
    location text COLLATE "C",
    hash_key_version integer,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL
  )`,
  `CREATE UNIQUE INDEX securables_by_name ON securables (parent_id, kind, name)`,
  `CREATE INDEX securables_by_owner ON securables (owner_id)`,
  `CREATE INDEX securables_by_location ON securables (location) WHERE location IS NOT NULL`,
  `CREATE INDEX securables_name_search ON securables USING gin ((name COLLATE "default") gin_trgm_ops)`,
  `CREATE INDEX securables_comment_search ON securables USING gin (comment gin_trgm_ops)`,
  `INSERT INTO securables (id, kind, name, owner_id, created_by, created_at, updated_at) VALUES
    ('00000000-0000-4000-8000-000000000000', 'METASTORE', 'weir', '00000000-0000-4000-8000-000000000001', 'weir', now(), now())`,

  `CREATE TABLE delta_tables (
    id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
    delta_id text NOT NULL,
    version bigint NOT NULL,
    column_mapping boolean NOT NULL,
    fields json NOT NULL,
    partition_columns text[] NOT NULL,
    properties json NOT NULL,
    metadata_digest text NOT NULL,
    source_ids uuid[] NOT NULL
  )`,

  `CREATE TABLE table_columns (
    table_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
    column_id text NOT NULL,
    path text[] NOT NULL,
    name text NOT NULL,
    comment text,
    log_comment text,
    dropped boolean NOT NULL,
    first_delta_id text NOT NULL,
    first_version bigint NOT NULL,
    PRIMARY KEY (table_id, column_id)
  )`,
  `CREATE INDEX table_columns_name_search ON table_columns USING gin (name gin_trgm_ops)`,
  `CREATE INDEX table_columns_comment_search ON table_columns USING gin (coalesce(comment, log_comment) gin_trgm_ops)`,

  `CREATE TABLE storage_credentials (
    id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
    endpoint text,
    region text,
    role_arn text,
    path_style boolean,
    sealed_keys text
  )`,

  `CREATE TABLE external_locations (
    id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
    credential_id uuid REFERENCES storage_credentials ON DELETE RESTRICT
  )`,

  `CREATE TABLE grants (
    securable_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
    principal_id uuid NOT NULL REFERENCES principals ON DELETE CASCADE,
    privilege text NOT NULL,
    effect text NOT NULL,
    granted_by text NOT NULL,
    granted_at timestamptz NOT NULL,
    PRIMARY KEY (securable_id, principal_id, privilege, effect)
  )`,
  `CREATE INDEX grants_by_principal ON grants (principal_id, securable_id)`,

  `CREATE TABLE tag_definitions (
    id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
    allowed_values text[]
  )`,

  `CREATE TABLE tag_assignments (
    securable_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
    column_id text NOT NULL,
    key text NOT NULL,
    value text,
    PRIMARY KEY (securable_id, column_id, key)
  )`,
  `CREATE INDEX tag_assignments_by_key ON tag_assignments (key)`,
  `CREATE INDEX tag_assignments_search ON tag_assignments USING gin ((key || coalesce(' ' || value, '')) gin_trgm_ops)`,

  `CREATE TABLE policies (
    id uuid PRIMARY KEY,
    securable_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
    kind text NOT NULL,
    name text NOT NULL,
    restrictive boolean NOT NULL,
    column_id text,
    mask text,
    mask_count integer,
    expression text,
    names jsonb,
    with_tags jsonb NOT NULL,
    tag_keys text[] NOT NULL,
    except_ids uuid[] NOT NULL,
    comment text,
    author_id uuid,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL
  )`,
  `CREATE UNIQUE INDEX policies_by_name ON policies (securable_id, kind, name)`,

  ...['securables', 'delta_tables', 'table_columns', 'grants', 'tag_assignments', 'policies'].map(
    (table) => `SELECT keep_history('${table}')`,
  ),
];
