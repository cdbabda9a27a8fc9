"""Reads Delta tables with Polars in turns. Takes one JSON argument and prints each table's times and rows."""

import json
import sys
import time
from datetime import date

import polars as pl
from deltalake import DeltaTable


def digest(url, options, query="all", day=None):
    if query == "open":
        return [len(DeltaTable(url, storage_options=options).file_uris())]
    rows = pl.scan_delta(url, storage_options=options)
    if day:
        rows = rows.filter(pl.col("day") == date.fromisoformat(day))
    if query == "column":
        return rows.select(pl.len(), pl.sum("m0")).collect().row(0)
    if not request.get("streaming"):
        rows = rows.collect().lazy()
    summary = rows.select(pl.len(), pl.sum("id"), pl.col("email").str.len_bytes().max())
    return summary.collect(engine="streaming").row(0)


request = json.loads(sys.argv[1])
tables = request["tables"]
results = [{"seconds": []} for _ in tables]
for turn in range(request["rounds"]):
    for table, result in list(zip(tables, results, strict=True))[:: -1 if turn % 2 else 1]:
        started = time.perf_counter()
        result["digest"] = digest(**table)
        result["seconds"].append(time.perf_counter() - started)
print(json.dumps(results))
