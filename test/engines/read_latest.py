"""The delta-rs side of erasure.test.ts. Takes one JSON argument and prints JSON."""

import json
import sys

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder


def read(location, storage):
    """The rows of the latest version."""
    table = DeltaTable(location, storage_options=storage)
    rows = QueryBuilder().register("t", table).execute("SELECT * FROM t ORDER BY id").read_all()
    return pa.table(rows).to_pylist()


if __name__ == "__main__":
    print(json.dumps(read(**json.loads(sys.argv[1]))), flush=True)
