"""The delta-rs side of the tests of writes and retention. Takes one JSON argument and prints JSON."""

import json
import sys

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder


def read(location, storage, first=0):
    """The rows of every version from `first` on, and the commits' information, oldest first."""
    latest = DeltaTable(location, storage_options=storage)
    versions = []
    for version in range(first, latest.version() + 1):
        table = DeltaTable(location, version=version, storage_options=storage)
        rows = QueryBuilder().register("t", table).execute("SELECT * FROM t ORDER BY id").read_all()
        versions.append(pa.table(rows).to_pylist())
    return {"versions": versions, "history": list(latest.history())[::-1]}


if __name__ == "__main__":
    print(json.dumps(read(**json.loads(sys.argv[1])), default=str), flush=True)
