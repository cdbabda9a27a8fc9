"""Reads Delta tables with Polars in turns. Takes one JSON argument and prints each table's times and rows."""

import json
import sys
import time

import polars as pl

request = json.loads(sys.argv[1])
tables = request["tables"]
results = [{"seconds": []} for _ in tables]
for turn in range(request["rounds"]):
    for table, result in list(zip(tables, results, strict=True))[:: -1 if turn % 2 else 1]:
        started = time.perf_counter()
        rows = pl.scan_delta(table["url"], storage_options=table["options"])
        if not request.get("streaming"):
            rows = rows.collect().lazy()
        summary = rows.select(pl.len(), pl.sum("id"), pl.col("email").str.len_bytes().max())
        result["digest"] = summary.collect(engine="streaming").row(0)
        result["seconds"].append(time.perf_counter() - started)
print(json.dumps(results))
