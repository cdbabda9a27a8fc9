"""The client side of gateway.test.ts. Takes one JSON argument and prints JSON."""

import contextlib
import json
import os
import sys
import tempfile
import urllib.request
from pathlib import Path

import delta_sharing
import polars as pl
from deltalake import DeltaTable, QueryBuilder
from polars.catalog.unity import Catalog

FALLBACK = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}


def records(frame):
    return json.loads(frame.sort("id").write_json())


def query(table, where="true"):
    result = QueryBuilder().register("t", table).execute(f"SELECT * FROM t WHERE {where}")
    return records(pl.DataFrame(result.read_all()))


def place(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_ALLOW_HTTP": "true",
    }


def storage(endpoint, keys):
    secrets = {"AWS_ACCESS_KEY_ID": keys["accessKeyId"], "AWS_SECRET_ACCESS_KEY": keys["secretAccessKey"]}
    return place(endpoint) | secrets


def sharing(table, profile, **_):
    with tempfile.NamedTemporaryFile("w", suffix=".share") as file:
        file.write(profile)
        file.flush()
        frame = delta_sharing.load_as_pandas(f"{file.name}#c.s.{table}")
    return json.loads(frame.sort_values("id").to_json(orient="records"))


def delta_rs(table, endpoint, keys, **_):
    return query(DeltaTable(f"s3://weir/c/s/{table}", storage_options=storage(endpoint, keys)))


def polars(table, endpoint, keys, **_):
    return records(pl.read_delta(f"s3://weir/c/s/{table}", storage_options=storage(endpoint, keys)))


def polars_catalog(table, endpoint, url, token, **_):
    catalog = Catalog(f"{url}/governed", bearer_token=token, require_https=False)
    return records(catalog.scan_table("c", "s", table, storage_options=place(endpoint)).collect())


def uc(table, endpoint, token, **_):
    os.environ.update(
        place(endpoint),
        DATABRICKS_WORKSPACE_URL=f"{endpoint}/governed",
        DATABRICKS_ACCESS_TOKEN=token,
        UNITY_ALLOW_HTTP_URL="true",
    )
    return query(DeltaTable(f"uc://c.s.{table}"))


def duck(table, endpoint, keys, packages, **_):
    sys.path.append(packages)
    import duckdb

    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config=settings)
    for name in ("httpfs", "delta"):
        connection.load_extension(str(next(Path(packages).rglob(f"{name}.duckdb_extension"))))
    connection.execute(
        f"""CREATE SECRET (TYPE s3, KEY_ID '{keys["accessKeyId"]}', SECRET '{keys["secretAccessKey"]}',
        ENDPOINT '{endpoint.removeprefix("http://")}', REGION 'us-east-1', URL_STYLE 'path', USE_SSL false)"""
    )
    return records(connection.sql(f"FROM delta_scan('s3://weir/c/s/{table}')").pl())


def long_lived(table, endpoint, keys, url, admin, statements, where="true", **_):
    """The ids after each statement: on a handle's snapshot, after its update, and on a new handle."""

    def opened():
        return DeltaTable(f"s3://weir/c/s/{table}", storage_options=storage(endpoint, keys))

    def ids(handle):
        try:
            return [row["id"] for row in query(handle, where)]
        except Exception as error:  # noqa: BLE001
            return "refused" if "403" in str(error) else str(error)

    handle = opened()
    seen = [ids(handle)]
    for sql in statements:
        headers = {"authorization": f"Bearer {admin}", "content-type": "application/json"}
        request = urllib.request.Request(f"{url}/api/sql", json.dumps({"sql": sql}).encode(), headers)
        urllib.request.urlopen(request).read()
        before = ids(handle)
        handle.update_incremental()
        seen.append([before, ids(handle), ids(opened())])
    return seen


def history(table, endpoint, keys, time, **_):
    url, options = f"s3://weir/c/s/{table}", storage(endpoint, keys)

    def ids(rows):
        return [row["id"] for row in rows]

    latest = DeltaTable(url, storage_options=options)
    changes = pl.DataFrame(latest.load_cdf(starting_version=0).read_all())
    then = DeltaTable(url, storage_options=options)
    then.load_as_version(time)
    return {
        "versions": [ids(query(DeltaTable(url, version=each, storage_options=options))) for each in range(4)],
        "polars": [
            ids(records(pl.read_delta(url, version=each, storage_options=options))) for each in (1, 3)
        ],
        "byTime": [then.version(), ids(query(then))],
        "operations": [commit.get("operation") for commit in latest.history()],
        "changes": sorted(changes.select("_commit_version", "id", "_change_type", "place").rows()),
    }


def example(code, endpoint, keys, token, **_):
    names = {"key_id": keys["accessKeyId"], "secret": keys["secretAccessKey"], "token": token}
    exec(code.replace("http://127.0.0.1:8080", endpoint), names)  # noqa: S102
    return records(names["frame"])


def run(call, **step):
    # delta-rs copies its options into the environment, where the next client would find another's keys.
    os.unsetenv("AWS_SESSION_TOKEN")
    os.environ.update(FALLBACK)
    calls = (sharing, delta_rs, polars, polars_catalog, uc, duck, long_lived, history, example)
    return {each.__name__: each for each in calls}[call](**step)


with contextlib.redirect_stdout(sys.stderr):
    results = {name: run(**step) for name, step in json.loads(sys.argv[1]).items()}
print(json.dumps(results), flush=True)
