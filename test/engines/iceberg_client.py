"""Reads tables with PyIceberg. Takes one JSON argument, and prints what each of its reads gave."""

import json
import os
import sys
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog import load_catalog

warnings.simplefilter("ignore")
given = json.loads(sys.argv[1])
os.environ.update(given.get("environment", {}))


def read(
    table, mode="client", where="true", select=("*",), snapshot=None, output=None, does="rows", auth=None
):
    settings = {"uri": given["url"] + "/iceberg", "warehouse": "c", "scan-planning-mode": mode}
    catalog = load_catalog("weir", type="rest", **settings, **(auth or {"token": given["token"]}))
    if does == "list":
        return [catalog.list_namespaces(), catalog.list_tables("s"), catalog.table_exists(("s", table))]
    loaded = catalog.load_table(("s", table))
    if does == "write":
        return loaded.transaction().set_properties(a="b").commit_transaction()
    if does == "increment":
        return loaded.incremental_append_scan(from_snapshot_id_exclusive=snapshot).to_arrow().to_pylist()
    if does == "as_of":
        return loaded.snapshot_as_of_timestamp(loaded.snapshot_by_id(snapshot).timestamp_ms).snapshot_id
    scan = loaded.scan(row_filter=where, selected_fields=tuple(select), snapshot_id=snapshot)
    if does == "count":
        return [scan.count(), len(list(scan.plan_files()))]
    if does == "files":
        files = [pq.read_table(loaded.io.new_input(task.file.file_path).open()) for task in scan.plan_files()]
        names = [field.name for field in loaded.schema().fields]
        rows = pa.concat_tables(files, promote_options="permissive").select(names)
    else:
        rows = scan.to_arrow()
    return (
        pq.write_table(rows, output)
        if output
        else sorted(rows.to_pylist(), key=lambda row: row.get("id") or 0)
    )


def outcome(request):
    try:
        if "code" not in request:
            return read(**request)
        names = {}
        exec(request["code"], names)  # noqa: S102
        return names["frame"].to_pylist()
    except Exception as error:  # noqa: BLE001
        return f"{type(error).__name__}: {error}"


print(
    json.dumps({name: outcome(request) for name, request in given["reads"].items()}, default=str), flush=True
)
