"""The delta-rs side of the tests of Weir's writes. Takes one JSON argument and prints JSON."""

import json
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, QueryBuilder, write_deltalake


def query(table, sql):
    return pa.table(QueryBuilder().register("t", table).execute(sql).read_all())


def read_versions(reads, storage):
    """The rows of each [location, version], by id."""
    tables = (DeltaTable(location, version=version, storage_options=storage) for location, version in reads)
    return [query(table, "SELECT * FROM t ORDER BY id").to_pylist() for table in tables]


def read_changes(location, version):
    changes = DeltaTable(location).load_cdf(starting_version=version)
    return pa.table(changes.read_all()).drop_columns("_commit_timestamp").to_pylist()


def read_before_and_after(cases):
    """Writes the rows of each original, those that its copy should hold, and those that it does hold."""
    unreadable = []
    for case in cases:
        name, folder, copy = case["name"], case["folder"], case["copy"]
        columns = pq.read_schema(f"{folder}/expected.parquet").names
        try:
            original = DeltaTable(f"{folder}/table")
            pq.write_table(query(original, "SELECT * FROM t").select(columns), f"{copy}.original.parquet")
            kept = query(original, f"SELECT * FROM t WHERE {case['kept']}")
        except BaseException:  # noqa: BLE001 - a panic in Rust is no Exception
            unreadable.append(name)
            continue
        pq.write_table(pa.concat_tables([kept, kept]), f"{copy}.expected.parquet")
        try:
            pq.write_table(query(DeltaTable(copy), "SELECT * FROM t"), f"{copy}.actual.parquet")
        except BaseException as error:
            raise RuntimeError(f"delta-rs cannot read {name} after Weir wrote to it") from error
    return unreadable


def append_ids(location, storage, ids, writers):
    """Waits before each append until every writer has made its last one."""
    table = DeltaTable(location, storage_options=storage)
    for turn, value in enumerate(ids):
        deadline = time.monotonic() + 60
        while table.version() < turn * writers:
            assert time.monotonic() < deadline, "The other writers have stopped"
            time.sleep(0.02)
            table.update_incremental()
        rows = pa.table({"id": pa.array([value], pa.int64())})
        write_deltalake(
            table, rows, mode="append", commit_properties=CommitProperties(max_commit_retries=500)
        )


def write_int96_folder(location):
    """A Hive-style folder as Spark writes it."""
    rows = pa.table({"id": [1, 2], "at": pa.array([0, 1], pa.timestamp("us", "UTC")), "p": ["a/b", None]})
    pq.write_to_dataset(rows, location, partition_cols=["p"], use_deprecated_int96_timestamps=True)


if __name__ == "__main__":
    arguments = json.loads(sys.argv[1])
    commands = (read_versions, read_changes, read_before_and_after, append_ids, write_int96_folder)
    command = {f.__name__: f for f in commands}[arguments.pop("command")]
    print(json.dumps(command(**arguments), default=str), flush=True)
