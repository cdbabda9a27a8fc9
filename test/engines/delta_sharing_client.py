"""The client side of delta-sharing.test.ts. Takes one JSON argument and prints JSON."""

import contextlib
import json
import sys
import tempfile
import urllib.request
from pathlib import Path

import delta_sharing
import pyarrow as pa
import pyarrow.parquet as pq
from delta_sharing.protocol import CdfOptions, DeltaSharingProfile, Table
from delta_sharing.rest_client import DataSharingRestClient
from deltalake import DeltaTable


def records(frame):
    frame = frame.drop(columns=["_commit_timestamp"], errors="ignore")
    order = [name for name in ["_commit_version", "id", "_change_type"] if name in frame]
    return json.loads(frame.sort_values(order).to_json(orient="records", date_format="iso"))


def tables(profile):
    client = delta_sharing.SharingClient(profile)
    walked = [
        table
        for share in client.list_shares()
        for schema in client.list_schemas(share)
        for table in client.list_tables(schema)
    ]
    assert walked == client.list_all_tables()
    return [f"{table.share}.{table.schema}.{table.name}" for table in walked]


def load(profile, table, **options):
    return records(delta_sharing.load_as_pandas(f"{profile}#{table}", **options))


def changes(profile, table, **options):
    return records(delta_sharing.load_table_changes_as_pandas(f"{profile}#{table}", **options))


def everything(profile, table, versions):
    """All that the reader can get of each version and of the changes: lines, bytes, footers and values."""
    share, schema, name = table.split(".")
    shared = Table(name=name, share=share, schema=schema)
    client = DataSharingRestClient(DeltaSharingProfile.read_from_file(profile))
    files = client.list_table_changes(shared, CdfOptions(starting_version=0)).actions
    for version in versions:
        files += client.list_files_in_table(shared, version=version).add_files
    texts = []
    for file in files:
        with urllib.request.urlopen(file.url) as response:
            raw = response.read()
        assert len(raw) == file.size
        parquet = pq.ParquetFile(pa.BufferReader(raw))
        decoded = [parquet.metadata.to_dict(), parquet.metadata.metadata, parquet.read().to_pylist()]
        texts.append(f"{file!r} {raw.decode('latin-1')} {decoded!r}")
    return texts


def update(_profile, path, predicate, values):
    """delta-rs writes real change files."""
    DeltaTable(path).update(predicate=predicate, new_values=values)


def run(profile, call, **arguments):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "profile.share"
        file.write_text(profile)
        calls = {each.__name__: each for each in [tables, load, changes, everything, update]}
        return calls[call](str(file), **arguments)


with contextlib.redirect_stdout(sys.stderr):
    results = {name: run(**step) for name, step in json.loads(sys.argv[1]).items()}
print(json.dumps(results))
