import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Harvested commits, the lineage graph, views, and tags that follow data. */
export class Lineage1798000001300 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- No foreign key: UNDROP brings a table back with its history.
      CREATE TABLE harvests (
        table_id uuid PRIMARY KEY,
        line integer NOT NULL,
        delta_id text NOT NULL,
        version bigint NOT NULL,
        fields json
      );

      CREATE TABLE harvested_commits (
        table_id uuid NOT NULL,
        line integer NOT NULL,
        version bigint NOT NULL,
        at timestamptz NOT NULL,
        adds_data boolean NOT NULL,
        job text,
        info text,
        schema_changes text,
        notes text,
        PRIMARY KEY (table_id, line, version)
      );
      CREATE INDEX harvested_commits_by_time ON harvested_commits (table_id, at);
      UPDATE followed_logs SET seen = NULL;

      -- A table's or view's node has the securable's id, and outlives it.
      CREATE TABLE lineage_nodes (
        id uuid PRIMARY KEY,
        kind text NOT NULL,
        name text NOT NULL,
        location text COLLATE "C",
        table_name text,
        delta_id text,
        alias uuid NOT NULL DEFAULT gen_random_uuid()
      );
      CREATE INDEX lineage_nodes_by_location ON lineage_nodes (location);
      CREATE INDEX lineage_nodes_by_table_name ON lineage_nodes (table_name);

      -- One way in which a source feeds a target, with a copy of its latest flow.
      CREATE TABLE lineage_edges (
        id uuid PRIMARY KEY,
        source_id uuid NOT NULL,
        target_id uuid NOT NULL,
        evidence text NOT NULL,
        standing boolean NOT NULL,
        job text,
        reported_by text,
        at timestamptz NOT NULL,
        source_version bigint,
        target_version bigint,
        columns jsonb NOT NULL
      );
      CREATE INDEX lineage_edges_by_source ON lineage_edges (source_id);
      CREATE INDEX lineage_edges_by_target ON lineage_edges (target_id);

      -- Each time that data went that way.
      CREATE TABLE lineage_flows (
        edge_id uuid NOT NULL REFERENCES lineage_edges ON DELETE CASCADE ON UPDATE CASCADE,
        at timestamptz NOT NULL,
        source_version bigint,
        target_version bigint,
        run_id uuid
      );
      CREATE INDEX lineage_flows_by_edge ON lineage_flows (edge_id, at);
      CREATE INDEX lineage_flows_by_source_version ON lineage_flows (edge_id, source_version, at);
      CREATE INDEX lineage_flows_by_target_version ON lineage_flows (edge_id, target_version, at);
      CREATE INDEX lineage_flows_by_run ON lineage_flows (run_id) WHERE run_id IS NOT NULL;

      CREATE TABLE lineage_writers (
        node_id uuid NOT NULL,
        job text COLLATE "C" NOT NULL,
        PRIMARY KEY (node_id, job)
      );
      CREATE INDEX lineage_writers_by_job ON lineage_writers (job);

      CREATE TABLE lineage_runs (
        id uuid PRIMARY KEY,
        job text NOT NULL,
        name text NOT NULL,
        reported_by text NOT NULL,
        state text NOT NULL,
        started_at timestamptz NOT NULL,
        ended_at timestamptz,
        output_ids uuid[] NOT NULL,
        report json NOT NULL
      );
      CREATE INDEX lineage_runs_by_job ON lineage_runs (job, started_at);

      CREATE TABLE views (
        id uuid PRIMARY KEY REFERENCES securables ON DELETE CASCADE,
        sql text NOT NULL,
        fields json NOT NULL,
        base_id uuid,
        selected json
      );

      ALTER TABLE tag_definitions ADD propagates boolean NOT NULL DEFAULT false;
      ALTER TABLE tag_assignments ADD source_table_id uuid, ADD source_column_id text;
      CREATE INDEX tag_assignments_by_source ON tag_assignments (source_table_id) WHERE source_table_id IS NOT NULL;
      CREATE TABLE tag_stops (
        table_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        column_id text NOT NULL,
        tag_id uuid NOT NULL REFERENCES securables ON DELETE CASCADE,
        PRIMARY KEY (table_id, column_id, tag_id)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE tag_stops, views, lineage_runs, lineage_writers, lineage_flows, lineage_edges, lineage_nodes,
        harvested_commits, harvests;
      DELETE FROM securables WHERE kind = 'VIEW';
      ALTER TABLE tag_assignments DROP source_table_id, DROP source_column_id;
      ALTER TABLE tag_definitions DROP propagates`);
  }
}
