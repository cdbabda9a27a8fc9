"""Reads the same rows into an Arrow table through Databricks' driver and as Parquet from /api/sql, in turns."""

import json
import sys
import time
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pyarrow
import pyarrow.parquet
from databricks import sql

given = json.loads(sys.argv[1])
PATH = "/sql/1.0/warehouses/weir"

connection = sql.connect(
    server_hostname=urlsplit(given["url"]).netloc,
    http_path=PATH,
    access_token=given["token"],
    _connection_uri=given["url"] + PATH,
    enable_telemetry=False,
    use_cloud_fetch=False,
)


def through_driver():
    with connection.cursor() as cursor:
        return cursor.execute(given["sql"]).fetchall_arrow()


def as_parquet():
    headers = {
        "Authorization": f"Bearer {given['token']}",
        "Content-Type": "application/json",
        "Accept": "application/vnd.apache.parquet",
    }
    with urlopen(
        Request(f"{given['url']}/api/sql", json.dumps({"sql": given["sql"]}).encode(), headers)
    ) as reply:
        return pyarrow.parquet.read_table(pyarrow.BufferReader(reply.read()))


driven, written = through_driver().sort_by("id"), as_parquet().sort_by("id")
assert driven.cast(written.schema).equals(written)

seconds = {through_driver: [], as_parquet: []}
for _ in range(given["rounds"]):
    for read, times in seconds.items():
        started = time.perf_counter()
        read()
        times.append(time.perf_counter() - started)
connection.close()

print(
    json.dumps({"rows": driven.num_rows, "driver": seconds[through_driver], "parquet": seconds[as_parquet]})
)
