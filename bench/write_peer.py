"""One write by the deltalake package, for write.bench.js. Takes one JSON argument and prints JSON."""

import glob
import json
import resource
import sys
import time

import pyarrow.dataset as ds
from deltalake import DeltaTable, WriterProperties, write_deltalake

arguments = json.loads(sys.argv[1])
SNAPPY = WriterProperties(compression="SNAPPY")


def source_rows():
    return ds.dataset(glob.glob(f"{arguments['source']}/*.parquet")).scanner().to_reader()


def append(table):
    write_deltalake(table, source_rows(), mode="append", writer_properties=SNAPPY)
    return next(table.history(1))["operationMetrics"]["num_added_rows"]


def merge(table):
    merger = table.merge(source_rows(), "t.id = s.id", "s", "t", writer_properties=SNAPPY)
    metrics = merger.when_matched_update_all().when_not_matched_insert_all().execute()
    return metrics["num_target_rows_updated"] + metrics["num_target_rows_inserted"]


def compact(table):
    return table.optimize.compact(target_size=arguments["fileBytes"], writer_properties=SNAPPY)[
        "numFilesRemoved"
    ]


started, cpu_before = time.perf_counter(), time.process_time()
count = {f.__name__: f for f in (append, merge, compact)}[arguments["work"]](DeltaTable(arguments["table"]))
seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_before
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
    2**20 if sys.platform == "darwin" else 2**10
)
print(json.dumps({"count": count, "seconds": seconds, "megabytes": megabytes, "cpu": cpu}))
