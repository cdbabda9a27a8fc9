"""The delta-rs side of delta-rs-rows.test.ts. Takes one JSON argument and prints JSON."""

import datetime as dt
import json
import sys
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import (
    BloomFilterProperties,
    ColumnProperties,
    DeltaTable,
    QueryBuilder,
    WriterProperties,
    write_deltalake,
)

UTC = dt.timezone.utc
PERSON = pa.struct([("name", pa.string()), ("tags", pa.list_(pa.string()))])
COLUMNS = {
    "id": (pa.int64(), lambda n: n),
    "part": (pa.string(), lambda n: ["a b", "x=1/y", "100%", "é*"][n % 4]),
    "day": (pa.date32(), lambda n: dt.date(2024, 2, 28) + dt.timedelta(n % 2)),
    "tiny": (pa.int8(), lambda n: n % 256 - 128),
    "ratio": (pa.float32(), lambda n: n / 7),
    "score": (pa.float64(), lambda n: [float("nan"), float("inf"), n / 3][n % 3]),
    "price": (pa.decimal128(38, 4), lambda n: Decimal(f"{'9' * 30}{n % 1000}.0001")),
    "flag": (pa.bool_(), lambda n: n % 2 == 0),
    "raw": (pa.binary(), lambda n: bytes([n % 256, 0, 255])),
    "at": (pa.timestamp("us", "UTC"), lambda n: dt.datetime(1969, 12, 31, 0, 0, 0, n, UTC)),
    "wall": (pa.timestamp("us"), lambda n: dt.datetime.fromisoformat(f"9999-12-31T23:59:59.{n:06}")),
    "who": (PERSON, lambda n: {"name": f"😀{n}", "tags": ["t", None][: n % 3]}),
    "dict": (pa.map_(pa.string(), pa.int32()), lambda n: [(f"k{n}", n), ("none", None)]),
}


def sample(start, stop):
    """Rows of every type. Each column but the id is sometimes NULL."""

    def cells(position, value):
        return [None if position and n % 13 == position else value(n) for n in range(start, stop)]

    return pa.table(
        {name: pa.array(cells(i, value), kind) for i, (name, (kind, value)) in enumerate(COLUMNS.items())}
    )


def query(table, sql):
    return pa.table(QueryBuilder().register("t", table).execute(sql).read_all())


def write_history(location, storage, output):
    """Writes a table in several steps, and beside it the rows of each version and the changes."""
    feed = {"delta.enableChangeDataFeed": "true"}
    write_deltalake(
        location, sample(0, 300), partition_by=["part", "day"], configuration=feed, storage_options=storage
    )
    table = DeltaTable(location, storage_options=storage)
    write_deltalake(table, sample(300, 500), mode="append")
    table.delete("id % 5 = 0")
    table.update({"tiny": "1"}, predicate="id < 40")
    table.create_checkpoint()
    table.optimize.compact()
    wider = sample(500, 520).append_column("note", pa.array(["new"] * 20))
    write_deltalake(table, wider, mode="append", schema_mode="merge")
    for version in range(table.version() + 1):
        rows = query(DeltaTable(location, version=version, storage_options=storage), "SELECT * FROM t")
        pq.write_table(rows, f"{output}/{version}.parquet")
    changes = pa.table(table.load_cdf(starting_version=0).read_all())
    # delta-rs dates a commit by what its writer claims, and the protocol by its file.
    pq.write_table(changes.drop_columns("_commit_timestamp"), f"{output}/changes.parquet")
    return table.version()


def write_sample(location):
    write_deltalake(location, sample(0, 300))


def read(location, storage, output, conditions):
    """Writes what delta-rs and Polars read, and counts the rows that each condition selects."""
    table = DeltaTable(location, storage_options=storage)
    pq.write_table(query(table, "SELECT * FROM t"), f"{output}/delta-rs.parquet")
    rows = pl.read_delta(location, storage_options=storage).to_arrow()
    # Polars has no map type, and gives a list of entries.
    maps = pa.array(rows["dict"].to_pylist(), COLUMNS["dict"][0])
    pq.write_table(rows.drop_columns("dict").append_column("dict", maps), f"{output}/polars.parquet")
    return [query(table, f"SELECT id FROM t WHERE {condition}").num_rows for condition in conditions]


def write_int96(location, times):
    """Replaces a table's one file with one whose times are INT96, as Spark writes them."""
    at = pa.array([dt.datetime.fromisoformat(time) for time in times], pa.timestamp("us", "UTC"))
    rows = pa.table({"at": at, "all": pa.ListArray.from_arrays(range(len(at) + 1), at)})
    write_deltalake(location, rows)
    (path,) = DeltaTable(location).file_uris()
    size = Path(path).stat().st_size
    pq.write_table(rows, path, use_deprecated_int96_timestamps=True, use_compliant_nested_type=False)
    commit = Path(location, "_delta_log", f"{0:020}.json")
    commit.write_text(commit.read_text().replace(f'"size":{size},', f'"size":{Path(path).stat().st_size},'))
    return pq.ParquetFile(path).schema.column(0).physical_type


def write_wide(location, storage):
    """Thirty columns in files with page indexes, bloom filters and several row groups."""
    ids = range(40_000)
    columns = {f"c{at}": [(i * 2_654_435_761 * (2 * at + 1)) % 2**61 for i in ids] for at in range(29)}
    rows = pa.table({**columns, "point": [{"x": i, "tags": [str(i)]} for i in ids]})
    bloom = ColumnProperties(bloom_filter_properties=BloomFilterProperties(True, fpp=0.05, ndv=10_000))
    properties = WriterProperties(max_row_group_size=10_000, default_column_properties=bloom)
    for _ in range(2):
        write_deltalake(location, rows, mode="append", storage_options=storage, writer_properties=properties)
    return {"value": str(columns["c7"][12_345])}


def append_ids(location, storage, ids):
    for value in ids:
        rows = pa.table({"id": pa.array([value], pa.int64())})
        write_deltalake(location, rows, mode="append", storage_options=storage)


if __name__ == "__main__":
    arguments = json.loads(sys.argv[1])
    commands = {
        f.__name__: f for f in (write_history, write_sample, read, write_int96, write_wide, append_ids)
    }
    print(json.dumps(commands[arguments.pop("command")](**arguments)), flush=True)
