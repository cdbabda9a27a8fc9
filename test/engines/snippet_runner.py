"""Runs one of the console's snippets as it is, and prints the rows that it read."""

import contextlib
import json
import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

given = json.loads(sys.argv[1])
server = urlsplit(given["url"])
os.environ.update(given["environment"])


def only_weir(event, args):
    address = {"socket.connect": lambda: args[1], "socket.getaddrinfo": lambda: args}.get(event)
    if address and tuple(address()[:2]) != (server.hostname, server.port):
        raise RuntimeError(f"The client turned to {address()[:2]}")


def provide_duckdb(packages):
    """With its extensions, which it would otherwise download."""
    sys.path.append(packages)
    import duckdb

    duckdb.execute("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false")
    for name in ("httpfs", "delta"):
        duckdb.load_extension(str(next(Path(packages).rglob(f"{name}.duckdb_extension"))))


def rows_of(code):
    import pyarrow
    from deltalake import QueryBuilder

    names = {}
    exec(code, names)  # noqa: S102
    if "frame" in names:
        return pyarrow.table(names["frame"]).to_pylist()
    return pyarrow.table(QueryBuilder().register("t", names["table"]).execute("SELECT * FROM t")).to_pylist()


sys.addaudithook(only_weir)
if given["engine"] == "DuckDB":
    provide_duckdb(given["packages"])
with contextlib.redirect_stdout(sys.stderr):
    results = [rows_of(code) for code in given["snippets"]]
print(json.dumps(results), flush=True)
